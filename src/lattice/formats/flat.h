/* What trackcpp's two dialects of flat file have in common. */
#ifndef DK_LATTICE_FORMATS_FLAT_H
#define DK_LATTICE_FORMATS_FLAT_H

#include "lattice/formats/source.h"

/* An element as trackcpp holds it, in its coordinates. */
typedef struct {
    char name[256];
    dk_element element; /* its pointers are not set */
    double normal[DK_MAX_ORDER + 1], skew[DK_MAX_ORDER + 1], matrix[6][6];
    dk_frame frames[2];
    bool framed;         /* whether the frames apply */
    double limits[2][2]; /* of the chamber: [x, y][min, max]; NaN where there is none */
    int chamber_shape;   /* 0 for a rectangle, or the exponent of an oval */
} dk_flat_element;

/* trackcpp's constants and defaults: no amplitude limit, and the chamber off. */
void dk_flat_begin(dk_source *source);

void dk_flat_reset(dk_flat_element *flat, const char *name);

/* Make room for a multipole of this order. */
dk_status dk_flat_order(dk_flat_element *flat, double order, int *index);

dk_status dk_flat_append(dk_source *source, dk_flat_element *flat);

/* The next `count` words of a line as finite numbers, or infinite ones if allowed. */
dk_status dk_flat_numbers(char **cursor, const char *what, double *values, int count,
                          bool infinite);
dk_status dk_flat_whole(double value, const char *what, int *whole);

#endif
