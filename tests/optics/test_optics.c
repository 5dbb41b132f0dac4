/* The optics of lattices that theory solves, and what must hold for any. */
#include "base/constants.h"
#include "support/rig.h"

static dk_optics *optics_of(const dk_lattice *lattice, const dk_optics_def *def)
{
    dk_optics *optics = NULL;
    assert_ok(dk_optics_create(lattice, def, &optics));
    return optics;
}

static dk_optics_summary summary_of(const dk_lattice *lattice, const dk_optics_def *def)
{
    dk_optics *optics = optics_of(lattice, def);
    const dk_optics_summary summary = dk_optics_get_summary(optics);
    dk_optics_destroy(&optics);
    return summary;
}

static dk_twiss twiss_at(const dk_lattice *lattice, const dk_optics_def *def, size_t element)
{
    dk_optics *optics = optics_of(lattice, def);
    dk_twiss twiss;
    assert_ok(dk_optics_get_twiss(optics, element, &twiss));
    dk_optics_destroy(&optics);
    return twiss;
}

static dk_optics_def open_line(double beta)
{
    return (dk_optics_def){.physics.tolerance = DK_CONVERGED, .initial.beta = {beta, beta}};
}

/* Thin lenses 5 m apart, from the middle of a focusing one. */
static dk_lattice *fodo(double phase, int cells)
{
    const double strength = 2 * sin(phase / 2) / 5;
    dk_element cell[] = {magnet(0, 1, strength / 2), dk_element_default(DK_DRIFT, "d", 5),
                         magnet(0, 1, -strength), dk_element_default(DK_DRIFT, "d", 5),
                         magnet(0, 1, strength / 2)};
    cell[0].kind = cell[2].kind = cell[4].kind = DK_THIN_MAGNET;
    cell[0].name = cell[4].name = "qf";
    cell[2].name = "qd";
    dk_lattice *lattice = lattice_of(protons(), NULL, 0);
    for (size_t i = 0; i < (size_t)cells * DK_COUNT_OF(cell); i++)
        assert_ok(dk_lattice_append(lattice, &cell[i % DK_COUNT_OF(cell)]));
    return lattice;
}

/* Its tunes are equal, so that the eigenvalues alone cannot tell the modes apart. */
static void test_fodo_cells(void **state)
{
    (void)state;
    for (int trial = 0; trial < 10; trial++) {
        const double phase = 1.5 + random_within(1.3);
        dk_lattice *lattice = fodo(phase, 7);
        const dk_optics_summary s = summary_of(lattice, NULL);
        const dk_twiss t = twiss_at(lattice, NULL, 0);
        for (int plane = 0; plane < 2; plane++) {
            assert_near(s.tune[plane], 7 * phase / (2 * DK_PI), 1e-12);
            assert_near(s.chromaticity[plane], -7 * tan(phase / 2) / DK_PI, 1e-6);
            assert_near(t.beta[plane], 10 * (1 + (plane ? -1 : 1) * sin(phase / 2)) / sin(phase),
                        1e-9);
        }
        assert_near(s.momentum_compaction, 0, 1e-15);
        assert_near(s.slip_factor, -pow(protons().reference.mass / protons().reference.energy, 2),
                    1e-14);
        dk_lattice_destroy(&lattice);
    }
}

/* One magnet, which takes most of a betatron period. Its field index is n. */
static void test_a_weak_focusing_ring(void **state)
{
    (void)state;
    const double radius = 8, n = 0.3, normal[] = {0, -n / (radius * radius)};
    dk_element ring = dk_element_sector_bend("ring", 2 * DK_PI * radius, 2 * DK_PI);
    ring.order = 1;
    ring.normal = normal;
    ring.model = DK_MAGNET_EXACT;
    ring.steps = 0;
    dk_lattice *lattice = lattice_of(electrons(), &ring, 1);
    dk_optics *optics = optics_of(lattice, NULL);
    const dk_optics_summary s = dk_optics_get_summary(optics);
    dk_equilibrium e;
    assert_ok(dk_optics_get_equilibrium(optics, &e));
    assert_near(s.tune[0], sqrt(1 - n), 1e-12);
    assert_near(s.tune[1], sqrt(n), 1e-12);
    assert_near(s.momentum_compaction, 1 / (1 - n), 1e-10);
    assert_near(e.partition[0], n / (1 - n), 1e-9);
    assert_near(e.energy_loss, 88.46e3 * 81 / radius, 100);
    const double gamma = 3e9 / DK_ELECTRON_MASS, quantum = 3.8319e-13 * gamma * gamma;
    assert_near(e.emittance[0] / (quantum / (n * sqrt(1 - n))), 1, 1e-4);
    assert_near(e.energy_spread / sqrt(quantum * (1 - n) / ((3 - 4 * n) * radius)), 1, 1e-4);
    assert_true(isnan(e.bunch_length));
    dk_optics_destroy(&optics);
    dk_lattice_destroy(&lattice);
}

