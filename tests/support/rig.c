#include "support/rig.h"

#include "base/constants.h"
#include "io/particles.h"

#include <stdlib.h>
#include <zlib.h>

static dk_context *current;

int run_on_every_device(const struct CMUnitTest *tests, size_t count)
{
    dk_device devices[16];
    const size_t found = dk_devices(devices, DK_COUNT_OF(devices));
    int failures = 0;
    for (size_t i = 0; i < found && i < DK_COUNT_OF(devices); i++) {
        if (dk_context_create(&(dk_context_def){devices[i].name, 1}, &current) != DK_OK)
            return 1;
        print_message("On %s\n", devices[i].name);
        failures += _cmocka_run_group_tests(devices[i].name, tests, count, NULL, NULL);
        dk_context_destroy(&current);
    }
    return failures;
}

dk_context *device(void)
{
    return current;
}

double random_within(double size)
{
    static unsigned short state[3] = {4, 5, 6};
    return size * (2 * erand48(state) - 1);
}

particle random_particle(double size)
{
    particle p = {0};
    for (int c = 0; c < DK_COORDINATES; c++)
        p.z[c] = random_within(size);
    return p;
}

dk_lattice_def electrons(void)
{
    dk_lattice_def def = dk_lattice_def_default();
    def.reference.energy = 3e9;
    return def;
}

dk_lattice_def protons(void)
{
    dk_lattice_def def = dk_lattice_def_default();
    assert_ok(dk_reference_set_particle(&def.reference, "proton"));
    def.reference.energy = def.reference.mass + 2e8;
    return def;
}

dk_lattice *lattice_of(dk_lattice_def def, const dk_element *elements, size_t count)
{
    dk_lattice *lattice = NULL;
    assert_ok(dk_lattice_create(&def, &lattice));
    for (size_t i = 0; i < count; i++)
        assert_ok(dk_lattice_append(lattice, &elements[i]));
    return lattice;
}

dk_element magnet(double length, int order, double strength)
{
    static double terms[16][DK_MAX_ORDER + 1];
    static unsigned calls;
    double *normal = memset(terms[calls++ % 16], 0, sizeof terms[0]);
    dk_element element = dk_element_default(DK_MAGNET, "magnet", length);
    normal[order] = strength;
    element.order = order;
    element.normal = normal;
    return element;
}

dk_lattice *small_ring(void)
{
    enum { CELLS = 8, HARMONIC = 48 };
    dk_aperture pipe = dk_aperture_default();
    pipe.half_axis[0] = 0.04;
    pipe.half_axis[1] = 0.03;
    dk_frame entrance, exit;
    dk_frames_misalign(1e-5, -2e-5, 1e-3, &entrance, &exit);
    dk_element cell[] = {dk_element_default(DK_MONITOR, "bpm", 0),
                         magnet(0.25, 1, 3.9),
                         magnet(0.1, 2, 70),
                         dk_element_default(DK_DRIFT, "drift", 0.4),
                         dk_element_rectangular_bend("bend", 1.8, 2 * DK_PI / CELLS),
                         magnet(0.1, 2, -90),
                         magnet(0.25, 1, -2.1),
                         dk_element_default(DK_DRIFT, "drift", 0.7)};
    cell[1].aperture = &pipe;
    cell[6].entrance = &entrance;
    cell[6].exit = &exit;
    dk_lattice_def def = electrons();
    def.reference.energy = 1e9;
    dk_lattice *ring = lattice_of(def, NULL, 0);
    for (size_t i = 0; i < CELLS * DK_COUNT_OF(cell); i++) {
        dk_element element = cell[i % DK_COUNT_OF(cell)];
        element.steps = element.kind == DK_MAGNET ? 1 + (element.angle != 0) : 0;
        assert_ok(dk_lattice_append(ring, &element));
    }
    dk_element cavity = dk_element_default(DK_CAVITY, "rf", 0);
    cavity.cavity.voltage = 5e5;
    cavity.cavity.frequency = HARMONIC * DK_LIGHT_SPEED / dk_lattice_length(ring);
    cavity.cavity.slips = false;
    assert_ok(dk_lattice_append(ring, &cavity));
    return ring;
}

void track(dk_context *context, const dk_lattice *lattice, const dk_tracker_def *options,
           dk_beam *beam, dk_run run)
{
    dk_tracker *tracker = NULL;
    assert_ok(dk_tracker_create(context, lattice, options, &tracker));
    assert_ok(dk_track(tracker, beam, &run));
    dk_tracker_destroy(&tracker);
}

particle pass_lattice(const dk_lattice *lattice, const dk_tracker_def *options, particle start)
{
    dk_beam *beam = beam_of(device(), &start, 1);
    track(device(), lattice, options, beam, dk_run_default(1));
    const particle end = particle_at(beam, 0);
    dk_beam_destroy(&beam);
    return end;
}

particle pass(dk_lattice_def def, const dk_element *elements, size_t count, particle start)
{
    dk_lattice *lattice = lattice_of(def, elements, count);
    const particle end = pass_lattice(lattice, NULL, start);
    dk_lattice_destroy(&lattice);
    return end;
}

dk_particles view_of(particle *p)
{
    dk_particles view = {.count = 1};
    for (int c = 0; c < DK_COORDINATES; c++)
        view.coordinate[c] = &p->z[c];
    return view;
}

dk_beam *beam_of(dk_context *context, const particle *particles, size_t count)
{
    dk_beam *beam = NULL;
    assert_ok(dk_beam_create(context, count, &beam));
    for (size_t i = 0; i < count; i++) {
        particle copy = particles[i];
        const dk_particles view = view_of(&copy);
        assert_ok(dk_beam_set(beam, i, &view));
    }
    return beam;
}

dk_beam *bunch_of(dk_context *context, dk_bunch_def def)
{
    dk_beam *beam = NULL;
    assert_ok(dk_beam_create_bunch(context, &def, &beam));
    return beam;
}

particle particle_at(dk_beam *beam, size_t place)
{
    particle p = {0};
    uint8_t cause = 0;
    dk_particles view = view_of(&p);
    view.lost_turn = &p.lost_turn;
    view.lost_element = &p.lost_element;
    view.lost_cause = &cause;
    assert_ok(dk_beam_get(beam, place, &view));
    p.cause = cause;
    return p;
}

uint32_t checksum_of(dk_beam *beam)
{
    const size_t count = dk_beam_count(beam), size = count * DK_BYTES_A_PARTICLE;
    double *numbers = malloc(size);
    assert_non_null(numbers);
    const dk_particles view = dk_particles_in(numbers, NULL, count);
    assert_ok(dk_beam_get(beam, 0, &view));
    const uint32_t sum = (uint32_t)crc32_z(0, (const Bytef *)numbers, size);
    free(numbers);
    return sum;
}

void check_orbit(particle found, particle expected, double tolerance, const char *file, int line)
{
    check_near(found.cause, expected.cause, 0, "the cause of loss", file, line);
    for (int c = 0; c < DK_COORDINATES; c++)
        check_near(found.z[c], expected.z[c], tolerance, dk_coordinate_name(c), file, line);
    if (expected.cause == DK_ALIVE)
        return;
    check_near(found.lost_turn, expected.lost_turn, 0, "lost_turn", file, line);
    check_near(found.lost_element, expected.lost_element, 0, "lost_element", file, line);
}
