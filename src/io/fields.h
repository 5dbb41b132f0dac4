/* The fields of a line of a table, as people and spreadsheets save them. */
#ifndef DK_IO_FIELDS_H
#define DK_IO_FIELDS_H

#include <stdbool.h>

/* The first of ';', ',', '|' and tab that the line has outside quotes; otherwise ' '. */
char dk_find_separator(const char *line);

/* Cut the next field out of the line, in place, without its quotes and the blanks around it.
 * NULL at the line's end. The separator ' ' stands for any run of blanks. */
char *dk_next_field(char **cursor, char separator);

/* The same for words between blanks, where quotes are ordinary characters. */
char *dk_next_word(char **cursor);

/* Any may be NULL. */
typedef struct {
    const char *name, *format, *value;
} dk_tfs_line;

/* Cut up a line such as "@ TURN %d 100", after its mark. */
dk_tfs_line dk_split_parameter(char *line);

/* As dk_parse_double, but also with a decimal comma or Fortran's D exponent. */
bool dk_parse_field(const char *field, double *value);

/* To a spreadsheet. */
bool dk_looks_like_formula(const char *text);

#endif
