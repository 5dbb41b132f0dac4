/* A short list of strings, kept one after another in a buffer. */
#ifndef DK_LATTICE_TEXTS_H
#define DK_LATTICE_TEXTS_H

#include "base/buffer.h"

#include <stdbool.h>
#include <string.h>

static inline dk_status dk_texts_add(dk_buffer *texts, const char *text)
{
    return dk_buffer_append(texts, text, strlen(text) + 1);
}

/* The first if `text` is NULL, or else the one after it; NULL past the last. */
static inline const char *dk_texts_next(const dk_buffer *texts, const char *text)
{
    const size_t at = text ? (size_t)(text - texts->data) + strlen(text) + 1 : 0;
    return at < texts->size ? texts->data + at : NULL;
}

static inline const char *dk_texts_at(const dk_buffer *texts, size_t index)
{
    const char *text = dk_texts_next(texts, NULL);
    for (; text && index > 0; index--)
        text = dk_texts_next(texts, text);
    return text;
}

/* If it is not there, *index is the number of texts. */
static inline bool dk_texts_find(const dk_buffer *texts, const char *wanted, size_t *index)
{
    *index = 0;
    for (const char *text = NULL; (text = dk_texts_next(texts, text)); ++*index)
        if (strcmp(text, wanted) == 0)
            return true;
    return false;
}

#endif
