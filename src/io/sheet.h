/* A table of named cells, written as TFS or CSV or kept in memory, and the text that all our tables
 * share. */
#ifndef DK_IO_SHEET_H
#define DK_IO_SHEET_H

#include "base/buffer.h"
#include "io/output.h"

#include <driftkick/reference.h>
#include <driftkick/table.h>

enum { DK_MAX_CELL_TEXT = 256, DK_QUOTED_SIZE = 2 * DK_MAX_CELL_TEXT + 4, DK_PREAMBLE_SIZE = 512 };

/* Quoted, and never a formula to a spreadsheet. TFS has no way to escape a quote. */
void dk_quote(char quoted[DK_QUOTED_SIZE], const char *text, bool tfs);

/* The parameters that every TFS file of ours begins with. */
void dk_tfs_preamble(char text[DK_PREAMBLE_SIZE], const char *type, const dk_reference *reference);

/* After a failure it takes nothing more, and dk_sheet_close reports that. */
typedef struct {
    dk_output output;
    dk_buffer names, formats, rows;
    dk_table **table; /* in place of those, in memory */
    size_t column;    /* of the next cell */
    bool tfs, has_heading;
    dk_status status;
} dk_sheet;

/* The path's ending gives the format; "-" is CSV on standard output. */
void dk_sheet_open(dk_sheet *sheet, const char *path, const char *type,
                   const dk_reference *reference);

/* Into a new table of that kind, which is NULL once a sheet that has failed is closed. */
void dk_sheet_open_table(dk_sheet *sheet, dk_table **table, const char *kind,
                         const dk_reference *reference);

/* Before any cell. CSV has no parameters. */
void dk_sheet_parameter(dk_sheet *sheet, const char *name, double value);

/* The first row's cells name the columns, in capitals for TFS. */
void dk_sheet_number(dk_sheet *sheet, const char *name, double value);
void dk_sheet_text(dk_sheet *sheet, const char *name, const char *text);
void dk_sheet_end_row(dk_sheet *sheet);

/* Publishes the file if it is whole, and frees the sheet. */
dk_status dk_sheet_close(dk_sheet *sheet);

#endif