static void test_phases_of_many_turns_and_backwards(void **state)
{
    (void)state;
    dk_element line[] = {magnet(10, 1, 4), dk_element_default(DK_DRIFT, "back", -0.5)};
    line[0].model = DK_MAGNET_LINEAR;
    dk_lattice *lattice = lattice_of(electrons(), line, 2);
    const dk_optics_def def = open_line(0.5);
    assert_near(twiss_at(lattice, &def, 1).phase[0], 20 / (2 * DK_PI), 1e-12);
    assert_near(twiss_at(lattice, &def, 2).phase[0], 20 / (2 * DK_PI) - 0.125, 1e-12);
    dk_lattice_destroy(&lattice);
}

/* Edwards and Teng's form has no R for this, so the modes are shown in each other's planes. */
static void test_planes_that_change_places(void **state)
{
    (void)state;
    const dk_patch roll = dk_patch_of(0, 0, 0, 0, 0, DK_PI / 2);
    dk_element line[] = {dk_element_default(DK_PATCH, "roll", 0),
                         dk_element_default(DK_DRIFT, "d", 2)};
    line[0].patch = &roll;
    dk_lattice *lattice = lattice_of(electrons(), line, 2);
    dk_optics_def def = open_line(2);
    def.initial.beta[1] = 4;
    const dk_twiss rolled = twiss_at(lattice, &def, 1), t = twiss_at(lattice, &def, 2);
    assert_near(t.beta[0], 4, 1e-12);
    assert_near(t.ripken_beta[0][1], 5, 1e-12);
    assert_near(t.phase[0] - rolled.phase[0], 0.125, 1e-12);
    assert_near(rolled.phase[0], 0, 1e-12);
    assert_near(rolled.phase[1], 0, 1e-12);
    dk_lattice_destroy(&lattice);
}

/* The slopes shrink as the momentum grows, and so does delta. */
static void test_acceleration(void **state)
{
    (void)state;
    dk_element step = dk_element_default(DK_CAVITY, "gap", 0);
    step.cavity = (dk_cavity){3e9, 1e6, .phase_lag = DK_PI / 2, .on = true};
    step.energy_change = 3e9;
    dk_lattice *lattice = lattice_of(electrons(), &step, 1);
    dk_optics_def def = open_line(4);
    def.initial.dispersion[DK_X] = 0.1;
    const dk_twiss t = twiss_at(lattice, &def, 1);
    assert_near(t.energy, 6e9, 0);
    assert_near(t.beta[0], 8, 1e-6);
    assert_near(t.dispersion[DK_X], 0.2, 1e-6);
    assert_fails(dk_optics_create(lattice, NULL, &(dk_optics *){NULL}), DK_BAD_INPUT,
                 "energy changes");
    dk_lattice_destroy(&lattice);
}

static dk_lattice *ring_with_errors(double size)
{
    dk_lattice *lattice = small_ring();
    for (size_t i = 0; i < dk_lattice_count(lattice); i++) {
        dk_element e = *dk_lattice_element(lattice, i);
        dk_frame entrance, exit;
        dk_frames_misalign(random_within(size), random_within(size), random_within(10 * size),
                           &entrance, &exit);
        e.entrance = &entrance;
        e.exit = &exit;
        assert_ok(dk_lattice_replace(lattice, i, &e));
    }
    return lattice;
}

static void test_tracking_closes_the_orbit(void **state)
{
    (void)state;
    for (int trial = 0; trial < 8; trial++) {
        dk_lattice *lattice = ring_with_errors(2e-4);
        const dk_switch bunched = trial % 2 ? DK_ON : DK_OFF;
        const dk_optics_def def = {
            .physics = {.rf = bunched, .apertures = DK_OFF, .radiation = bunched}};
        const dk_twiss t = twiss_at(lattice, &def, 0);
        particle start = {{0}, -1, -1, DK_ALIVE};
        memcpy(start.z, t.orbit, sizeof start.z);
        particle end = pass_lattice(lattice, &def.physics, start);
        end.z[DK_ZETA] = start.z[DK_ZETA]; /* it slips in 4D, and with the RF's mismatch */
        assert_true(fabs(t.orbit[DK_Y]) > 1e-7);
        assert_orbit(end, start, 1e-13);
        dk_lattice_destroy(&lattice);
    }
}

static dk_lattice *copy_of(const dk_lattice *lattice)
{
    dk_lattice *copy = lattice_of(dk_lattice_get_def(lattice), NULL, 0);
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        assert_ok(dk_lattice_append(copy, dk_lattice_element(lattice, i)));
    return copy;
}

