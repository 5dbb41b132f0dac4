/* Each element against the solution of its equations of motion. */
#include "support/rig.h"

#include "base/constants.h"

#include <complex.h>

static double speed_of(dk_lattice_def def, double delta)
{
    const double mass = def.reference.mass, energy = def.reference.energy;
    const double momentum = (1 + delta) * sqrt(energy * energy - mass * mass);
    return momentum / hypot(momentum, mass);
}

/* zeta after covering `path` while the reference particle covers `length`. */
static double arrival(dk_lattice_def def, particle p, double length, double path)
{
    return p.z[DK_ZETA] + length - path * speed_of(def, 0) / speed_of(def, p.z[DK_DELTA]);
}

static void test_drifts_are_straight_at_any_speed(void **state)
{
    (void)state;
    for (int i = 0; i < 8; i++) {
        const dk_lattice_def def = i % 2 ? protons() : electrons();
        const particle start = random_particle(0.05);
        dk_element drift = dk_element_default(DK_DRIFT, "drift", 2);
        drift.drift = i % 4 < 2 ? DK_DRIFT_EXACT : DK_DRIFT_EXPANDED;
        const double p = 1 + start.z[DK_DELTA], across = hypot(start.z[DK_PX], start.z[DK_PY]);
        const bool exact = drift.drift == DK_DRIFT_EXACT;
        const double pz = exact ? sqrt(p * p - across * across) : p;
        particle end = start;
        end.z[DK_X] += 2 * start.z[DK_PX] / pz;
        end.z[DK_Y] += 2 * start.z[DK_PY] / pz;
        end.z[DK_ZETA] = arrival(def, start, 2, exact ? 2 * p / pz : 2 + pow(across / p, 2));
        assert_orbit(pass(def, &drift, 1, start), end, 2e-15);
    }
}

/* q'' = force - focus q, for either sign of focus. Returns the integral of h q + q'^2 / 2. */
static double oscillate(double *q, double *slope, double focus, double force, double h, double l)
{
    const double complex k = csqrt(focus), cosine = ccos(k * l), sine = csin(k * l);
    const double center = force / focus;
    const double complex a = *q - center, b = *slope / k;
    *q = center + creal(a * cosine + b * sine);
    *slope = creal(k * (b * cosine - a * sine));
    return creal(h * (center * l + (a * sine + b * (1 - cosine)) / k) +
                 focus * l * (a * a + b * b) / 4 +
                 k * sine * ((b * b - a * a) * cosine / 4 - a * b * sine / 2));
}

static particle solve_linear(dk_lattice_def def, particle p, double l, double h, double gradient)
{
    const double u = 1 / (1 + p.z[DK_DELTA]);
    double tx = p.z[DK_PX] * u, ty = p.z[DK_PY] * u;
    const double path =
        l + oscillate(&p.z[DK_X], &tx, (h * h + gradient) * u, h * p.z[DK_DELTA] * u, h, l) +
        oscillate(&p.z[DK_Y], &ty, -gradient * u, 0, 0, l);
    p.z[DK_PX] = tx / u;
    p.z[DK_PY] = ty / u;
    p.z[DK_ZETA] = arrival(def, p, l, path);
    return p;
}

static void test_quadrupoles_and_sector_bends_oscillate(void **state)
{
    (void)state;
    for (int i = 0; i < 16; i++) {
        const dk_lattice_def def = i % 2 ? protons() : electrons();
        const double gradient = random_within(3), h = i & 2 ? 0.3 : 0;
        particle start = random_particle(0.01);
        start.z[DK_DELTA] *= i & 4 ? 30 : 1; /* beyond the range of merged maps */
        dk_element element = magnet(0.8, 1, gradient);
        element.angle = 0.8 * h;
        element.steps = 1000;
        element.model = i & 8 ? DK_MAGNET_LINEAR : DK_MAGNET_DRIFT_KICK;
        assert_orbit(pass(def, &element, 1, start), solve_linear(def, start, 0.8, h, gradient),
                     1e-13);
    }
}

static void test_the_integrator_is_of_fourth_order(void **state)
{
    (void)state;
    const particle start = {.z = {0.01}};
    const double exact = solve_linear(electrons(), start, 1, 0, 2).z[DK_X];
    double errors[2];
    for (int i = 0; i < 2; i++) {
        dk_element element = magnet(1, 1, 2);
        element.steps = 20 << i;
        errors[i] = pass(electrons(), &element, 1, start).z[DK_X] - exact;
    }
    assert_near(errors[0] / errors[1], 16, 0.1);
}

/* Parallel faces undo the sector's horizontal focusing, and focus in y by h tan(angle / 2) each. */
static void test_a_rectangular_bend_focuses_only_vertically(void **state)
{
    (void)state;
    const double angle = 0.4, h = angle / 1.5, focus = h * tan(angle / 2);
    dk_element bend = dk_element_rectangular_bend("bend", 1.5, angle);
    bend.steps = 1000;
    const particle end = pass(electrons(), &bend, 1, (particle){.z = {1e-3, 0, 1e-3}});
    assert_near(end.z[DK_X], 1e-3, 1e-15);
    assert_near(end.z[DK_PX], 0, 1e-15);
    assert_near(end.z[DK_Y], 1e-3 * (1 - 1.5 * focus), 1e-15);
    assert_near(end.z[DK_PY], -1e-3 * focus * (2 - 1.5 * focus), 1e-15);
}

