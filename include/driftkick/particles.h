/* Particles in host arrays, and what a monitor sees of them. */
#ifndef DRIFTKICK_PARTICLES_H
#define DRIFTKICK_PARTICLES_H

#include <driftkick/reference.h>

#include <stddef.h>
#include <stdint.h>

#define DK_MAX_ID ((1LL << 48) - 1)

typedef enum {
    DK_ALIVE,
    DK_LOST_APERTURE,
    DK_LOST_AMPLITUDE, /* past the lattice's amplitude limit */
    DK_LOST_NOT_FINITE /* the element has no finite result, as for a negative square root */
} dk_loss;

/* "alive", "aperture", "amplitude" or "not_finite"; NULL for any other value. */
DK_API const char *dk_loss_name(dk_loss cause);

/* A borrowed view of `count` particles, one array a quantity. Each function says which of the
 * arrays may be NULL; the three of a loss are given or left out together. */
typedef struct {
    size_t count;
    double *coordinate[DK_COORDINATES];
    int64_t *id;
    int32_t *lost_turn, *lost_element; /* from 0; -1 if alive */
    uint8_t *lost_cause;               /* dk_loss */
} dk_particles;

/* The entrance of an element on one turn. */
typedef struct {
    int32_t turn;
    size_t element;   /* the number of elements stands for the lattice's end */
    const char *name; /* "end" there */
    double s;         /* [m] */
} dk_place;

/* Of the particles that are alive. Both are NaN when none is; covariances divide by count. */
typedef struct {
    int64_t count;
    double mean[DK_COORDINATES];
    double covariance[DK_COORDINATES][DK_COORDINATES];
} dk_moments;

#endif