static void assert_same_optics(const dk_lattice *a, const dk_lattice *b)
{
    const dk_twiss first = twiss_at(a, NULL, 9), second = twiss_at(b, NULL, 9);
    const dk_optics_summary one = summary_of(a, NULL), two = summary_of(b, NULL);
    assert_memory_equal(&first, &second, sizeof first);
    assert_memory_equal(one.chromaticity, two.chromaticity, sizeof one.chromaticity);
    assert_memory_equal(one.matrix, two.matrix, sizeof one.matrix);
}

static void test_an_edited_lattice_gives_the_bits_of_a_fresh_one(void **state)
{
    (void)state;
    dk_lattice *lattice = ring_with_errors(1e-4);
    double tune = summary_of(lattice, NULL).tune[0];
    for (size_t i = 0; i < 30; i++) {
        const dk_element *e = dk_lattice_element(lattice, i);
        if (e->kind != DK_MAGNET || e->order < 1)
            continue;
        assert_ok(dk_lattice_set_strength(lattice, i, 1, e->normal[1] + 1e-3, 1e-4));
        dk_lattice *fresh = copy_of(lattice);
        assert_same_optics(lattice, fresh);
        assert_true(summary_of(lattice, NULL).tune[0] != tune);
        tune = summary_of(lattice, NULL).tune[0];
        dk_lattice_destroy(&fresh);
    }
    dk_lattice_destroy(&lattice);
}

static void test_the_tunes_alone(void **state)
{
    (void)state;
    dk_optics_def defs[] = {{.physics = {.rf = DK_OFF, .radiation = DK_OFF}},
                            {.physics = {.rf = DK_ON, .radiation = DK_ON}},
                            {.physics.rf = DK_OFF, .initial.orbit[DK_DELTA] = 3e-3},
                            open_line(3)};
    for (size_t i = 0; i < 2 * DK_COUNT_OF(defs); i++) {
        dk_lattice *lattice = i % 2 ? ring_with_errors(1e-4) : small_ring();
        const dk_optics_summary s = summary_of(lattice, &defs[i / 2]);
        double tune[3];
        assert_ok(dk_tunes(lattice, &defs[i / 2], tune));
        assert_memory_equal(tune, s.tune, sizeof tune);
        assert_true(tune[0] > 1 && (tune[2] > 0) == (i / 2 == 1));
        dk_lattice_destroy(&lattice);
    }
    dk_lattice *lattice = fodo(1, 100);
    double tune[3];
    assert_ok(dk_tunes(lattice, NULL, tune));
    assert_near(tune[1], 100 / (2 * DK_PI), 1e-12);
    assert_ok(dk_lattice_set_strength(lattice, 2, 1, 50, 0));
    assert_fails(dk_tunes(lattice, NULL, tune), DK_BAD_INPUT, "unstable");
    dk_lattice_destroy(&lattice);
}

static void test_the_twiss_functions_all_at_once(void **state)
{
    (void)state;
    enum { CELLS = 30, COUNT = 5 * CELLS };
    static dk_twiss all[COUNT + 1];
    dk_lattice *lattice = fodo(1, CELLS);
    dk_optics *optics = optics_of(lattice, NULL);
    dk_optics_get_all_twiss(optics, all);
    for (size_t cell = 0; cell <= CELLS; cell++) {
        assert_near(all[5 * cell].s, 10 * (double)cell, 0);
        assert_near(all[5 * cell].phase[0], (double)cell / (2 * DK_PI), 1e-12);
        assert_near(all[5 * cell].beta[0], 10 * (1 + sin(0.5)) / sin(1), 1e-9);
    }
    dk_optics_destroy(&optics);
    dk_lattice_destroy(&lattice);
}

/* Each acts in a line as it does by itself. They differ in one field each, so are not twins. */
static void test_elements_that_are_nearly_alike(void **state)
{
    (void)state;
    const double skew[] = {0, 0.1};
    dk_element line[6];
    for (size_t i = 0; i < DK_COUNT_OF(line); i++) {
        line[i] = magnet(0.5, 1, 0.7);
        line[i].angle = line[i].faces[0].angle = line[i].gap = 0.1;
    }
    line[1].skew = skew;
    line[2].faces[0].edge = DK_EDGE_WEDGE;
    line[3].faces[0].fringe_integral = 0.5;
    line[4].model = DK_MAGNET_LINEAR;
    const dk_optics_def def = open_line(1);
    dk_lattice *whole = lattice_of(electrons(), line, DK_COUNT_OF(line));
    dk_optics *optics = optics_of(whole, &def);
    for (size_t i = 0; i < DK_COUNT_OF(line); i++) {
        dk_twiss before, after;
        assert_ok(dk_optics_get_twiss(optics, i, &before));
        assert_ok(dk_optics_get_twiss(optics, i + 1, &after));
        dk_lattice *alone = lattice_of(electrons(), &line[i], 1);
        const dk_optics_summary s = summary_of(alone, &def);
        for (int k = 0; k < DK_COORDINATES * DK_COORDINATES; k++) {
            double expected = 0;
            for (int c = 0; c < DK_COORDINATES; c++)
                expected += s.matrix[k / DK_COORDINATES][c] * before.modes[c][k % DK_COORDINATES];
            assert_near(after.modes[k / DK_COORDINATES][k % DK_COORDINATES], expected, 1e-10);
        }
        dk_lattice_destroy(&alone);
    }
    dk_optics_destroy(&optics);
    dk_lattice_destroy(&whole);
}

