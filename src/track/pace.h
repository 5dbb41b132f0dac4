/* How long tracking takes on each side, and so which side to use. A model of the hardware gives
 * the first estimate, and the times of launches correct it. No result depends on any of this. */
#ifndef DK_TRACK_PACE_H
#define DK_TRACK_PACE_H

#include "track/beam.h"
#include "track/lower/cost.h"

typedef struct {
    dk_context *context;
    dk_cost cost;                /* of a turn */
    double correction[DK_SIDES]; /* measured time over the model's; 0 until measured */
} dk_pace;

/* [s] */
double dk_pace_turn(const dk_pace *pace, dk_side side, size_t particles);

void dk_pace_learn(dk_pace *pace, dk_side side, size_t particles, int32_t turns, double seconds);

/* Where the beam's `live` particles should make the next of their remaining turns. */
dk_side dk_pace_choose(dk_pace *pace, const dk_beam *beam, size_t live, int32_t turns);

#endif
