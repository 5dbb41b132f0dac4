/* A lattice's live variables. A copy holds no reader's model: it reads the kept files again when
 * one of its variables is first used. */
#ifndef DK_LATTICE_KNOBS_H
#define DK_LATTICE_KNOBS_H

#include "io/archive.h"
#include "lattice/recipe.h"

#include <stdatomic.h>

/* How a lattice was read. Its copies share it, and then it never changes. */
typedef struct {
    atomic_size_t users;
    dk_buffer paths;            /* texts: the files that the user named */
    dk_buffer format, sequence; /* texts: one, or none */
    dk_read_def options;        /* without those two */
    dk_names variables;
} dk_reading;

struct dk_knobs {
    dk_reading *reading;
    dk_archive archive;      /* sealed if it was unpacked; other values may call other files */
    dk_buffer names, values; /* texts and doubles: the variables that were set */
    uint64_t built_count;    /* of the elements that those values build */
    dk_recipe recipe;        /* has no model until one is needed */
    dk_lattice *built;       /* by the present values, with no edits; NULL with no model */
};

/* NULL without memory. */
dk_reading *dk_reading_create(void);
void dk_reading_release(dk_reading *reading);

/* Read the lattice, from the archive as far as that holds the files. In formats/read.c. */
dk_status dk_reading_run(const dk_reading *reading, dk_archive *archive, dk_lattice **out);

/* For a lattice with variables that has just been read. */
dk_status dk_knobs_begin(dk_lattice *lattice, dk_reading *reading, const dk_archive *archive);

dk_status dk_knobs_copy(const dk_knobs *knobs, dk_knobs **out);
void dk_knobs_free(dk_knobs *knobs);

/* Give the lattice what differs between two builds, and keep its edits; or fail and leave it. */
dk_status dk_lattice_merge(dk_lattice *lattice, const dk_lattice *before, const dk_lattice *after);

#endif
