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

/* Copies of an archive share it, and then it never changes. */
typedef struct {
    atomic_size_t users;
    dk_file_facts facts;
    dk_buffer bytes; /* unpacked */
    bool whole;      /* they are all there */
    char path[];
} dk_kept_file;

/* All zeros is an empty one. Once sealed it never changes, and no other file exists for it. */
typedef struct {
    dk_buffer files; /* dk_kept_file *, in the order of their paths */
    bool sealed;
} dk_archive;

/* Until it is called with NULL, this thread's dk_input_open and dk_file_facts_of look in the
 * archive first, and add to it what they find on the disk. */
void dk_archive_use(dk_archive *archive);
dk_archive *dk_archive_in_use(void);

/* NULL past the last, and if it is not there. */
dk_kept_file *dk_archive_file(const dk_archive *archive, size_t index);
dk_kept_file *dk_archive_find(const dk_archive *archive, const char *path);

/* An empty file, in place of any that has this path. NULL without memory. */
dk_kept_file *dk_archive_add(dk_archive *archive, const char *path);

dk_status dk_archive_copy(const dk_archive *archive, dk_archive *copy);
void dk_archive_free(dk_archive *archive);

/* All zeros if there is no such file. */
dk_file_facts dk_file_facts_of(const char *path);

#endif
