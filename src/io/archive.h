/* The files that a reader has taken, kept so that it can take them again without the disk. */
#ifndef DK_IO_ARCHIVE_H
#define DK_IO_ARCHIVE_H

#include "base/buffer.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool regular; /* it is there, and is no folder, device or pipe */
    uint64_t device, inode, size;
} dk_file_facts;

typedef struct dk_kept_file {
    atomic_size_t users; /* archives that start here, and files that come before it */
    struct dk_kept_file *next;
    dk_file_facts facts;
    dk_buffer bytes; /* unpacked */
    bool whole;      /* they are all there */
    char path[];
} dk_kept_file;

/* All zeros is an empty one. It grows at the front, so copies share the files that they have in
 * common. One that is sealed never grows, and no other file exists for it. */
typedef struct {
    dk_kept_file *first;
    bool sealed;
} dk_archive;

/* Until it is called with NULL, this thread's dk_input_open and dk_file_facts_of look in the
 * archive first, and add to it what they find on the disk. */
void dk_archive_use(dk_archive *archive);
dk_archive *dk_archive_in_use(void);

/* The latest of that path, which hides any other. NULL if there is none; and without memory. */
dk_kept_file *dk_archive_find(const dk_archive *archive, const char *path);
dk_kept_file *dk_archive_add(dk_archive *archive, const char *path);

dk_archive dk_archive_copy(const dk_archive *archive);
void dk_archive_free(dk_archive *archive);

/* All zeros if there is no such file. */
dk_file_facts dk_file_facts_of(const char *path);

#endif
