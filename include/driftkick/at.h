/* Accelerator Toolbox elements that are in memory, in whatever form the caller has them.
 * docs/at-files.md lists the pass methods and their attributes. */
#ifndef DRIFTKICK_AT_H
#define DRIFTKICK_AT_H

#include <driftkick/lattice.h>

enum { DK_AT_TEXT = 256, DK_AT_ABSENT = -1, DK_AT_NOT_NUMBERS = -2 };

/* The attributes of a node, which is an element, a ring or a particle, by name. */
typedef struct {
    /* Store up to `room` numbers, a matrix by columns, and return how many the attribute has. */
    int (*numbers)(void *node, const char *name, double *values, int room);

    /* Store up to DK_AT_TEXT bytes, with the final 0; "" if it is absent or is not text. */
    void (*text)(void *node, const char *name, char *text);

    /* NULL if it is absent or is not a record. It is never asked of an element. */
    void *(*child)(void *node, const char *name);
} dk_at_access;

/* The attributes that may be asked of an element, of which there are at most 64; then NULL. */
DK_API const char *dk_at_attribute_name(size_t index);

/* Convert `count` elements, and put them at places first, first + 1, ..., which replaces those that
 * are there and appends the rest. Set the lattice's energy before, and its light_speed for AT's
 * results. On failure the elements before the one that the message names are in place. */
DK_API dk_status dk_at_put_elements(dk_lattice *lattice, size_t first, const dk_at_access *access,
                                    void *const *nodes, size_t count);

#endif
