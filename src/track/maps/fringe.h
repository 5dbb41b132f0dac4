/* The ends of magnets. */
#ifndef DK_TRACK_MAPS_FRINGE_H
#define DK_TRACK_MAPS_FRINGE_H

#include "track/maps/particle.h"

DK_INLINE dk_particle dk_edge_map(dk_particle p, const dk_edge_op *edge, bool fringed)
{
    real y_focus = dk_fma(edge->y_focus[1], p.u, edge->y_focus[0]);
    if (fringed)
        y_focus =
            y_focus * dk_tan(dk_fma(dk_fma(edge->angle_px, p.px, edge->angle_u), p.u, edge->angle));
    p.px = dk_fma(dk_fma(edge->x_focus[1], p.u, edge->x_focus[0]), p.x, p.px);
    p.py = dk_fnma(y_focus, p.y, p.py);
    return p;
}

/* Lee-Whiting's hard edge of a quadrupole, to first order in the generator
 *   f = strength u ((x^3 + 3 x y^2) px - (y^3 + 3 x^2 y) py),
 * with strength = normal[1] / 12 at the entrance, and minus that at the exit. */
DK_INLINE dk_particle dk_quad_fringe_map(dk_particle p, double strength)
{
    const real k = strength * p.u, kx = k * p.x, ky = k * p.y;
    const real kxx = kx * p.x, kyy = ky * p.y;
    const real dx = dk_fma(3.0, kyy, kxx) * p.x, dy = dk_fma(3.0, kxx, kyy) * p.y;
    const real radial = kxx + kyy, mixed = (kx + kx) * p.y;
    const dk_particle old = p;
    p.x = old.x + dx;
    p.y = old.y - dy;
    p.px = dk_fma(3.0, dk_fma(mixed, old.py, -radial * old.px), old.px);
    p.py = dk_fma(3.0, dk_fma(radial, old.py, -mixed * old.px), old.py);
    p.path = dk_fma(dk_fma(dx, old.px, -dy * old.py), p.u, p.path);
    return p;
}

/* The matrix [[e, J2 / e], [J3 e, (1 + J2 J3) / e]] with e = exp(J1), for half a soft fringe.
 * As in AT, the second row acts on the new position. */
DK_INLINE void dk_soft_fringe_plane(real *q, real *momentum, real u, const dk_soft_fringe_op *f,
                                    int plane)
{
    const real e = dk_exp(dk_fma(f->j1[plane][1], u, f->j1[plane][0]) * u);
    const real j2 = f->j2[plane] * u, j3 = f->j3 * u * u, reduced = *momentum / e;
    *q = dk_fma(e, *q, j2 * reduced);
    *momentum = dk_fma(j3 * e, *q, dk_fma(j2, j3, 1.0) * reduced);
}

DK_INLINE dk_particle dk_soft_fringe_map(dk_particle p, const dk_soft_fringe_op *fringe)
{
    dk_soft_fringe_plane(&p.x, &p.px, p.u, fringe, 0);
    dk_soft_fringe_plane(&p.y, &p.py, p.u, fringe, 1);
    return p;
}

/* A pole face to second order, where T212 = T313 = -T111, T234 = T414 = T111 and T423 = -T133. */
DK_INLINE dk_particle dk_curved_face_map(dk_particle p, const dk_curved_face_op *f)
{
    const dk_particle old = p;
    const real xx = old.x * old.x, yy = old.y * old.y;
    const real x_force = dk_fma(f->focus[0], old.x, dk_fma(f->t211, xx, f->t233 * yy));
    p.x = dk_fma(f->t111, xx, dk_fma(f->t133, yy, old.x));
    p.px = dk_fma(2 * f->t111, dk_fma(old.y, old.py, -old.x * old.px), old.px + x_force);
    p.y = dk_fma(-2 * f->t111 * old.x, old.y, old.y);
    const real y_focus = dk_fma(2 * f->t413, old.x, dk_fma(-2 * f->t133, old.px, -f->focus[1]));
    p.py = dk_fma(y_focus, old.y, dk_fma(2 * f->t111 * old.x, old.py, old.py));
    return p;
}

#endif
