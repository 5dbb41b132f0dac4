/* Derivatives of the tracking maps themselves, by the complex step. */
#ifndef DK_TRACK_TANGENTS_H
#define DK_TRACK_TANGENTS_H

#include "track/ops.h"

#include <driftkick/reference.h>

/* Take z through operations up to the next DK_OP_END, on turn 0, and multiply each of 1 to 6
 * tangents by the Jacobian there. Returns what follows the end. Apertures are not checked. */
const dk_op *dk_pass_tangents(const dk_op *ops, double z[DK_COORDINATES],
                              double (*tangents)[DK_COORDINATES], int count);

#endif
