/* Tracking a beam through a lattice, element by element and turn after turn. */
#ifndef DRIFTKICK_TRACK_H
#define DRIFTKICK_TRACK_H

#include <driftkick/beam.h>
#include <driftkick/lattice.h>

/* A lattice prepared for the kernels. */
typedef struct dk_tracker dk_tracker;

typedef enum { DK_AS_STORED, DK_OFF, DK_ON } dk_switch;

typedef enum {
    DK_SYMPLECTIC,
    DK_MAP2 /* each element as its R and T in MAD-X's coordinates; for lines */
} dk_method;

#define DK_DEFAULT_TOLERANCE 1e-8 /* [m] */
#define DK_CONVERGED (-1.0)

/* Zeros leave everything as the lattice stores it. */
typedef struct {
    dk_switch rf, apertures, radiation;
    bool quantum;  /* radiation that is DK_ON fluctuates too */
    bool unmerged; /* keep drifts and linear magnets apart, which changes only the round-off */
    dk_method method;

    /* The rms error in position after a turn [m] that the choice of integrators may leave, for the
     * probe beam of docs/physics.md. With 0, stated integrators are kept, and the rest meet the
     * default. DK_CONVERGED keeps them too, and makes the rest exact to second order. */
    double tolerance;
} dk_tracker_def;

/* def may be NULL. The lattice is borrowed and must outlive the tracker, which follows its changes.
 * On DK_OK the caller owns *out and frees it with dk_tracker_destroy; otherwise it is NULL. */
DK_API dk_status dk_tracker_create(dk_context *context, const dk_lattice *lattice,
                                   const dk_tracker_def *def, dk_tracker **out);
DK_API void dk_tracker_destroy(dk_tracker **tracker);

typedef struct {
    bool rf, apertures;     /* whether any cavity kicks, and any aperture is checked */
    dk_radiation radiation; /* the fullest of any magnet */
    double operations;      /* double-precision instructions a particle and turn; an FMA is one */

    /* That the chosen integrators leave for the probe beam [m]. It is 0 if none was chosen, and NaN
     * if the probe is lost: they are then as for DK_CONVERGED. */
    double error;
} dk_tracker_info;

/* As of the tracker's creation or latest dk_track. */
DK_API dk_tracker_info dk_tracker_get_info(const dk_tracker *tracker);

typedef enum {
    DK_CONTINUE,
    DK_STOP,   /* once every particle has finished the same turn; the beam can go on from there */
    DK_ABANDON /* at once; the beam may be unusable until all of it is set again */
} dk_verdict;

#define DK_FULL_TURN ((size_t)-1)

/* Host arrays that a run fills. Row t is the t-th turn that it records, and column m is for
 * monitors[m]. A particle that is not alive there, or a place that is not reached, gives NaN. */
typedef struct {
    size_t turn_count; /* the rows that there is room for */

    /* All or none. Particle i of the beam is at t turn_stride + m monitor_stride + i stride. */
    double *coordinate[DK_COORDINATES];
    size_t turn_stride, monitor_stride, stride;
    dk_moments *moments; /* at t monitor_count + m; may be NULL */
} dk_record_arrays;

typedef struct {
    int32_t turns;
    size_t start;  /* each turn begins at the entrance of this element */
    size_t end;    /* the last turn stops at the entrance of this one, or DK_FULL_TURN;
                      the number of elements stands for the lattice's end */
    uint64_t seed; /* of quantum radiation */

    /* Elements at whose entrance the beam is recorded, in any order, on turns that are multiples
     * of `every`. Recording never changes an orbit. */
    const size_t *monitors;
    size_t monitor_count;
    int32_t every;

    /* Any may be NULL. They run in the calling thread, and must leave the beam and lattice alone.
     * A status other than DK_OK ends the run as DK_ABANDON does, and is returned.
     * on_coordinates gets the live particles and their ids, a large beam in several pieces. */
    dk_status (*on_coordinates)(void *user, const dk_place *place, const dk_particles *particles);
    dk_status (*on_moments)(void *user, const dk_place *place, const dk_moments *moments);
    dk_verdict (*on_progress)(void *user, double fraction_done); /* a few times a second */
    void *user;

    dk_record_arrays arrays; /* beside the callbacks, or in their place */
} dk_run;

/* Full turns from element 0, with seed 0, recording nothing. */
DK_API dk_run dk_run_default(int32_t turns);

/* Returns when the device has finished. N turns in one call give the bits of N calls of one turn.
 * A lost particle stays in the beam, with its coordinates at the exit of the element that lost it,
 * or at the entrance if those are not finite. */
DK_API dk_status dk_track(dk_tracker *tracker, dk_beam *beam, const dk_run *run);

/* The place of an element's entrance, or of the lattice's end, on a turn. */
DK_API dk_place dk_place_of(const dk_lattice *lattice, size_t element, int32_t turn);

#endif
