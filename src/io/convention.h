/* The coordinates of other codes. */
#ifndef DK_IO_CONVENTION_H
#define DK_IO_CONVENTION_H

#include <driftkick/files.h>

enum { DK_CONVENTIONS = DK_CONVENTION_TRACKCPP + 1 };

/* The name of the column that holds a coordinate. */
const char *dk_convention_name(dk_convention convention, int coordinate);

/* The coordinate in the convention's column of this rank. */
int dk_convention_coordinate(dk_convention convention, int column);

/* Only zeta and delta differ between conventions. beta is the reference particle's. */
void dk_convention_import(dk_convention convention, double beta, double *zeta, double *delta);
void dk_convention_export(dk_convention convention, double beta, double *zeta, double *delta);

#endif
