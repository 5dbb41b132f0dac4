/* Free flight, and the time that it takes. */
#ifndef DK_TRACK_MAPS_DRIFT_H
#define DK_TRACK_MAPS_DRIFT_H

#include "track/maps/particle.h"

/* H = (px^2 + py^2) / (2 (1 + delta)). */
DK_INLINE dk_particle dk_drift_map(dk_particle p, double length)
{
    const real tx = p.px * p.u, ty = p.py * p.u;
    p.x = dk_fma(length, tx, p.x);
    p.y = dk_fma(length, ty, p.y);
    p.path = dk_fma(0.5 * length, dk_fma(tx, tx, ty * ty), p.path);
    return p;
}

/* H = delta - pz, with pz = sqrt((1 + delta)^2 - px^2 - py^2). NaN without a real pz. */
DK_INLINE dk_particle dk_exact_drift_map(dk_particle p, double length)
{
    const real momentum = 1.0 + p.delta;
    const real transverse = dk_fma(p.px, p.px, p.py * p.py);
    const real pz = dk_sqrt(dk_fma(momentum, momentum, -transverse));
    const real t = length / pz;
    p.x = dk_fma(t, p.px, p.x);
    p.y = dk_fma(t, p.py, p.y);
    p.path = dk_fma(t, transverse / (momentum + pz), p.path); /* length (momentum / pz - 1) */
    return p;
}

/* Turn path into time: zeta += length - (length + path) r, where
 * r = beta0 / beta = sqrt(1 + g) and g = (u^2 - 1) / gamma0^2. */
DK_INLINE dk_particle dk_clock_map(dk_particle p, const dk_clock_op *clock)
{
    if (clock->slowness != 0) {
        const real g = -clock->slowness * p.delta * p.u * (1.0 + p.u);
        p.path = dk_fma(clock->length + p.path, g / (1.0 + dk_sqrt(1.0 + g)), p.path);
    }
    p.zeta = p.zeta - p.path;
    p.path = dk_real(0.0);
    return p;
}

#endif
