/* The body of a pure sextupole: the steps of body.h in 23 operations each, not 30.
 * With P = px / k and Q = -py / (2 k), an outer kick is P += x^2 - y^2 and Q += x y. */
#ifndef DK_TRACK_MAPS_SEXTUPOLE_H
#define DK_TRACK_MAPS_SEXTUPOLE_H

#include "track/maps/particle.h"

/* One plane. Arrays of two follow dk_step. */
typedef struct {
    real position, momentum; /* the momentum is P or Q */
    real reach[2];           /* what a drift multiplies it by */
    real squares[2];         /* the sum of its square over those drifts */
} dk_sextupole_plane;

DK_INLINE dk_sextupole_plane dk_sextupole_enter(real position, real momentum, real unit_slope,
                                                const dk_step *step)
{
    const dk_sextupole_plane plane = {position,
                                      momentum,
                                      {step->drift[0] * unit_slope, step->drift[1] * unit_slope},
                                      {dk_real(0.0), dk_real(0.0)}};
    return plane;
}

DK_INLINE void dk_sextupole_drift(dk_sextupole_plane *plane, int d)
{
    plane->position = dk_fma(plane->reach[d], plane->momentum, plane->position);
    plane->squares[d] = dk_fma(plane->momentum, plane->momentum, plane->squares[d]);
}

/* An outer kick or the inner one, then drift[d]. */
DK_INLINE void dk_sextupole_stage(dk_sextupole_plane *h, dk_sextupole_plane *v, bool inner,
                                  double ratio, int d)
{
    DK_EACH_CHAIN (w) {
        const real x = h[w].position, y = v[w].position;
        const real rx = inner ? ratio * x : x, ry = inner ? ratio * y : y;
        h[w].momentum = dk_fma(rx, x, dk_fnma(ry, y, h[w].momentum));
        v[w].momentum = dk_fma(rx, y, v[w].momentum);
        dk_sextupole_drift(&h[w], d);
        dk_sextupole_drift(&v[w], d);
    }
}

DK_INLINE real dk_sextupole_path(const dk_sextupole_plane *plane)
{
    return dk_fma(plane->reach[0], plane->squares[0], plane->reach[1] * plane->squares[1]);
}

DK_HEAVY void dk_sextupole_pass(dk_particle *p, const dk_sextupole_op *body, int steps)
{
    const double k = body->strength, to_p = body->inverse_strength, to_q = -0.5 * to_p;
    dk_sextupole_plane h[DK_CHAINS], v[DK_CHAINS];
    DK_EACH_CHAIN (w) {
        h[w] = dk_sextupole_enter(p[w].x, p[w].px * to_p, k * p[w].u, &body->step);
        v[w] = dk_sextupole_enter(p[w].y, p[w].py * to_q, -2 * k * p[w].u, &body->step);
    }
    int step = 0;
    DK_KEEP_LOOP
    do {
        dk_sextupole_stage(h, v, false, body->ratio, 1);
        dk_sextupole_stage(h, v, true, body->ratio, 1);
        dk_sextupole_stage(h, v, false, body->ratio, 0);
    } while (++step < steps);
    /* Only the change is scaled back, lest the rounding of 1 / k damp the beam. */
    DK_EACH_CHAIN (w) {
        const real sum = dk_fma(0.5, dk_sextupole_path(&h[w]), -dk_sextupole_path(&v[w]));
        p[w].path = dk_fma(k * p[w].u, sum, p[w].path);
        p[w].x = h[w].position;
        p[w].y = v[w].position;
        p[w].px = dk_fma(k, h[w].momentum - p[w].px * to_p, p[w].px);
        p[w].py = dk_fma(-2 * k, v[w].momentum - p[w].py * to_q, p[w].py);
    }
}

#endif
