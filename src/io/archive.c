#include "io/archive.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static _Thread_local dk_archive *in_use;

void dk_archive_use(dk_archive *archive)
{
    in_use = archive;
}

dk_archive *dk_archive_in_use(void)
{
    return in_use;
}

dk_kept_file *dk_archive_find(const dk_archive *archive, const char *path)
{
    dk_kept_file *file = archive->first;
    while (file && strcmp(file->path, path) != 0)
        file = file->next;
    return file;
}

dk_kept_file *dk_archive_add(dk_archive *archive, const char *path)
{
    const size_t size = strlen(path) + 1;
    dk_kept_file *file = calloc(1, sizeof *file + size);
    if (!file)
        return NULL;
    atomic_init(&file->users, 1);
    memcpy(file->path, path, size);
    file->next = archive->first;
    return archive->first = file;
}

dk_archive dk_archive_copy(const dk_archive *archive)
{
    if (archive->first)
        atomic_fetch_add(&archive->first->users, 1);
    return *archive;
}

void dk_archive_free(dk_archive *archive)
{
    while (archive->first && atomic_fetch_sub(&archive->first->users, 1) == 1) {
        dk_kept_file *file = archive->first;
        archive->first = file->next;
        dk_buffer_free(&file->bytes);
        free(file);
    }
    archive->first = NULL;
}

dk_file_facts dk_file_facts_of(const char *path)
{
    dk_kept_file *file = in_use ? dk_archive_find(in_use, path) : NULL;
    struct stat found;
    if (file)
        return file->facts;
    if ((in_use && in_use->sealed) || stat(path, &found) != 0)
        return (dk_file_facts){0};
    const dk_file_facts facts = {S_ISREG(found.st_mode), found.st_dev, found.st_ino,
                                 (uint64_t)found.st_size};
    if (in_use && (file = dk_archive_add(in_use, path)))
        file->facts = facts;
    return facts;
}
