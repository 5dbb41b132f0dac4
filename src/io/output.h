/* An output file that gets its name only when it is whole. */
#ifndef DK_IO_OUTPUT_H
#define DK_IO_OUTPUT_H

#include <driftkick/status.h>

#include <stddef.h>

typedef struct {
    char *name;      /* as the user gave it */
    char *target;    /* the same, with links followed */
    char *temporary; /* NULL for standard output, a pipe or a device, which are written directly */
    int descriptor;
} dk_output;

/* "-" is standard output. Discard it after a failure too. */
dk_status dk_output_open(dk_output *output, const char *path);
dk_status dk_output_write(dk_output *output, const void *bytes, size_t size);

/* Closing reports what a network disk could not write. Then publish. */
dk_status dk_output_close(dk_output *output);
dk_status dk_output_publish(dk_output *output);

/* Free it, and remove the file if it was not published. */
void dk_output_discard(dk_output *output);

/* The failure to write it, for a value of errno. */
dk_status dk_output_error(const dk_output *output, int number);

#endif
