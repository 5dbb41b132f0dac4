/* A lattice file on its way to a lattice. Each format's messages name the file. */
#ifndef DK_LATTICE_FORMATS_SOURCE_H
#define DK_LATTICE_FORMATS_SOURCE_H

#include "io/input.h"
#include "lattice/lattice.h"

enum { DK_MAX_LATTICE_BYTES = 512 << 20 }; /* unpacked, of a format that is read whole */

typedef struct {
    dk_input input;
    dk_read_def options;
    dk_lattice *lattice;
    dk_lattice_def def;     /* for the format to change */
    int periodicity;        /* as the file states it; 0 if it does not */
    double harmonic_number; /* of a format that has no end mark, if the file states one */
} dk_source;

dk_status dk_read_at_mat(dk_source *source);
dk_status dk_read_at_json(dk_source *source);
dk_status dk_read_trackcpp(dk_source *source);
dk_status dk_read_tracy(dk_source *source);

/* The whole file, which stays valid until the input is closed. */
dk_status dk_source_bytes(dk_source *source, const char **bytes, size_t *size);

/* The failure, with the file and the line last read before its message. */
dk_status dk_source_failed(const dk_source *source, dk_status status);

/* Rewrite a vector, and a matrix stored by rows, from AT's and trackcpp's coordinates (x, px, y,
 * py, delta, lateness) to ours. */
void dk_vector_from_at(double vector[6]);
void dk_matrix_from_at(double matrix[6][6]);

#endif
