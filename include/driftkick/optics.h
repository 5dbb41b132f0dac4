/* Linear optics, from the derivatives of the tracking maps. docs/optics.md has the definitions.
 * Pairs are for x and y, and triples for x, y and zeta; with coupling, for the nearest modes. */
#ifndef DRIFTKICK_OPTICS_H
#define DRIFTKICK_OPTICS_H

#include <driftkick/track.h>

typedef struct dk_optics dk_optics;

typedef struct {
    /* As for a tracker, but radiation never fluctuates, and apertures and method are ignored.
     * A periodic solution is 6D if a cavity is on, and 4D otherwise. */
    dk_tracker_def physics;

    /* With beta = 0, the solution is periodic, at the momentum orbit[DK_DELTA]. In 6D, one that is
     * not 0 stands for the RF frequency that gives it. */
    dk_initial initial;
} dk_optics_def;

/* The file's initial optics if it is a line that has them, with its cavities as stored; otherwise
 * the periodic 4D solution. There is no radiation, and the tolerance is DK_CONVERGED. */
DK_API dk_optics_def dk_optics_def_default(const dk_lattice *lattice);

/* def may be NULL for the default. The lattice is borrowed, and the optics is of its state now: it
 * must not change or go until the optics is destroyed. An unstable ring is DK_BAD_INPUT.
 * On DK_OK the caller owns *out and frees it with dk_optics_destroy; otherwise it is NULL. */
DK_API dk_status dk_optics_create(const dk_lattice *lattice, const dk_optics_def *def,
                                  dk_optics **out);
DK_API void dk_optics_destroy(dk_optics **optics);

typedef struct {
    bool periodic, rf, radiation; /* the last two: whether any element has it on */
    double length;                /* [m] */
    double tune[3];               /* with the integer part; the third is 0 unless it is 6D */
    double chromaticity[2];       /* d tune / d delta */
    double momentum_compaction;   /* d path / d delta, over the length */
    double slip_factor;           /* likewise for the time of flight; positive above transition */
    double gamma_transition;      /* NaN unless the compaction is positive */
    double beta_max[2], dispersion_max[2], orbit_max[2], orbit_rms[2]; /* at elements' ends [m] */
    double matrix[DK_COORDINATES][DK_COORDINATES]; /* of a turn or a pass, about the orbit */
} dk_optics_summary;

DK_API dk_optics_summary dk_optics_get_summary(const dk_optics *optics);

/* The summary's tunes, to the same bits, without the cost of the rest. def may be NULL. */
DK_API dk_status dk_tunes(const dk_lattice *lattice, const dk_optics_def *def, double tune[3]);

typedef struct {
    double s;      /* [m] */
    double energy; /* of the reference particle [eV] */
    double orbit[DK_COORDINATES];
    double dispersion[4]; /* of x, px, y, py, per unit of delta */
    double phase[2];      /* since the start, over 2 pi */

    double beta[2], alpha[2], coupling[2][2]; /* Edwards and Teng's, with MAD-X's matrix R */
    double ripken_beta[2][2], ripken_alpha[2][2], ripken_gamma[2][2]; /* [plane][mode] */

    /* z = orbit + modes (normalised coordinates), whose pairs turn clockwise on circles of radius
     * sqrt(2 action). Unless it is 6D, the last pair is zeta and delta at the start. */
    double modes[DK_COORDINATES][DK_COORDINATES];
} dk_twiss;

/* At the entrance of an element, or at the end for the number of elements. */
DK_API dk_status dk_optics_get_twiss(const dk_optics *optics, size_t element, dk_twiss *twiss);

/* At each of those places: `twiss` holds one more than there are elements. */
DK_API void dk_optics_get_all_twiss(const dk_optics *optics, dk_twiss *twiss);

typedef struct {
    double tune[2]; /* less those with converged magnets, to first order */
    size_t element; /* the magnet with the largest share */
} dk_step_error;

/* What the steps that the lattice states do to the tunes. */
DK_API dk_status dk_optics_get_step_error(const dk_optics *optics, dk_step_error *error);

/* What synchrotron radiation does to a ring's beam. Lengths and spreads are rms. */
typedef struct {
    double integrals[5];          /* I1 to I5, the last two for the horizontal mode [m, 1/m^n] */
    double vertical_integrals[2]; /* I4 and I5 for the other */
    double energy_loss;           /* in a turn [eV] */
    double partition[3];
    double damping_time[3];                /* of amplitudes [s]; negative where they grow */
    double emittance[3];                   /* [m]; NaN without damping */
    double energy_spread;                  /* of delta */
    double bunch_length, synchrotron_tune; /* [m]; NaN unless the cavities can hold a bunch */
    bool envelope; /* all but the integrals are from the 6D maps with radiation, not from those */
} dk_equilibrium;

/* Of periodic optics. It is the envelope if they have radiation. */
DK_API dk_status dk_optics_get_equilibrium(const dk_optics *optics, dk_equilibrium *equilibrium);

typedef struct {
    size_t element;      /* at whose entrance the bunch starts */
    double emittance[2]; /* geometric [m] */

    /* rms of delta, and of zeta [m]. In 6D, one that is 0 is matched to the other. */
    double energy_spread, bunch_length;
} dk_match_def;

/* Set the mean and the shape of a bunch, so that it fits the optics about their orbit. */
DK_API dk_status dk_optics_match_bunch(const dk_optics *optics, const dk_match_def *def,
                                       dk_bunch_def *bunch);

enum { DK_MAX_KNOBS = 64 };

/* One of the file's variables, or else the magnets whose names match a pattern. Those all gain the
 * same amount in normal[order]. */
typedef struct {
    const char *name;
    int order; /* 1 or 2; with 0, a fit chooses it for a family, and leaves it for a variable */

    /* Set by a fit. A family's value is the mean of its normal[order]. */
    size_t magnets; /* 0 for a variable */
    double before, after;
} dk_knob;

/* NaN leaves one free. A ring's tune below 1 keeps the present integer part. */
typedef struct {
    double tune[2], chromaticity[2];
} dk_goals;

/* Change the lattice until its optics have these tunes to 1e-9, and chromaticities to 1e-4, by the
 * least steps where there are knobs to spare. def may be NULL. A failure restores the values. */
DK_API dk_status dk_fit(dk_lattice *lattice, const dk_optics_def *def, const dk_goals *goals,
                        dk_knob *knobs, size_t count);

/* MAD-X's twiss table, as TFS or CSV by the name's ending; "-" is CSV on standard output. */
DK_API dk_status dk_optics_write(const dk_optics *optics, const char *path);

/* Where the entrance of each element lies, and last the end, as seen from the start. `places` holds
 * one more than there are elements. */
DK_API void dk_survey(const dk_lattice *lattice, dk_patch *places);

/* MAD-X's survey table, likewise. */
DK_API dk_status dk_survey_write(const dk_lattice *lattice, const char *path);

#endif
