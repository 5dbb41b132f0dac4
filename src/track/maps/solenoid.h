#ifndef DK_TRACK_MAPS_SOLENOID_H
#define DK_TRACK_MAPS_SOLENOID_H

#include "track/maps/frame.h"

/* H = ((px + k y)^2 + (py - k x)^2) u / 2, with k half the strength and hard edges:
 * focusing in both planes, then a roll, each by the phase k length u. */
DK_INLINE dk_particle dk_solenoid_map(dk_particle p, const dk_solenoid_op *solenoid)
{
    const double k = solenoid->half_strength;
    const real tx = dk_fma(k, p.y, p.px) * p.u, ty = dk_fnma(k, p.x, p.py) * p.u;
    p.path = dk_fma(0.5 * solenoid->length, dk_fma(tx, tx, ty * ty), p.path);

    const dk_angle phase = dk_sincos(k * solenoid->length * p.u);
    const real reach = phase.sin * solenoid->inverse_half_strength, focus = -k * phase.sin;
    const dk_particle old = p;
    p.x = dk_fma(phase.cos, old.x, reach * old.px);
    p.y = dk_fma(phase.cos, old.y, reach * old.py);
    p.px = dk_fma(phase.cos, old.px, focus * old.x);
    p.py = dk_fma(phase.cos, old.py, focus * old.y);
    return dk_roll_map(p, phase.cos, phase.sin, 0, 0);
}

#endif
