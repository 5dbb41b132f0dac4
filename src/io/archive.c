#include "io/archive.h"

#include "base/error.h"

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

static size_t count_of(const dk_archive *archive)
{
    return archive->files.size / sizeof(dk_kept_file *);
}

static dk_kept_file **files_of(const dk_archive *archive)
{
    return (dk_kept_file **)archive->files.data;
}

dk_kept_file *dk_archive_file(const dk_archive *archive, size_t index)
{
    return index < count_of(archive) ? files_of(archive)[index] : NULL;
}

/* Where it is, or belongs. */
static size_t place_of(const dk_archive *archive, const char *path)
{
    size_t low = 0;
    for (size_t high = count_of(archive); low < high;) {
        const size_t middle = (low + high) / 2;
        if (strcmp(files_of(archive)[middle]->path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

dk_kept_file *dk_archive_find(const dk_archive *archive, const char *path)
{
    const size_t place = place_of(archive, path);
    const bool there =
        place < count_of(archive) && strcmp(files_of(archive)[place]->path, path) == 0;
    return there ? files_of(archive)[place] : NULL;
}

static void release(dk_kept_file *file)
{
    if (atomic_fetch_sub(&file->users, 1) > 1)
        return;
    dk_buffer_free(&file->bytes);
    free(file);
}

dk_kept_file *dk_archive_add(dk_archive *archive, const char *path)
{
    const size_t size = strlen(path) + 1, place = place_of(archive, path);
    const bool room = dk_buffer_reserve(&archive->files, sizeof(dk_kept_file *)) == DK_OK;
    dk_kept_file *file = room ? calloc(1, sizeof *file + size) : NULL;
    if (!file)
        return NULL;
    atomic_init(&file->users, 1);
    memcpy(file->path, path, size);
    dk_kept_file **slot = files_of(archive) + place;
    if (dk_archive_find(archive, path)) {
        release(*slot);
    } else {
        memmove((void *)(slot + 1), (void *)slot,
                (count_of(archive) - place) * sizeof(dk_kept_file *));
        archive->files.size += sizeof(dk_kept_file *);
    }
    return *slot = file;
}

dk_status dk_archive_copy(const dk_archive *archive, dk_archive *copy)
{
    *copy = (dk_archive){.sealed = archive->sealed};
    DK_TRY(dk_buffer_append(&copy->files, archive->files.data, archive->files.size));
    for (size_t i = 0; i < count_of(copy); i++)
        atomic_fetch_add(&files_of(copy)[i]->users, 1);
    return DK_OK;
}

void dk_archive_free(dk_archive *archive)
{
    for (size_t i = 0; i < count_of(archive); i++)
        release(files_of(archive)[i]);
    dk_buffer_free(&archive->files);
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
