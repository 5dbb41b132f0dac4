/* The layout of particles in an openPMD 1.1 file: an iteration a turn, with one species. */
#ifndef DK_IO_OPENPMD_H
#define DK_IO_OPENPMD_H

#include "io/hdf5_file.h"
#include "io/writer.h"

/* A species has the arrays of io/particles.h, and these. */
enum { DK_PZ = DK_ARRAYS, DK_ELEMENT, DK_PLACE_S, DK_COMPONENTS };

/* Below the species' group. */
const char *dk_openpmd_path(int component);
hid_t dk_openpmd_type(int component);
bool dk_openpmd_has(dk_content content, int component);

/* Moments are a table beside the iterations: the statistics, then these. */
enum {
    DK_MOMENT_TURN = DK_STATISTICS,
    DK_MOMENT_ELEMENT,
    DK_MOMENT_S,
    DK_MOMENT_ALIVE,
    DK_MOMENT_COLUMNS
};

void dk_openpmd_moment_name(int column, char name[DK_STATISTIC_NAME]);
bool dk_openpmd_moment_is_real(int column);

/* The value of the attribute driftkickContent. */
const char *dk_openpmd_content(dk_content content);

/* Open a file of ours to read it. The caller closes it, also after a failure. */
dk_status dk_openpmd_open(dk_hdf5 *h, const char *path);

void dk_openpmd_describe_file(dk_hdf5 *h, const dk_writer_def *def);

/* The iteration of a place's turn, with columns as dk_hdf5_column makes them. */
hid_t dk_openpmd_start_species(dk_hdf5 *h, const dk_writer_def *def, const dk_place *place,
                               hsize_t count, hsize_t chunk, hid_t columns[DK_COMPONENTS]);

/* Add the records that are the same for all `count` particles. They are links to those of `twin`,
 * an earlier species with as many, unless that is 0. */
void dk_openpmd_end_species(dk_hdf5 *h, const dk_writer_def *def, hid_t species, double s,
                            uint64_t count, hid_t twin);

#endif
