/* The insides of a dk_optics, and the stages that fill it in. */
#ifndef DK_OPTICS_OPTICS_H
#define DK_OPTICS_OPTICS_H

#include "optics/matrix.h"
#include "track/lower/element.h"

#include <driftkick/optics.h>

/* What an element shares with its twins. */
typedef struct {
    size_t code, size;       /* where the operations start, and their size [bytes] */
    double length;           /* [m] */
    double rough_advance[2]; /* in each plane */
    bool reads_zeta;

    /* About an orbit of zeros, once they have been needed. The exits differ by round-off. */
    bool linearised, tracked, flat;
    double linearised_exit[DK_COORDINATES], tracked_exit[DK_COORDINATES];
    dk_matrix jacobian;
} dk_design;

/* An element's entrance, or the end. */
typedef struct {
    dk_design *design;
    const dk_matrix *jacobian;
    bool flat; /* as matrix.h has it */
    double s;
    double orbit[DK_COORDINATES];
    double exit[DK_COORDINATES];   /* where the element takes `orbit` */
    double change[DK_COORDINATES]; /* that a step towards the closed orbit makes in it */
} dk_station;

/* Multiply by the station's Jacobian. */
DK_INLINE void dk_carry_matrix(const dk_station *station, dk_matrix *m)
{
    if (station->flat)
        dk_matrix_multiply(station->jacobian, true, m);
    else
        dk_matrix_multiply(station->jacobian, false, m);
}

DK_INLINE void dk_carry_vector(const dk_station *station, double v[DK_COORDINATES])
{
    if (station->flat)
        dk_matrix_apply(station->jacobian, true, v);
    else
        dk_matrix_apply(station->jacobian, false, v);
}

/* The beam at a station. */
typedef struct {
    dk_matrix modes;
    double dispersion[DK_TRANSVERSE], phase[2];
} dk_view;

struct dk_optics {
    const dk_lattice *lattice;
    size_t count;         /* of elements; there is one more station */
    dk_station *stations; /* its block holds the next three too */
    dk_view *views;       /* one a station; NULL where the tunes alone are wanted */
    dk_design *designs;
    dk_matrix *jacobians; /* one a station, for where it is off the axis */
    size_t design_count;
    dk_lowering lowering;
    dk_buffer code;
    int size; /* of the coordinates that are periodic: 4 or 6, and 0 for an open line */
    dk_matrix turn;
    dk_matrix start, end; /* the modes there */
    dk_optics_summary summary;
};

/* optics.c */
bool dk_is_periodic(dk_optics_def def);

/* elements.c: lower the lattice, or a changed copy of one element, without fluctuations. */
dk_status dk_optics_lower(dk_optics *optics, dk_tracker_def physics);
void dk_optics_emit(dk_emitter *out, const dk_optics *optics, const dk_element *element,
                    size_t index);
const dk_op *dk_optics_ops(const dk_optics *optics, size_t index);

/* Take z through one element's operations, and give their Jacobian. */
dk_matrix dk_jacobian(const dk_op *ops, double z[DK_COORDINATES]);

/* Set a station's exit from its orbit, with its Jacobian or without. */
void dk_linearise(dk_optics *optics, size_t index);
void dk_find_exit(dk_optics *optics, size_t index);

/* What radiation takes from delta in a turn along the stations' orbit. */
double dk_radiated(const dk_optics *optics);

/* orbit.c: both leave each station with its orbit and Jacobian, and set `turn`. A closed orbit is
 * sought from the stations' present one, and gains `advance` in zeta in a turn [m]. */
dk_status dk_follow_orbit(dk_optics *optics, const double start[DK_COORDINATES]);
dk_status dk_close_orbit(dk_optics *optics, double advance);

/* modes.c: the modes at the start, as dk_twiss has them. */
dk_matrix dk_initial_modes(const dk_initial *initial);
dk_status dk_periodic_modes(const dk_matrix *turn, int size, dk_matrix *modes);

/* chromaticity.c: once the modes are known. */
dk_status dk_find_chromaticity(dk_optics *optics);

/* Where the cavities hold a bunch. */
typedef struct {
    double zeta;    /* [m] */
    double slope;   /* of their kick in delta there [1/m] */
    double advance; /* of zeta in a turn, to keep step with them [m] */
} dk_bucket;

/* rf.c: the stable one nearest zeta = 0, for a particle that loses `loss` of delta in a turn. */
dk_status dk_find_bucket(const dk_optics *optics, dk_switch rf, double loss, dk_bucket *bucket);

/* Whether any cavity that is on has a voltage and a frequency. */
bool dk_can_bunch(const dk_optics *optics, dk_switch rf);

/* twiss.c: take `start` through the stations' Jacobians, to the views, `end` and the tunes. */
void dk_carry_modes(dk_optics *optics);
void dk_find_extremes(dk_optics *optics);

/* Of the phase in an element, over 2 pi, to within half a turn. */
double dk_rough_advance(const dk_element *element, int plane);

/* A transverse mode's phase over 2 pi, but for whole turns. */
double dk_phase_of(const dk_matrix *modes, int mode);

/* The angle by which a matrix in normalised coordinates turns a mode, from -pi to pi. */
double dk_turning_angle(const dk_matrix *normalised, int mode);

#endif
