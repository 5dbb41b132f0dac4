/* Accelerator Toolbox lattices, whatever the file that holds them. */
#ifndef DK_LATTICE_FORMATS_AT_H
#define DK_LATTICE_FORMATS_AT_H

#include "lattice/formats/source.h"

#include <driftkick/at.h>

/* The attributes of an element, of the ring or of its particle. */
typedef struct {
    const dk_at_access *access;
    void *node;
} dk_at_record;

typedef struct {
    dk_source *source;
    bool has_parameters, in_memory;
    double cavity_energy, magnet_energy; /* the highest that those elements state [eV] */
} dk_at_reader;

dk_at_reader dk_at_begin(dk_source *source);

/* Energy, periodicity and particle, under pyAT's names or MATLAB's. */
dk_status dk_at_add_parameters(dk_at_reader *reader, dk_at_record record);

/* An element, or the RingParam. */
dk_status dk_at_add_record(dk_at_reader *reader, dk_at_record record);

void dk_at_end(dk_at_reader *reader);

/* An optional attribute of exactly `count` numbers; `values` is left as it is if that is absent. */
dk_status dk_at_numbers(dk_at_record record, const char *name, double *values, int count);
dk_status dk_at_integer(dk_at_record record, const char *name, int *value);
bool dk_at_has(dk_at_record record, const char *name);

/* Make the element that a record with this PassMethod stands for. It replaces the one at `index`,
 * or is appended if that is the lattice's end. */
dk_status dk_at_put_element(dk_at_reader *reader, dk_at_record record, size_t index);

#endif
