/* Optics and bunches that fit a run, by the command line's defaults. */
#ifndef DRIFTKICK_MATCH_H
#define DRIFTKICK_MATCH_H

#include <driftkick/optics.h>

/* Once def->initial is set: a ring is 4D unless `physics` switches on the RF or the radiation, a
 * line keeps its cavities as stored, and the tolerance is DK_CONVERGED unless one is given. */
DK_API void dk_optics_def_ask(dk_optics_def *def, const dk_tracker_def *physics);

/* Likewise, but with the RF and radiation that a tracker would have; only a ring without RF, which
 * has no orbit that radiates, is left without radiation. */
DK_API void dk_optics_def_follow(dk_optics_def *def, const dk_lattice *lattice,
                                 const dk_tracker_def *physics);

/* As in dk_match_def. NaN leaves one to an electron ring's equilibrium, or else at 0. */
typedef struct {
    size_t element;
    double emittance[2], normalised_emittance[2]; /* a plane takes one or the other [m] */
    double energy_spread, bunch_length;
} dk_bunch_sizes;

/* `damped` says whether there is such an equilibrium. */
DK_API dk_status dk_optics_choose_match(const dk_optics *optics, const dk_bunch_sizes *sizes,
                                        dk_match_def *match, bool *damped);

/* Whether they are electrons or positrons of a known energy, whose radiation shapes a beam. */
DK_API bool dk_lattice_has_electrons(const dk_lattice *lattice);

#endif
