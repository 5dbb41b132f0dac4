#include "io/output.h"

#include "base/error.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_TRIES = 1000 };

dk_status dk_output_error(const dk_output *output, int number)
{
    const bool full = number == ENOSPC || number == EDQUOT;
    return DK_FAIL(DK_IO_ERROR, "%s: cannot write it: %s%s", output->name, strerror(number),
                   full ? "; the disk is full, so free some space or write elsewhere" : "");
}

/* Beside the target, so that renaming it is atomic. */
static dk_status open_temporary(dk_output *output)
{
    const char *slash = strrchr(output->target, '/');
    const int folder = slash ? (int)(slash + 1 - output->target) : 0;
    int number = EEXIST;
    for (int attempt = 0; attempt < NAME_TRIES && number == EEXIST; attempt++) {
        char *path = NULL;
        if (asprintf(&path, "%.*s%.200s.%d-%d.part", folder, output->target,
                     output->target + folder, getpid(), attempt) < 0)
            return DK_OUT_OF_MEMORY();
        output->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->descriptor >= 0) {
            output->temporary = path;
            return DK_OK;
        }
        number = errno;
        free(path);
    }
    return dk_output_error(output, number);
}

/* The open descriptor that a name stands for, or -1. Its file may hold more than our output. */
static int descriptor_named(const char *path)
{
    int64_t number = -1;
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    const bool numbered = strncmp(path, "/dev/fd/", 8) == 0 && dk_parse_integer(path + 8, &number);
    return numbered && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

dk_status dk_output_open(dk_output *output, const char *path)
{
    const bool standard = strcmp(path, "-") == 0;
    *output = (dk_output){.name = strdup(standard ? "standard output" : path), .descriptor = -1};
    output->target = realpath(path, NULL);
    if (!output->target)
        output->target = strdup(path);
    if (!output->name || !output->target)
        return DK_OUT_OF_MEMORY();
    struct stat old;
    const int inherited = descriptor_named(path);
    const bool exists = inherited < 0 && stat(path, &old) == 0;
    if (inherited >= 0 || (exists && !S_ISREG(old.st_mode))) {
        output->descriptor = inherited >= 0 ? fcntl(inherited, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_WRONLY | O_CLOEXEC);
        return output->descriptor >= 0 ? DK_OK : dk_output_error(output, errno);
    }
    if (exists && access(path, W_OK) != 0)
        return dk_output_error(output, errno);
    DK_TRY(open_temporary(output));
    if (exists)
        (void)fchmod(output->descriptor, old.st_mode & 0777);
    return DK_OK;
}

dk_status dk_output_write(dk_output *output, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(output->descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return dk_output_error(output, errno);
        done += written > 0 ? (size_t)written : 0;
    }
    return DK_OK;
}

dk_status dk_output_close(dk_output *output)
{
    /* Lest a crash leave neither the old file nor the new. */
    if (output->temporary && access(output->target, F_OK) == 0 && fsync(output->descriptor) != 0)
        return dk_output_error(output, errno);
    const int result = close(output->descriptor);
    output->descriptor = -1;
    return result == 0 ? DK_OK : dk_output_error(output, errno);
}

dk_status dk_output_publish(dk_output *output)
{
    if (output->temporary && rename(output->temporary, output->target) != 0)
        return dk_output_error(output, errno);
    free(output->temporary);
    output->temporary = NULL;
    return DK_OK;
}

void dk_output_discard(dk_output *output)
{
    if (output->descriptor >= 0)
        (void)close(output->descriptor);
    if (output->temporary)
        (void)unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    free(output->name);
    *output = (dk_output){.descriptor = -1};
}
