/* The rows of a CSV or TFS file. Lines are read in order, a piece at a time, and parsed by threads.
 */
#ifndef DK_IO_ROWS_H
#define DK_IO_ROWS_H

#include "io/reader.h"

/* All zeros, but for the first two, is one that has read nothing. */
typedef struct {
    char separator; /* of the column names */
    int columns;
    size_t count;            /* of the piece's rows; 0 at the file's end */
    dk_buffer text, scratch; /* its lines, and a copy to cut up */
    struct {
        size_t at, number;
    } lines[DK_ROWS_AT_ONCE];
} dk_rows;

dk_status dk_rows_gather(dk_rows *rows, dk_input *input);

/* Takes a field for each column, which stay valid until the next piece is gathered or parsed. */
typedef dk_status (*dk_row_parser)(void *user, size_t row, char *const *fields);

/* The piece's first `count` rows, in any order. The message is that of the first that fails. */
dk_status dk_rows_parse(dk_rows *rows, size_t count, const char *path, int threads,
                        dk_row_parser parse, void *user);

void dk_rows_free(dk_rows *rows);

#endif
