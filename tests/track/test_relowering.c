/* A tracker that follows edits, or reuses the work on equal elements, has the bits of one that does
 * neither. */
#include "support/rig.h"
#include "track/lower/runs.h"

#include <math.h>

static uint32_t checksum_with(dk_tracker *tracker)
{
    dk_beam *beam =
        bunch_of(device(), (dk_bunch_def){.count = 8, .sigma = {1e-4, 0, 1e-4, 0, 1e-3, 1e-3}});
    const dk_run run = dk_run_default(2);
    assert_ok(dk_track(tracker, beam, &run));
    const uint32_t checksum = checksum_of(beam);
    dk_beam_destroy(&beam);
    return checksum;
}

static size_t random_magnet(const dk_lattice *lattice)
{
    const double half = (double)dk_lattice_count(lattice) / 2;
    size_t i = (size_t)(half + random_within(half));
    while (dk_lattice_element(lattice, i % dk_lattice_count(lattice))->kind != DK_MAGNET)
        i++;
    return i % dk_lattice_count(lattice);
}

/* Each magnet's integrator is left open, and then stated again. */
static void test_edits_that_open_and_close_integrators(void **state)
{
    (void)state;
    const dk_tracker_def defs[] = {{0}, {.tolerance = DK_CONVERGED}, {.method = DK_MAP2}};
    for (size_t d = 0; d < DK_COUNT_OF(defs); d++) {
        dk_lattice *lattice = small_ring();
        dk_tracker *tracker = NULL, *fresh = NULL;
        assert_ok(dk_tracker_create(device(), lattice, &defs[d], &tracker));
        for (size_t edit = 0, i = 0; edit < 9; edit++) {
            i = edit % 3 == 2 ? i : random_magnet(lattice);
            dk_element e = *dk_lattice_element(lattice, i);
            e.model = DK_MAGNET_EXACT;
            e.steps = edit % 3 == 1 ? 0 : 3 + (int)edit;
            assert_ok(dk_lattice_replace(lattice, i, &e));
            assert_ok(dk_tracker_create(device(), lattice, &defs[d], &fresh));
            assert_int_equal(checksum_with(tracker), checksum_with(fresh));
            dk_tracker_destroy(&fresh);
        }
        dk_tracker_destroy(&tracker);
        dk_lattice_destroy(&lattice);
    }
}

static void test_an_edit_that_is_refused_and_undone(void **state)
{
    (void)state;
    const dk_element good = magnet(0.5, 1, 1);
    dk_element bad = good;
    bad.model = DK_MAGNET_LINEAR;
    dk_lattice *lattice = lattice_of(electrons(), (dk_element[]){good, good}, 2);
    dk_tracker *tracker = NULL;
    dk_beam *beam = bunch_of(device(), (dk_bunch_def){.count = 1});
    const dk_run run = dk_run_default(1);
    assert_ok(
        dk_tracker_create(device(), lattice, &(dk_tracker_def){.radiation = DK_ON}, &tracker));
    const uint32_t before = checksum_with(tracker);
    assert_ok(dk_lattice_replace(lattice, 1, &bad));
    for (int attempt = 0; attempt < 2; attempt++)
        assert_fails(dk_track(tracker, beam, &run), DK_BAD_INPUT, "element 1");
    assert_ok(dk_lattice_replace(lattice, 1, &good));
    assert_int_equal(checksum_with(tracker), before);
    dk_beam_destroy(&beam);
    dk_tracker_destroy(&tracker);
    dk_lattice_destroy(&lattice);
}

/* One tracker takes runs that differ in their monitors, their ends or the lattice alone. */
static void test_routes_that_nearly_repeat(void **state)
{
    (void)state;
    dk_lattice *lattice = small_ring();
    dk_tracker *tracker = NULL;
    assert_ok(dk_tracker_create(device(), lattice, NULL, &tracker));
    size_t monitor = 9, start = 0, end = 30;
    for (int trial = 0; trial < 12; trial++) {
        monitor += trial % 5 == 1, start += trial % 5 == 2, end += trial % 5 == 3;
        if (trial % 5 == 4)
            assert_ok(dk_lattice_replace(lattice, 1, &(dk_element[]){magnet(0.2, trial, 1)}[0]));
        dk_moments moments[2];
        uint32_t checksums[2];
        for (int fresh = 0; fresh < 2; fresh++) {
            dk_beam *beam = bunch_of(device(), (dk_bunch_def){.count = 2, .sigma = {1e-4, 1e-4}});
            dk_run run = dk_run_default(1);
            run.start = start, run.end = end, run.monitors = &monitor, run.monitor_count = 1;
            run.arrays = (dk_record_arrays){.turn_count = 1, .moments = &moments[fresh]};
            if (fresh)
                track(device(), lattice, NULL, beam, run);
            else
                assert_ok(dk_track(tracker, beam, &run));
            checksums[fresh] = checksum_of(beam);
            dk_beam_destroy(&beam);
        }
        assert_int_equal(checksums[0], checksums[1]);
        assert_int_equal(moments[0].count, 2);
        assert_memory_equal(&moments[0], &moments[1], sizeof *moments);
    }
    dk_tracker_destroy(&tracker);
    dk_lattice_destroy(&lattice);
}

/* From few enough parts that runs recur, and enough that the known ones overflow. */
static void test_known_runs_are_those_worked_out(void **state)
{
    (void)state;
    dk_known_runs known = {0};
    for (int trial = 0; trial < 1500; trial++) {
        const dk_linear_run *run = NULL;
        dk_series_map expected = dk_series_identity(false);
        for (int length = 0; length < 4; length++) {
            const double drift = round(random_within(1.5)) / 4;
            const struct {
                dk_op header;
                dk_edge_op edge;
            } op = {{.code = DK_OP_EDGE, .size = sizeof op / sizeof(dk_op)},
                    {.x_focus = {round(random_within(2.5)) / 8}}};
            run = dk_extend_run(&known, run, drift, &op.header);
            assert_non_null(run);
            dk_series_drift(&expected, drift);
            dk_series_apply(&expected, &op.header);
            assert_memory_equal(run->map.plane[0].row, expected.plane[0].row,
                                sizeof expected.plane[0].row);
        }
    }
    assert_int_equal(known.extensions.size, known.extensions.capacity);
    dk_known_runs_free(&known);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_edits_that_open_and_close_integrators),
                                       cmocka_unit_test(test_an_edit_that_is_refused_and_undone),
                                       cmocka_unit_test(test_routes_that_nearly_repeat),
                                       cmocka_unit_test(test_known_runs_are_those_worked_out)};
    return run_on_every_device(tests, DK_COUNT_OF(tests));
}
