#ifndef DK_TRACK_LOWER_FACE_H
#define DK_TRACK_LOWER_FACE_H

#include "track/lower/emit.h"

#include <driftkick/element.h>

/* One end of a thick magnet of curvature h: its edge and, inside that, its quadrupole fringe. */
void dk_lower_face(dk_emitter *out, const dk_element *magnet, double h, bool exit);

#endif