static void test_a_fit_and_one_that_fails(void **state)
{
    (void)state;
    dk_lattice *lattice = fodo(1, 5);
    dk_lattice *before = copy_of(lattice);
    dk_knob knobs[] = {{.name = "qf"}, {.name = "qd"}};
    const dk_goals goals = {{1.2, 1.2}, {NAN, NAN}}, apart = {{1.2, 0.6}, {NAN, NAN}};
    assert_fails(dk_fit(lattice, NULL, &apart, knobs, 1), DK_BAD_INPUT, "no further");
    assert_same_optics(lattice, before);
    assert_ok(dk_fit(lattice, NULL, &goals, knobs, 2));
    assert_int_equal(knobs[0].magnets, 10);
    assert_near(knobs[1].after, -2 * sin(DK_PI * 1.2 / 5) / 5, 1e-9);
    dk_lattice_destroy(&before);
    dk_lattice_destroy(&lattice);
}

static void test_a_sum_resonance(void **state)
{
    (void)state;
    dk_lattice *lattice = fodo(2 * DK_PI * 1.3 / 5, 5);
    dk_knob knobs[] = {{.name = "qf"}, {.name = "qd"}};
    assert_ok(dk_fit(lattice, NULL, &(dk_goals){{1.3, 0.7}, {NAN, NAN}}, knobs, 2));
    assert_ok(dk_lattice_set_strength(lattice, 2, 1, knobs[1].after, 1e-3));
    assert_fails(dk_optics_create(lattice, NULL, &(dk_optics *){NULL}), DK_BAD_INPUT,
                 "sum of the tunes");
    dk_lattice_destroy(&lattice);
}

static bool is_ring(const dk_element *cell, size_t count, int cells)
{
    dk_lattice *lattice = lattice_of(electrons(), NULL, 0);
    for (size_t i = 0; i < (size_t)cells * count; i++)
        assert_ok(dk_lattice_append(lattice, &cell[i % count]));
    const bool ring = dk_lattice_is_ring(lattice);
    dk_lattice_destroy(&lattice);
    return ring;
}

static void test_what_is_a_ring(void **state)
{
    (void)state;
    dk_element arc[] = {dk_element_sector_bend("b", 1, DK_PI / 4),
                        dk_element_default(DK_MARKER, "gain", 0)};
    assert_true(is_ring(arc, 2, 8));
    assert_false(is_ring(arc, 2, 7));
    arc[1].energy_change = 1e8; /* a recirculating linac */
    assert_false(is_ring(arc, 2, 8));
    arc[0].tilt = DK_PI / 2;
    assert_true(is_ring(arc, 1, 8));
    assert_false(is_ring(arc, 1, 4));
    const dk_element cross = dk_element_default(DK_DRIFT, "d", 2);
    const dk_element eight[] = {dk_element_sector_bend("left", 1.5 * DK_PI, 1.5 * DK_PI), cross,
                                dk_element_sector_bend("right", 1.5 * DK_PI, -1.5 * DK_PI), cross};
    assert_true(is_ring(eight, 4, 1));
    assert_false(is_ring(eight, 3, 1));
    assert_false(is_ring(&cross, 1, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fodo_cells),
        cmocka_unit_test(test_a_weak_focusing_ring),
        cmocka_unit_test(test_phases_of_many_turns_and_backwards),
        cmocka_unit_test(test_planes_that_change_places),
        cmocka_unit_test(test_acceleration),
        cmocka_unit_test(test_tracking_closes_the_orbit),
        cmocka_unit_test(test_an_edited_lattice_gives_the_bits_of_a_fresh_one),
        cmocka_unit_test(test_the_tunes_alone),
        cmocka_unit_test(test_the_twiss_functions_all_at_once),
        cmocka_unit_test(test_elements_that_are_nearly_alike),
        cmocka_unit_test(test_a_fit_and_one_that_fails),
        cmocka_unit_test(test_what_is_a_ring),
        cmocka_unit_test(test_a_sum_resonance)};
    return run_on_every_device(tests, DK_COUNT_OF(tests));
}
