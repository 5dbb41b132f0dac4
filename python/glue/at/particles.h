/* Particles between pyAT's arrays and a beam. AT's order is x, px, y, py, delta, ct = -zeta, and it
 * marks a lost particle as (NaN, 0, 0, 0, 0, 0). None of these touches a Python object. */
#ifndef DK_GLUE_AT_PARTICLES_H
#define DK_GLUE_AT_PARTICLES_H

#include <driftkick/driftkick.h>

/* A 6 x count array of doubles. */
typedef struct {
    char *data;
    size_t count;
    ptrdiff_t coordinate_stride, particle_stride; /* [bytes] */
} at_array;

/* A row of pyAT's loss map. */
typedef struct __attribute__((packed)) {
    bool lost;
    uint32_t turn, element;
    double coordinate[DK_COORDINATES];
} at_loss;

/* One that is not finite counts as lost in `element` on the beam's turn, and is added to `strays`.
 */
dk_status particles_load(dk_beam *beam, at_array array, int32_t element, size_t *strays);

/* Into the array that was loaded. `losses` holds zeros, or is NULL. */
dk_status particles_unload(dk_beam *beam, at_array array, at_loss *losses);

/* Rewrite records of x, px, y, py, delta and zeta, which are all NaN for a lost particle. */
void particles_finish_records(double (*records)[DK_COORDINATES], size_t count);

#endif
