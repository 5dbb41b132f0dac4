/* Changes one family of quadrupoles step by step, and counts the survivors of a wide bunch at each
 * setting. The tracker redoes only the stretches that hold those magnets, and on a GPU the
 * particles never leave it.
 *
 *   scan examples/ring.json */
#include <driftkick/driftkick.h>

#include <stdio.h>
#include <stdlib.h>

static void must(dk_status status)
{
    if (status == DK_OK)
        return;
    (void)fprintf(stderr, "%s\n", dk_error_message());
    exit(EXIT_FAILURE);
}

static void scale_family(dk_lattice *ring, const char *name, double factor)
{
    for (size_t i = dk_lattice_find(ring, name, 0); i < dk_lattice_count(ring);
         i = dk_lattice_find(ring, name, i + 1))
        must(dk_lattice_set_strength(ring, i, 1, factor * dk_lattice_element(ring, i)->normal[1],
                                     0));
}

int main(int argc, char **argv)
{
    dk_lattice *ring = NULL;
    dk_context *context = NULL;
    dk_tracker *tracker = NULL;
    must(dk_lattice_read(argc > 1 ? argv[1] : "examples/ring.json", NULL, &ring));
    must(dk_context_create(NULL, &context));
    must(dk_tracker_create(context, ring, NULL, &tracker));

    const dk_bunch_def bunch = {.count = 500, .sigma = {[DK_X] = 1e-2, [DK_Y] = 2e-3}};
    const dk_run run = dk_run_default(100);
    for (int step = 0; step < 5; step++) {
        dk_beam *beam = NULL;
        dk_moments moments;
        must(dk_beam_create_bunch(context, &bunch, &beam));
        must(dk_track(tracker, beam, &run));
        must(dk_beam_moments(beam, &moments));
        printf("step %d: %lld of %zu alive on %s\n", step, (long long)moments.count, bunch.count,
               dk_beam_device(beam));
        dk_beam_destroy(&beam);
        scale_family(ring, "QF1", 1.02);
    }
    dk_tracker_destroy(&tracker);
    dk_context_destroy(&context);
    dk_lattice_destroy(&ring);
    return 0;
}
