/* Correctors and thin multipoles. */
#ifndef DK_TRACK_MAPS_KICK_H
#define DK_TRACK_MAPS_KICK_H

#include "track/maps/drift.h"

/* A uniform field on the expanded Hamiltonian, exactly: the orbit is a parabola. */
DK_INLINE dk_particle dk_corrector_map(dk_particle p, const dk_corrector_op *corrector)
{
    p.px = p.px + corrector->half_kick[0];
    p.py = p.py + corrector->half_kick[1];
    p = dk_drift_map(p, corrector->length);
    p.px = p.px + corrector->half_kick[0];
    p.py = p.py + corrector->half_kick[1];
    p.path = dk_fma(corrector->path * p.u, p.u, p.path);
    return p;
}

/* The signs of the angles' terms are AT's. */
DK_INLINE void dk_thin_pass(dk_particle *p, const dk_thin_op *thin, int order)
{
    dk_field field[DK_WIDTH];
    dk_multipole_field(p, (const dk_complex *)(thin + 1), order, field);
    DK_EACH (w) {
        p[w].px = dk_fma(thin->angle[0], p[w].delta, p[w].px - field[w].by);
        p[w].py = dk_fnma(thin->angle[1], p[w].delta, p[w].py + field[w].bx);
        p[w].path = dk_fnma(thin->angle[0], p[w].x, dk_fma(thin->angle[1], p[w].y, p[w].path));
    }
}

#endif
