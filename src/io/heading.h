/* The line of a CSV or TFS file that names its columns. */
#ifndef DK_IO_HEADING_H
#define DK_IO_HEADING_H

#include <driftkick/files.h>

enum { DK_MAX_COLUMNS = 1024, DK_MAX_PREAMBLE = 10000 /* lines before the column names */ };

typedef struct {
    char *name[DK_MAX_COLUMNS];
    const char *unit[DK_MAX_COLUMNS]; /* as in "x [m]"; "" if none */
    int count, numbers;               /* of the names, and of those that are numbers */
    char separator;
    bool marked; /* as a comment, or by TFS's star */
} dk_heading;

/* Cuts the line up in place. */
void dk_heading_split(char *line, dk_heading *n);

/* The first column at or after `from` with that name in any letter case, or -1. */
int dk_heading_find(const dk_heading *n, const char *name, int from);

/* How many of a convention's coordinates it names, and the convention with the most. */
int dk_heading_matches(const dk_heading *n, dk_convention convention);
dk_convention dk_heading_convention(const dk_heading *n);

/* Metres, radians or none. */
bool dk_is_plain_unit(const char *unit);

#endif
