/* The options that say which optics is meant, for any command that needs some. */
#ifndef DK_CLI_OPTICS_OPTIONS_H
#define DK_CLI_OPTICS_OPTIONS_H

#include "options.h"

enum { INITIAL_KEYS = 14 };

typedef struct {
    double initial[INITIAL_KEYS];
    bool given[INITIAL_KEYS], any_given, periodic;
} optics_options;

/* --initial and --periodic. */
option_group initial_options(optics_options *into);

/* The lattice's default, changed by the options and by those of `physics` that are not 0. */
dk_optics_def choose_optics(const optics_options *options, const dk_tracker_def *physics,
                            const dk_lattice *lattice);

/* Where a line has no initial optics, this says so: in a note, or with the failure. */
int create_optics(const lattice_options *files, const optics_options *options,
                  const dk_lattice *lattice, const dk_optics_def *def, dk_optics **optics);

#endif
