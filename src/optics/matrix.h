/* Matrices of phase space. The planes are x, y and zeta. */
#ifndef DK_OPTICS_MATRIX_H
#define DK_OPTICS_MATRIX_H

#include "device/clones.h"
#include "device/lanes.h"

#include <driftkick/reference.h>

enum { DK_PLANES = 3, DK_TRANSVERSE = 4 /* coordinates */ };

typedef struct {
    double at[DK_COORDINATES][DK_COORDINATES];
} dk_matrix;

dk_matrix dk_matrix_identity(void);
dk_matrix dk_matrix_product(const dk_matrix *left, const dk_matrix *right);
dk_matrix dk_matrix_transposed(const dk_matrix *m);
bool dk_matrix_is_finite(const dk_matrix *m);

/* Whether an entry can be other than 0 for an element that keeps delta and the planes x and y
 * apart, and bends in x alone. Leaving out the rest changes no bit of a finite product. */
static inline bool dk_is_flat_entry(int row, int column)
{
    static const bool entries[DK_COORDINATES][DK_COORDINATES] = {
        {1, 1, 0, 0, 0, 1}, {1, 1, 0, 0, 0, 1}, {0, 0, 1, 1, 0, 0},
        {0, 0, 1, 1, 0, 0}, {1, 1, 0, 0, 1, 1}, {0, 0, 0, 0, 0, 1}};
    return entries[row][column];
}

bool dk_matrix_is_flat(const dk_matrix *m);

/* right <- left right. A row is a vector of four and one of two. */
DK_INLINE void dk_matrix_multiply(const dk_matrix *left, bool flat, dk_matrix *right)
{
    dk_four heads[DK_COORDINATES];
    dk_two tails[DK_COORDINATES];
    for (int k = 0; k < DK_COORDINATES; k++) {
        heads[k] = *(const dk_four *)right->at[k];
        tails[k] = *(const dk_two *)&right->at[k][DK_TRANSVERSE];
    }
    DK_UNROLL
    for (int i = 0; i < DK_COORDINATES; i++) {
        dk_four head = {0};
        dk_two tail = {0};
        DK_UNROLL
        for (int k = 0; k < DK_COORDINATES; k++)
            if (!flat || dk_is_flat_entry(i, k)) {
                head += left->at[i][k] * heads[k];
                tail += left->at[i][k] * tails[k];
            }
        *(dk_four *)right->at[i] = head;
        *(dk_two *)&right->at[i][DK_TRANSVERSE] = tail;
    }
}

/* v <- m v */
DK_INLINE void dk_matrix_apply(const dk_matrix *m, bool flat, double v[DK_COORDINATES])
{
    double image[DK_COORDINATES] = {0};
    DK_UNROLL
    for (int i = 0; i < DK_COORDINATES; i++) {
        DK_UNROLL
        for (int k = 0; k < DK_COORDINATES; k++)
            if (!flat || dk_is_flat_entry(i, k))
                image[i] += m->at[i][k] * v[k];
    }
    for (int i = 0; i < DK_COORDINATES; i++)
        v[i] = image[i];
}

/* The determinant of the 2 x 2 block in the rows of `plane` and the columns of `mode`. */
static inline double dk_matrix_area(const dk_matrix *m, int plane, int mode)
{
    const int i = 2 * plane, j = 2 * mode;
    return m->at[i][j] * m->at[i + 1][j + 1] - m->at[i][j + 1] * m->at[i + 1][j];
}

/* Its sum over the planes, which is 1 for a symplectic matrix. */
static inline double dk_matrix_action(const dk_matrix *m, int mode)
{
    return dk_matrix_area(m, 0, mode) + dk_matrix_area(m, 1, mode) + dk_matrix_area(m, 2, mode);
}

/* right <- m^-1 right. False if m is singular. */
bool dk_matrix_divide(const dk_matrix *m, dk_matrix *right);

/* v <- the solution u of u = m u + v in the first `size` coordinates. False if there is none. */
bool dk_matrix_fixed_point(const dk_matrix *m, int size, double v[DK_COORDINATES]);

#endif
