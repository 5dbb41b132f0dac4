/* The reference particle, and the coordinates that are measured from it. */
#ifndef DRIFTKICK_REFERENCE_H
#define DRIFTKICK_REFERENCE_H

#include <driftkick/status.h>

#include <stdbool.h>

/* x, y [m]; px, py in units of p0; zeta = s - beta0 c t [m]; delta = p / p0 - 1. */
typedef enum { DK_X, DK_PX, DK_Y, DK_PY, DK_ZETA, DK_DELTA, DK_COORDINATES } dk_coordinate;

typedef struct {
    double mass;      /* rest energy [eV] */
    double charge;    /* [e] */
    double energy;    /* total [eV]; 0 if unknown */
    bool light_speed; /* every particle moves at c, as in AT and trackcpp */
} dk_reference;

/* Set mass and charge from a name: electron, positron, proton, antiproton, muon or antimuon. */
DK_API dk_status dk_reference_set_particle(dk_reference *reference, const char *name);

/* v0 / c, which is 1 at light_speed, or if the energy is unknown. */
DK_API double dk_reference_beta(const dk_reference *reference);

#endif
