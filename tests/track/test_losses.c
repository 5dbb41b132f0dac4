#include "support/rig.h"

static const dk_bunch_def wide_bunch = {333, .sigma = {6e-3, 1e-3, 3e-3, 1e-3, 1e-2, 1e-2}};

static dk_loss fate_at(const dk_aperture *aperture, double x, double y)
{
    dk_element marker = dk_element_default(DK_MARKER, "collimator", 0);
    marker.aperture = aperture;
    return pass(electrons(), &marker, 1, (particle){.z = {x, 0, y}}).cause;
}

static void test_the_shapes_of_apertures(void **state)
{
    (void)state;
    dk_aperture rectangle = dk_aperture_default(), ellipse = dk_aperture_default();
    rectangle.min[0] = -0.01;
    rectangle.max[0] = 0.02;
    rectangle.max[1] = 0.005;
    ellipse.half_axis[0] = 0.03;
    ellipse.half_axis[1] = 0.01;
    ellipse.center[0] = 0.002;
    for (int i = 0; i < 200; i++) {
        const double x = random_within(0.035), y = random_within(0.012);
        assert_int_equal(fate_at(&rectangle, x, y),
                         x < -0.01 || x > 0.02 || y > 0.005 ? DK_LOST_APERTURE : DK_ALIVE);
        assert_int_equal(fate_at(&ellipse, x, y),
                         hypot((x - 0.002) / 0.03, y / 0.01) >= 1 ? DK_LOST_APERTURE : DK_ALIVE);
    }
    assert_int_equal(fate_at(&rectangle, 0.02, 0.005), DK_ALIVE);
    assert_int_equal(fate_at(&ellipse, 0.002, 0.01), DK_LOST_APERTURE);
}

/* 1 mm a metre passes 57.5 mm in the 58th metre: element 17 of turn 1, with 40 drifts a turn. */
static void test_a_loss_has_its_turn_element_and_place(void **state)
{
    (void)state;
    dk_aperture pipe = dk_aperture_default();
    pipe.max[0] = 0.0575;
    dk_element drift = dk_element_default(DK_DRIFT, "drift", 1);
    for (int limited = 0; limited < 2; limited++) {
        dk_lattice_def def = electrons();
        def.amplitude_limit = limited ? 0.0575 : 1;
        drift.aperture = limited ? NULL : &pipe;
        dk_lattice *line = lattice_of(def, NULL, 0);
        for (int i = 0; i < 40; i++)
            assert_ok(dk_lattice_append(line, &drift));
        dk_beam *beam = beam_of(device(), &(particle){.z = {0, 1e-3}}, 1);
        track(device(), line, NULL, beam, dk_run_default(5));
        const particle end = {
            {0.058, 1e-3, 0, 0, -29e-6}, 1, 17, limited ? DK_LOST_AMPLITUDE : DK_LOST_APERTURE};
        assert_orbit(particle_at(beam, 0), end, 1e-16);
        dk_beam_destroy(&beam);
        dk_lattice_destroy(&line);
    }
}

/* Out to 1.2 m and back within a few elements, which one merged map would hide. */
static void test_a_brief_excursion_is_a_loss(void **state)
{
    (void)state;
    const dk_element drift = dk_element_default(DK_DRIFT, "drift", 12);
    dk_element line[] = {magnet(0.1, 1, -2.5), drift, magnet(0.1, 1, 1.4), drift,
                         magnet(0.1, 1, -4)};
    const dk_tracker_def unmerged = {.unmerged = true};
    dk_lattice *lattice = lattice_of(electrons(), line, DK_COUNT_OF(line));
    const particle start = {.z = {0.3}};
    for (int merge = 0; merge < 2; merge++) {
        const particle end = pass_lattice(lattice, merge ? NULL : &unmerged, start);
        assert_int_equal(end.cause, DK_LOST_AMPLITUDE);
        assert_int_equal(end.lost_element, 1);
    }
    dk_lattice_destroy(&lattice);
}

static void test_no_real_root_loses_the_particle_at_its_last_finite_place(void **state)
{
    (void)state;
    dk_element line[] = {dk_element_default(DK_CORRECTOR, "kick", 0),
                         dk_element_default(DK_DRIFT, "exact", 1)};
    line[0].kick[0] = 0.3;
    line[1].drift = DK_DRIFT_EXACT;
    assert_orbit(pass(electrons(), line, 2, (particle){.z = {0.01, 0.5, 0, 0.8}}),
                 ((particle){{0.01, 0.8, 0, 0.8}, 0, 1, DK_LOST_NOT_FINITE}), 1e-16);

    dk_element wall = dk_element_default(DK_CAVITY, "stops the particle", 0);
    wall.cavity = (dk_cavity){3e8, 1e6, .phase_lag = -1.5, .on = true};
    assert_orbit(pass(protons(), &wall, 1, (particle){.z = {0.01}}),
                 ((particle){{0.01}, 0, 0, DK_LOST_NOT_FINITE}), 0);
}

static void test_a_particle_alone_does_as_in_the_beam(void **state)
{
    (void)state;
    dk_lattice *ring = small_ring();
    dk_beam *starts = bunch_of(device(), wide_bunch), *beam = bunch_of(device(), wide_bunch);
    const dk_tracker_def options = {.radiation = DK_ON, .quantum = true};
    track(device(), ring, &options, beam, dk_run_default(30));
    size_t lost = 0;
    for (size_t i = 0; i < wide_bunch.count; i += 7) {
        particle start = particle_at(starts, i);
        dk_beam *alone = beam_of(device(), &start, 1);
        dk_particles view = view_of(&start);
        view.id = &(int64_t){(int64_t)i};
        assert_ok(dk_beam_set(alone, 0, &view));
        track(device(), ring, &options, alone, dk_run_default(30));
        assert_orbit(particle_at(alone, 0), particle_at(beam, i), 0);
        lost += particle_at(beam, i).cause != DK_ALIVE;
        dk_beam_destroy(&alone);
    }
    assert_between(lost, 5, 40);
    dk_beam_destroy(&starts);
    dk_beam_destroy(&beam);
    dk_lattice_destroy(&ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_shapes_of_apertures),
        cmocka_unit_test(test_a_loss_has_its_turn_element_and_place),
        cmocka_unit_test(test_a_brief_excursion_is_a_loss),
        cmocka_unit_test(test_no_real_root_loses_the_particle_at_its_last_finite_place),
        cmocka_unit_test(test_a_particle_alone_does_as_in_the_beam)};
    return run_on_every_device(tests, DK_COUNT_OF(tests));
}
