/* Particle files, read and written a piece at a time. docs/particle-files.md has the formats.
 * In memory, coordinates are always those of dk_coordinate. */
#ifndef DRIFTKICK_FILES_H
#define DRIFTKICK_FILES_H

#include <driftkick/particles.h>

typedef enum {
    DK_CONVENTION_DRIFTKICK, /* x px y py zeta delta, as in Xsuite */
    DK_CONVENTION_MADX,      /* x px y py t pt */
    DK_CONVENTION_AT,        /* x px y py dp ct */
    DK_CONVENTION_TRACKCPP   /* rx px ry py de dl */
} dk_convention;

typedef struct dk_reader dk_reader;

typedef struct {
    dk_reference reference; /* for MAD-X's coordinates */
    int threads;            /* that parse text; 0 for one a core */
} dk_reader_def;

/* Open a CSV or TFS file, gzipped or not, or a beam in HDF5 as dk_writer stores it.
 * On DK_OK the caller owns *out and frees it with dk_reader_destroy; otherwise it is NULL. */
DK_API dk_status dk_reader_open(const char *path, const dk_reader_def *def, dk_reader **out);
DK_API void dk_reader_destroy(dk_reader **reader);

DK_API dk_convention dk_reader_convention(const dk_reader *reader);

/* The names of the columns that are not used, between commas; "" if all are. */
DK_API const char *dk_reader_ignored(const dk_reader *reader);

/* Point *out at the next rows, which stay valid until the next call; out->count is 0 at the end.
 * id, and the arrays of a loss, are NULL if the file lacks them. A file with no row is an error. */
DK_API dk_status dk_reader_next(dk_reader *reader, dk_particles *out);

/* What a file says of its particles; zeros where it does not. */
typedef struct {
    int32_t turn;   /* how many they have made */
    size_t element; /* at whose entrance they are; 0 also after the lattice's end */
    double s;       /* of that place [m] */
    double energy;  /* of their reference particle [eV] */
} dk_origin;

DK_API dk_origin dk_reader_origin(const dk_reader *reader);

typedef enum {
    DK_CONTENT_BEAM,        /* every particle once, with its loss */
    DK_CONTENT_COORDINATES, /* the live particles at each place */
    DK_CONTENT_MOMENTS      /* one row a place */
} dk_content;

typedef struct {
    dk_content content;
    dk_convention convention; /* of particles in text */
    dk_reference reference;
    double turn_length; /* [m], which gives a place its time */
    int threads;        /* that format text; 0 for one a core */
} dk_writer_def;

typedef struct dk_writer dk_writer;

/* Start a .csv, .tfs or .h5 (openPMD) file, or CSV on standard output for "-". Nothing is at `path`
 * until dk_writer_commit. Ownership is as for dk_reader_open. */
DK_API dk_status dk_writer_open(const char *path, const dk_writer_def *def, dk_writer **out);

/* Add particles seen at a place. id is required, and for DK_CONTENT_BEAM the losses too.
 * Turns never go back; within one, the pieces of different places may alternate. */
DK_API dk_status dk_writer_add_particles(dk_writer *writer, const dk_place *place,
                                         const dk_particles *particles);
DK_API dk_status dk_writer_add_moments(dk_writer *writer, const dk_place *place,
                                       const dk_moments *moments);

/* Finish `count` files, and only if all are whole give each its name. NULL entries are skipped. */
DK_API dk_status dk_writer_commit(dk_writer *const *writers, size_t count);

/* Also removes a file that was not committed. */
DK_API void dk_writer_destroy(dk_writer **writer);

#endif
