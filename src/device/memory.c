#include "device/memory.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { ALWAYS_FITS = 64 << 20 }; /* bytes not worth asking the kernel about */

dk_status dk_memory_check_host(size_t size)
{
    const size_t available = size > ALWAYS_FITS ? dk_cpu_available_memory() : size;
    if (size > available)
        return DK_FAIL(DK_NO_MEMORY, "%.3g GB of memory are needed, and %.3g GB are available",
                       1e-9 * (double)size, 1e-9 * (double)available);
    return DK_OK;
}

dk_status dk_block_fit(dk_block *block, dk_side side, size_t size)
{
    if (block->side == side && block->size >= size)
        return DK_OK;
    dk_block_free(block);
    void *data = NULL;
    if (side == DK_GPU) {
        DK_TRY(dk_gpu_allocate(size, &data));
    } else {
        DK_TRY(dk_memory_check_host(size));
        data = malloc(size);
        if (!data)
            return DK_FAIL(DK_NO_MEMORY, "cannot allocate %.3g GB of memory", 1e-9 * (double)size);
    }
    *block = (dk_block){data, size, side};
    return DK_OK;
}

void dk_block_free(dk_block *block)
{
    if (block->side == DK_GPU)
        dk_gpu_free(block->data);
    else
        free(block->data);
    *block = (dk_block){0};
}

dk_status dk_block_mirror(dk_block *block, dk_side side, const void *bytes, size_t size,
                          const void **out)
{
    *out = bytes;
    if (side == DK_HOST || size == 0)
        return DK_OK;
    DK_TRY(dk_block_fit(block, side, size));
    *out = block->data;
    return dk_gpu_copy(block->data, bytes, size);
}

dk_status dk_block_fetch(const dk_block *block, size_t size, dk_block *copy, void **out)
{
    *out = block->data;
    if (block->side == DK_HOST)
        return DK_OK;
    DK_TRY(dk_block_fit(copy, DK_HOST, size));
    *out = copy->data;
    return dk_gpu_copy(copy->data, block->data, size);
}

dk_status dk_memory_copy(dk_side side, void *to, const void *from, size_t size)
{
    if (side == DK_GPU)
        return dk_gpu_copy(to, from, size);
    memmove(to, from, size);
    return DK_OK;
}

dk_status dk_memory_fill(dk_side side, void *data, int byte, size_t size)
{
    if (side == DK_GPU)
        return dk_gpu_fill(data, byte, size);
    memset(data, byte, size);
    return DK_OK;
}
