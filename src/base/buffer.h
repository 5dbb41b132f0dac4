/* A block of bytes that grows; all zeros is an empty one. */
#ifndef DK_BASE_BUFFER_H
#define DK_BASE_BUFFER_H

#include <driftkick/status.h>

#include <stddef.h>

#define DK_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    char *data;
    size_t size, capacity;
} dk_buffer;

/* Make room for `extra` bytes past size. */
dk_status dk_buffer_reserve(dk_buffer *buffer, size_t extra);

/* Append `size` bytes, which are zeros if `bytes` is NULL. */
dk_status dk_buffer_append(dk_buffer *buffer, const void *bytes, size_t size);

void dk_buffer_free(dk_buffer *buffer);

#endif
