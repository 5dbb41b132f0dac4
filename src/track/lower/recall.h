/* Finds things that have been seen before. It keeps one number for each hash, so the caller must
 * compare the things themselves. */
#ifndef DK_TRACK_LOWER_RECALL_H
#define DK_TRACK_LOWER_RECALL_H

#include "base/error.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    struct {
        uint32_t key, number; /* a free slot has the key 0 */
    } * slots;
    size_t size;
} dk_recall;

/* Go on from `hash` with `size` bytes, a multiple of 8. */
static inline uint64_t dk_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        hash = (hash << 23 | hash >> 41) + (word ^ word >> 32) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

/* For up to `count` hashes. */
static inline dk_status dk_recall_create(dk_recall *recall, size_t count)
{
    recall->size = 2 * count + 1;
    recall->slots = calloc(recall->size, sizeof *recall->slots);
    return recall->slots ? DK_OK : DK_OUT_OF_MEMORY();
}

/* The number that is kept for the hash, which the caller may change. A new hash gets `number`. */
static inline uint32_t *dk_recall_find(dk_recall *recall, uint64_t hash, uint32_t number)
{
    const uint32_t key = (uint32_t)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 32) | 1;
    size_t at = key * recall->size >> 32;
    while (recall->slots[at].key != key && recall->slots[at].key != 0)
        at = at + 1 < recall->size ? at + 1 : 0;
    if (recall->slots[at].key == 0)
        recall->slots[at].number = number;
    recall->slots[at].key = key;
    return &recall->slots[at].number;
}

static inline void dk_recall_free(dk_recall *recall)
{
    free(recall->slots);
    *recall = (dk_recall){0};
}

#endif
