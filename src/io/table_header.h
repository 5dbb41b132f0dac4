/* The head of a CSV or TFS file of particles. */
#ifndef DK_IO_TABLE_HEADER_H
#define DK_IO_TABLE_HEADER_H

#include "io/heading.h"
#include "io/reader.h"

typedef struct {
    char separator;
    int count;                 /* of the columns, up to the last that has a name */
    int state;                 /* the column of Xsuite's state, or -1 */
    int array[DK_MAX_COLUMNS]; /* what each holds, as in io/particles.h; -1 if not used */
} dk_table_header;

/* Read up to and including the column names, and set what the reader says of the file. */
dk_status dk_table_read_header(dk_reader *reader, dk_table_header *header);

#endif
