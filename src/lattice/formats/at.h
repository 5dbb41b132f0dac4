/* Accelerator Toolbox lattices, whatever the file that holds them. */
#ifndef DK_LATTICE_FORMATS_AT_H
#define DK_LATTICE_FORMATS_AT_H

#include "lattice/formats/source.h"

enum { DK_AT_TEXT = 256, DK_AT_ABSENT = -1, DK_AT_NOT_NUMBERS = -2 };

/* The attributes of an element, of the ring or of its particle, by name. */
typedef struct dk_at_record dk_at_record;

typedef struct {
    /* Store up to `room` numbers, a matrix by columns, and return how many the attribute has. */
    int (*numbers)(void *node, const char *name, double *values, int room);

    /* "" if it is absent or is not text. */
    void (*text)(void *node, const char *name, char text[DK_AT_TEXT]);

    /* NULL if it is absent or is not a record. */
    void *(*child)(void *node, const char *name);
} dk_at_access;

struct dk_at_record {
    const dk_at_access *access;
    void *node;
};

typedef struct {
    dk_source *source;
    bool has_parameters;
    double cavity_energy, magnet_energy; /* the highest that those elements state [eV] */
    unsigned noted;                      /* a bit for each kind of note that has been made */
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

/* Make the element that a record with this PassMethod stands for, and append it. */
dk_status dk_at_append_element(dk_at_reader *reader, dk_at_record record, const char *name,
                               const char *class_name);

#endif
