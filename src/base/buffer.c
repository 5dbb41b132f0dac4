#include "base/buffer.h"

#include "base/error.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

dk_status dk_buffer_reserve(dk_buffer *buffer, size_t extra)
{
    if (extra <= buffer->capacity - buffer->size)
        return DK_OK;
    if (extra > SIZE_MAX / 2 - buffer->size)
        return DK_OUT_OF_MEMORY();
    const size_t needed = buffer->size + extra;
    const size_t capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
    char *data = realloc(buffer->data, capacity);
    if (!data)
        return DK_OUT_OF_MEMORY();
    buffer->data = data;
    buffer->capacity = capacity;
    return DK_OK;
}

dk_status dk_buffer_append(dk_buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return DK_OK;
    DK_TRY(dk_buffer_reserve(buffer, size));
    if (bytes)
        memcpy(buffer->data + buffer->size, bytes, size);
    else
        memset(buffer->data + buffer->size, 0, size);
    buffer->size += size;
    return DK_OK;
}

void dk_buffer_free(dk_buffer *buffer)
{
    free(buffer->data);
    *buffer = (dk_buffer){0};
}
