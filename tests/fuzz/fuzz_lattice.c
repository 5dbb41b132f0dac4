/* Any bytes as a lattice file. What is read is also lowered and tracked. */
#include "fuzz/input.h"

#include <driftkick/driftkick.h>

enum { MAX_WORK = 20000 }; /* integrator steps that are worth the fuzzer's time */

static bool is_quick(const dk_lattice *lattice)
{
    size_t work = 0;
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        work += 10 + (size_t)dk_lattice_element(lattice, i)->steps;
    return work < MAX_WORK;
}

static void track(const dk_lattice *lattice)
{
    const dk_bunch_def bunch = {.count = 2, .sigma = {1e-3, 1e-4, 1e-3, 1e-4, 1e-2, 1e-2}};
    const dk_run run = dk_run_default(1);
    dk_context *context = NULL;
    dk_tracker *tracker = NULL;
    dk_beam *beam = NULL;
    if (dk_context_create(&(dk_context_def){"cpu", 1}, &context) == DK_OK &&
        dk_tracker_create(context, lattice, NULL, &tracker) == DK_OK &&
        dk_beam_create_bunch(context, &bunch, &beam) == DK_OK &&
        dk_track(tracker, beam, &run) != DK_OK)
        abort();
    dk_beam_destroy(&beam);
    dk_tracker_destroy(&tracker);
    dk_context_destroy(&context);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size > 125 && bytes[125] == 2) /* MAT 7.3 is HDF5, whose parser is not ours */
        return 0;
    dk_lattice *lattice = NULL;
    if (dk_lattice_read(as_file(bytes, size), &(dk_read_def){.periods = 1}, &lattice) == DK_OK &&
        is_quick(lattice))
        track(lattice);
    dk_lattice_destroy(&lattice);
    return 0;
}
