/* An input file or pipe, gzipped or not, read by lines or whole. Messages name the file. */
#ifndef DK_IO_INPUT_H
#define DK_IO_INPUT_H

#include "io/archive.h"

enum { DK_MAX_LINE = 1 << 20 }; /* bytes */

typedef struct {
    const char *path; /* borrowed */
    size_t line;      /* the number of the line last returned, from 1 */
    struct gzFile_s *file;
    dk_buffer bytes; /* read so far; those before `next` are used up */
    size_t next;
    dk_kept_file *kept; /* takes a copy of the file; or stands for it, from byte `taken` on */
    size_t taken;
} dk_input;

/* Close it after a failure too. A UTF-8 byte order mark is dropped. */
dk_status dk_input_open(dk_input *input, const char *path);
void dk_input_close(dk_input *input);

/* Spare the archive in use the rest of this file. */
void dk_input_keep_no_more(dk_input *input);

/* The unread bytes, at least `size` of them unless the file ends first, without using them up.
 * A zero byte follows them. They stay valid until the next call. */
dk_status dk_input_peek(dk_input *input, size_t size, const char **bytes, size_t *count);

/* The next line without its LF, CRLF or CR, which the caller may change; NULL at the end.
 * It stays valid until the next call. A zero byte, as in UTF-16 or binary files, is an error. */
dk_status dk_input_line(dk_input *input, char **line);

#endif
