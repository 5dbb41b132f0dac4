/* The shape of a --bunch: as its options give it, or matched to the optics. */
#ifndef DK_CLI_TRACK_BUNCH_H
#define DK_CLI_TRACK_BUNCH_H

#include "optics_options.h"

enum { BUNCH_SIZES = 6 };

typedef struct {
    dk_bunch_def def;
    bool shaped, sized, matched; /* whether any of its options was given; --sigma; one to match */
    double sizes[BUNCH_SIZES];   /* the emittances x, y, nx and ny, energy spread and length */
    bool given[BUNCH_SIZES];
    optics_options optics;
} bunch_options;

option_group bunch_group(bunch_options *into);

/* Complete bunch->def, for a run from element `start` with these physics. */
int shape_bunch(const lattice_options *files, bunch_options *bunch, const dk_lattice *lattice,
                const dk_tracker_def *physics, size_t start);

#endif