/* A thick magnet that is very short gives the same kick, with each of its unrolled forms. */
static void test_multipoles_of_any_order(void **state)
{
    (void)state;
    static const int orders[] = {0, 1, 2, 3, 4, 5, 6, 7, 20, DK_MAX_ORDER};
    for (size_t i = 0; i < 4 * DK_COUNT_OF(orders); i++) {
        const double length = i & 1 ? 1e-14 : 0;
        const particle start = {.z = {0.6, 0, -0.7}};
        double normal[DK_MAX_ORDER + 1], skew[DK_MAX_ORDER + 1];
        double complex field = 0;
        dk_element element = dk_element_default(i & 1 ? DK_MAGNET : DK_THIN_MAGNET, "m", length);
        element.order = orders[i / 4];
        element.normal = normal;
        element.skew = skew;
        for (int n = 0; n <= element.order; n++) {
            const double complex term = random_within(0.01) + (i & 2 ? random_within(0.01) : 0) * I;
            field += term * cpow(0.6 - 0.7 * I, n);
            normal[n] = creal(term) / (i & 1 ? length : 1);
            skew[n] = cimag(term) / (i & 1 ? length : 1);
        }
        const particle end = {.z = {0.6, -creal(field), -0.7, cimag(field)}};
        assert_orbit(pass(electrons(), &element, 1, start), end, 1e-14);
    }
}

static void test_a_corrector_follows_a_parabola(void **state)
{
    (void)state;
    dk_element corrector = dk_element_default(DK_CORRECTOR, "corrector", 0.6);
    corrector.kick[0] = 3e-3;
    corrector.kick[1] = -4e-3;
    const particle start = {.z = {[DK_DELTA] = 0.25}};
    const double path = 0.6 * (1 + pow(5e-3 / 1.25, 2) / 6);
    const particle end = {.z = {0.3 * 3e-3 / 1.25, 3e-3, -0.3 * 4e-3 / 1.25, -4e-3,
                                arrival(protons(), start, 0.6, path), 0.25}};
    assert_orbit(pass(protons(), &corrector, 1, start), end, 1e-15);
}

/* Inside, the kinetic momentum P = p - i (ks / 2) w turns at the rate ks / (1 + delta). */
static void test_a_solenoid_winds_a_helix(void **state)
{
    (void)state;
    const double ks = 0.9, l = 1.7;
    dk_element solenoid = dk_element_default(DK_SOLENOID, "solenoid", l);
    solenoid.solenoid = ks;
    const particle start = random_particle(0.02);
    const double u = 1 / (1 + start.z[DK_DELTA]);
    const double complex w = start.z[DK_X] + I * start.z[DK_Y];
    const double complex kinetic = start.z[DK_PX] + I * start.z[DK_PY] - I * ks / 2 * w;
    const double complex turned = kinetic * cexp(-I * ks * l * u);
    const double complex position = w + I * (turned - kinetic) / ks;
    const double complex momentum = turned + I * ks / 2 * position;
    const double path = l * (1 + pow(cabs(kinetic) * u, 2) / 2);
    const particle end = {.z = {creal(position), creal(momentum), cimag(position), cimag(momentum),
                                arrival(protons(), start, l, path), start.z[DK_DELTA]}};
    assert_orbit(pass(protons(), &solenoid, 1, start), end, 1e-15);
}

static void test_a_cavity_adds_energy_at_any_speed(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        dk_lattice_def def = i % 2 ? protons() : electrons();
        def.reference.charge *= i < 2 ? 1 : 3;
        dk_element element = dk_element_default(DK_CAVITY, "cavity", 0);
        element.cavity = (dk_cavity){2e6, 2e8, 0.03, 0.4, .on = true};
        const particle start = random_particle(0.05);
        const double mass = def.reference.mass, beta = speed_of(def, 0);
        const double p0 = beta * def.reference.energy;
        const double late = -(start.z[DK_ZETA] + 0.03) / (beta * DK_LIGHT_SPEED);
        const double energy = hypot(p0 * (1 + start.z[DK_DELTA]), mass) -
                              fabs(def.reference.charge) * 2e6 * sin(2 * DK_PI * 2e8 * late - 0.4);
        particle end = start;
        end.z[DK_DELTA] = sqrt(energy * energy - mass * mass) / p0 - 1;
        assert_orbit(pass(def, &element, 1, start), end, 3e-15);
    }
}

static void test_a_matrix_multiplies(void **state)
{
    (void)state;
    double matrix[36];
    const particle start = random_particle(0.01);
    particle end = {0};
    for (int i = 0; i < 36; i++) {
        matrix[i] = random_within(2);
        end.z[i / 6] += matrix[i] * start.z[i % 6];
    }
    dk_element element = dk_element_default(DK_MATRIX, "matrix", 1);
    element.matrix = matrix;
    assert_orbit(pass(protons(), &element, 1, start), end, 1e-16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_drifts_are_straight_at_any_speed),
        cmocka_unit_test(test_quadrupoles_and_sector_bends_oscillate),
        cmocka_unit_test(test_the_integrator_is_of_fourth_order),
        cmocka_unit_test(test_a_rectangular_bend_focuses_only_vertically),
        cmocka_unit_test(test_multipoles_of_any_order),
        cmocka_unit_test(test_a_corrector_follows_a_parabola),
        cmocka_unit_test(test_a_solenoid_winds_a_helix),
        cmocka_unit_test(test_a_cavity_adds_energy_at_any_speed),
        cmocka_unit_test(test_a_matrix_multiplies)};
    return run_on_every_device(tests, DK_COUNT_OF(tests));
}
