/* A beam's insides. */
#ifndef DK_TRACK_BEAM_H
#define DK_TRACK_BEAM_H

#include "device/memory.h"

#include <driftkick/beam.h>

struct dk_beam {
    dk_context *context;
    dk_particles arrays; /* in `storage` and `ids` */
    dk_block storage, ids;
    dk_block home;      /* a held beam's storage on the host, while it is away */
    dk_bunch_def bunch; /* what the storage will hold, until there is any */
    int32_t turn;
    size_t element;
    bool held;
    bool shared; /* other code has had its arrays on a GPU, and may have work queued on them */
    bool torn;   /* a run was abandoned with the particles on different turns */
};

/* A beam of an automatic context gets its storage at first use, when the faster side is known.
 * This one's storage will be left as it is allocated, for the caller to set in full. */
dk_status dk_beam_create_blank(dk_context *context, size_t count, dk_beam **out);

/* Put the beam on a side, or leave it as it was. On DK_OK that side has been entered. */
dk_status dk_beam_move(dk_beam *beam, dk_side side);

/* Give the beam storage if it has none, and enter its side. A torn beam is refused. */
dk_status dk_beam_open(dk_beam *beam);

/* Bytes that dk_beam_move would have to copy. */
size_t dk_beam_size(const dk_beam *beam);

#endif
