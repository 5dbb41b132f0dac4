/* A writer's insides, shared by its formats. */
#ifndef DK_IO_WRITER_H
#define DK_IO_WRITER_H

#include "io/output.h"
#include "io/reader.h"

/* The numbers of a row of moments: 6 means, 6 rms sizes, and 15 covariances. */
enum { DK_STATISTICS = 27, DK_STATISTIC_NAME = 24 };

void dk_statistic_name(int index, char name[DK_STATISTIC_NAME]);
double dk_statistic(const dk_moments *moments, int index);

typedef struct {
    dk_status (*open)(dk_writer *writer);
    dk_status (*add_particles)(dk_writer *writer, const dk_place *place, const dk_particles *rows);
    dk_status (*add_moments)(dk_writer *writer, const dk_place *place, const dk_moments *moments);
    dk_status (*finish)(dk_writer *writer);
    void (*close)(void *state);
} dk_writer_format;

extern const dk_writer_format dk_csv_format, dk_tfs_format, dk_openpmd_format;

struct dk_writer {
    dk_writer_def def;
    dk_output output;
    const dk_writer_format *format;
    void *state;      /* the format's */
    dk_origin origin; /* the latest place */
    bool ended;       /* by a failure or a commit */
};

#endif
