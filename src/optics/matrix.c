#include "optics/matrix.h"

#include <lapacke.h>
#include <math.h>

enum { N = DK_COORDINATES };

dk_matrix dk_matrix_identity(void)
{
    return (dk_matrix){{{1}, {[1] = 1}, {[2] = 1}, {[3] = 1}, {[4] = 1}, {[5] = 1}}};
}

dk_matrix dk_matrix_product(const dk_matrix *left, const dk_matrix *right)
{
    dk_matrix product = *right;
    dk_matrix_multiply(left, false, &product);
    return product;
}

dk_matrix dk_matrix_transposed(const dk_matrix *m)
{
    dk_matrix transposed;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            transposed.at[i][j] = m->at[j][i];
    return transposed;
}

bool dk_matrix_is_finite(const dk_matrix *m)
{
    bool finite = true;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            finite = finite && fabs(m->at[i][j]) < 1e150;
    return finite;
}

bool dk_matrix_is_flat(const dk_matrix *m)
{
    bool flat = true;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            flat = flat && (dk_is_flat_entry(i, j) || m->at[i][j] == 0);
    return flat;
}

/* Both are by columns, which spares LAPACKE a copy on the heap. */
static bool solve(dk_matrix *columns, int size, double *right, int count)
{
    lapack_int pivots[N];
    return dk_matrix_is_finite(columns) &&
           LAPACKE_dgesv_work(LAPACK_COL_MAJOR, size, count, *columns->at, N, pivots, right, N) ==
               0;
}

bool dk_matrix_divide(const dk_matrix *m, dk_matrix *right)
{
    dk_matrix columns = dk_matrix_transposed(m), solution = dk_matrix_transposed(right);
    const bool regular = solve(&columns, N, *solution.at, N);
    *right = dk_matrix_transposed(&solution);
    return regular;
}

bool dk_matrix_fixed_point(const dk_matrix *m, int size, double v[DK_COORDINATES])
{
    dk_matrix columns;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            columns.at[j][i] = (i == j) - m->at[i][j];
    return solve(&columns, size, v, 1);
}
