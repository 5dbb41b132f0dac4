/* Memory on either side. The caller has entered that side (dk_context_enter). */
#ifndef DK_DEVICE_MEMORY_H
#define DK_DEVICE_MEMORY_H

#include "device/context.h"

/* All zeros is an empty block. */
typedef struct {
    void *data;
    size_t size;
    dk_side side;
} dk_block;

/* Make it at least `size` bytes on `side`. If it has to change, its contents are lost. */
dk_status dk_block_fit(dk_block *block, dk_side side, size_t size);
void dk_block_free(dk_block *block);

/* Point *out at the host's bytes as `side` can read them: themselves, or a copy in `block`. */
dk_status dk_block_mirror(dk_block *block, dk_side side, const void *bytes, size_t size,
                          const void **out);

/* Point *out at the block's first `size` bytes as the host can read them: there, or in `copy`. */
dk_status dk_block_fetch(const dk_block *block, size_t size, dk_block *copy, void **out);

/* Between the host and `side`, in either direction. */
dk_status dk_memory_copy(dk_side side, void *to, const void *from, size_t size);
dk_status dk_memory_fill(dk_side side, void *data, int byte, size_t size);

#endif
