/* Live variables: to set one gives the lattice of a file that ends with that assignment. */
#include "base/error.h"
#include "lattice/element.h"
#include "lattice/knobs.h"
#include "support/rig.h"

static const char RING[] =
    "beam, particle=proton, pc=1; kf = 0.5; kd := -kf * (1 + split); lq = 0.5; gap = 1; at0 = 3;"
    "const cells = 2; start: beta0, betx:=beta, bety=2; beta = 4; volts = 0.01;"
    "qf: quadrupole, l:=lq, k1:=kf; qd: qf, k1:=kd; sx: multipole, knl:={0, 0, ks * qf->l};"
    "b: rbend, l=1, angle:=0.2 + bend; rf: rfcavity, volt:=volts, harmon=2;"
    "cell: sequence, l:=6 + gap, refer=entry; qf, at=0; sx, at:=lq / 2 + gap, from=qf;"
    "b, at:=at0; qd, at=5; endsequence;"
    "ring: sequence, l:=cells * (6 + gap); cell, at:=3 + gap / 2; cell, at:=9 + 1.5 * gap;"
    "endsequence; seqedit, sequence=ring; install, element=rf, at:=cells * (6 + gap); endedit;"
    "use, sequence=ring; twiss, beta0=start; select, flag=error, class=qf;"
    "ealign, dx:=1e-4 * gauss();";

static dk_lattice *read_ring(const char *ending)
{
    const char *const paths[] = {scratch_file("ring.madx", RING), scratch_file("end", ending)};
    dk_lattice *lattice = NULL;
    assert_ok(dk_lattice_read_files(paths, 2, NULL, &lattice));
    return lattice;
}

static void assert_same_elements(const dk_lattice *a, const dk_lattice *b)
{
    assert_int_equal(dk_lattice_count(a), dk_lattice_count(b));
    for (size_t i = 0; i < dk_lattice_count(b); i++)
        assert_true(dk_elements_equal(dk_lattice_element(a, i), dk_lattice_element(b, i)));
}

static void assert_as_if_read(const dk_lattice *lattice, const char *ending)
{
    dk_lattice *fresh = read_ring(ending);
    assert_same_elements(lattice, fresh);
    assert_near(dk_lattice_get_def(lattice).initial.beta[0],
                dk_lattice_get_def(fresh).initial.beta[0], 0);
    dk_lattice_destroy(&fresh);
}

static uint32_t checksum_after(dk_tracker *tracker)
{
    const particle start = {{1e-3, 1e-4, -2e-3, 2e-4, 0.1, 1e-3}, -1, -1, DK_ALIVE};
    dk_beam *beam = beam_of(device(), &start, 1);
    const dk_run run = dk_run_default(2);
    assert_ok(dk_track(tracker, beam, &run));
    const uint32_t checksum = checksum_of(beam);
    dk_beam_destroy(&beam);
    return checksum;
}

/* One tracker lives through all the changes, of which gap = 0 takes drifts away. */
static void setting_equals_a_fresh_load_bit_for_bit(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double value;
    } changes[] = {{"KF", 0.45},  {"split", 0.1}, {"ks", 3},  {"lq", 0.4},    {"bend", 0.01},
                   {"at0", 2.75}, {"gap", 0},     {"gap", 2}, {"volts", 0.1}, {"kd", -0.3}};
    char ending[1024] = "beta = 7;";
    dk_lattice *lattice = read_ring(" ");
    dk_tracker *tracker = NULL, *fresh_tracker = NULL;
    assert_ok(dk_tracker_create(device(), lattice, NULL, &tracker));
    assert_ok(dk_lattice_set_variable(lattice, "beta", 7));
    for (size_t i = 0; i < DK_COUNT_OF(changes); i++) {
        const uint32_t before = checksum_after(tracker);
        dk_format(ending + strlen(ending), sizeof ending - strlen(ending), "%s = %.17g;",
                  changes[i].name, changes[i].value);
        assert_ok(dk_lattice_set_variable(lattice, changes[i].name, changes[i].value));
        assert_as_if_read(lattice, ending);
        dk_lattice *fresh = read_ring(ending);
        assert_ok(dk_tracker_create(device(), fresh, NULL, &fresh_tracker));
        assert_int_equal(checksum_after(tracker), checksum_after(fresh_tracker));
        assert_int_not_equal(checksum_after(tracker), before);
        dk_tracker_destroy(&fresh_tracker);
        dk_lattice_destroy(&fresh);
    }
    dk_tracker_destroy(&tracker);
    dk_lattice_destroy(&lattice);
}

static void a_change_that_fails_changes_nothing(void **state)
{
    (void)state;
    dk_lattice *lattice = read_ring(" ");
    double value = 0;
    assert_fails(dk_lattice_set_variable(lattice, "at0", 4.5), DK_BAD_INPUT, "'qd' overlaps 'b'");
    assert_fails(dk_lattice_set_variable(lattice, "cells", 3), DK_BAD_INPUT, "constant");
    assert_fails(dk_lattice_set_variable(lattice, "kx", 3), DK_BAD_INPUT, "no variable 'kx'");
    assert_fails(dk_lattice_set_variable(lattice, "kf", NAN), DK_BAD_INPUT, "not finite");
    assert_as_if_read(lattice, " ");
    assert_ok(dk_lattice_set_variable(lattice, "kf", 0.25));
    assert_as_if_read(lattice, "kf = 0.25;");
    assert_ok(dk_lattice_get_variable(lattice, "kd", &value));
    assert_near(value, -0.25, 0);
    dk_lattice_destroy(&lattice);
}

static void elements_that_do_not_depend_on_it_keep_their_edits(void **state)
{
    (void)state;
    dk_lattice *lattice = read_ring(" ");
    const size_t edited = dk_lattice_find(lattice, "qf", 0),
                 other = dk_lattice_find(lattice, "qd", 0);
    assert_ok(dk_lattice_set_strength(lattice, edited, 1, 0.125, 0));
    assert_ok(dk_lattice_set_variable(lattice, "split", 1));
    assert_near(dk_lattice_element(lattice, edited)->normal[1], 0.125, 0);
    assert_near(dk_lattice_element(lattice, other)->normal[1], -1, 0);
    dk_lattice_destroy(&lattice);
}

/* Each of these leaves the layout alone, but its effect reaches past the elements that use it. */
static void changes_that_reach_other_elements(void **state)
{
    (void)state;
    static const char *const jobs[] = {
        "q: quadrupole, l=1, k1:=v * gauss(); p: q, k1:=ranf(); s: line=(q, p, q);",
        "q: quadrupole, l=1, k1:=v; p: q, k1:=2 * q->k1; s: line=(q, p, 2 * q);",
        "c: lcavity, l=1, deltae:=v, freq=3000; e: elseparator, l=1, ey=1; s: line=(c, e);",
        "c: rfcavity, volt:=v, harmon=3; d: drift, l=2; s: line=(d, c);"};
    for (size_t i = 0; i < DK_COUNT_OF(jobs); i++) {
        dk_lattice *lattices[2] = {NULL, NULL};
        for (int value = 0; value < 2; value++) {
            char text[256];
            dk_format(text, sizeof text, "v = %d; %s", value, jobs[i]);
            assert_ok(dk_lattice_read_text("s.madx", text, strlen(text),
                                           &(dk_read_def){.periods = 3}, &lattices[value]));
        }
        assert_ok(dk_lattice_set_variable(lattices[0], "v", 1));
        assert_same_elements(lattices[0], lattices[1]);
        dk_lattice_destroy(&lattices[0]);
        dk_lattice_destroy(&lattices[1]);
    }
}

/* With ' for ", and ` for '. */
static const char XSUITE_LINE[] =
    "{'__class__': 'Line', 'element_names': ['q', 'd', 'half', 'twin', 'up', 'rf', 'crab'],"
    "'elements': {'q': {'__class__': 'Quadrupole', 'length': 1, 'k1': 0},"
    "'d': {'__class__': 'Drift', 'length': 0}, 'twin': {'__class__': 'Replica', 'parent_name': "
    "'q'},"
    "'half': {'__class__': 'ThickSliceQuadrupole', 'parent_name': 'q', 'weight': 0.5},"
    "'up': {'__class__': 'ReferenceEnergyIncrease', 'Delta_p0c': 0},"
    "'rf': {'__class__': 'Cavity', 'voltage': 0, 'harmonic': 3, 'absolute_time': 1},"
    "'crab': {'__class__': 'CrabCavity', 'crab_voltage': 1e6, 'frequency': 4e8}},"
    "'particle_ref': 'p', 'env_particles': {'p': {'p0c': [1e9], 'mass0': 1e9}},"
    "'_var_management_data': {'var_values': {'k': 0, 'l': 0, 'v': 0, 'dp': 0, 'p': 1}},"
    "'_var_manager': [['element_refs[`q`].k1', 'vars[`k`]'], ['element_refs[`d`].length', "
    "'vars[`l`]'],"
    "['element_refs[`rf`].voltage', 'vars[`v`]'], ['element_refs[`up`].Delta_p0c', '1e8 * "
    "vars[`dp`]'],"
    "['particles[`p`].p0c[0]', '1e9 * vars[`p`]']]}";

static void a_revision_of_an_xsuite_line_equals_a_new_build(void **state)
{
    (void)state;
    static const char *const names[] = {"k", "v", "l", "v", "p", "k", "dp", "v"};
    char text[sizeof XSUITE_LINE];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)(XSUITE_LINE[i] == '\''  ? '"'
                         : XSUITE_LINE[i] == '`' ? '\''
                                                 : XSUITE_LINE[i]);
    const dk_read_def options = {.periods = 2};
    dk_lattice *revised = NULL, *rebuilt = NULL;
    assert_ok(dk_lattice_read_text("line", text, strlen(text), &options, &revised));
    assert_ok(dk_lattice_read_text("line", text, strlen(text), &options, &rebuilt));
    (*dk_lattice_knobs(rebuilt))->recipe.revise = NULL;
    for (size_t i = 0; i < DK_COUNT_OF(names); i++) {
        const uint64_t revision = dk_lattice_revision(revised);
        assert_ok(dk_lattice_set_variable(revised, names[i], (double)i + 1));
        assert_ok(dk_lattice_set_variable(rebuilt, names[i], (double)i + 1));
        assert_true(dk_lattice_revision(revised) > revision);
        assert_same_elements(revised, rebuilt);
    }
    dk_lattice_destroy(&revised);
    dk_lattice_destroy(&rebuilt);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(setting_equals_a_fresh_load_bit_for_bit),
        cmocka_unit_test(changes_that_reach_other_elements),
        cmocka_unit_test(a_revision_of_an_xsuite_line_equals_a_new_build),
        cmocka_unit_test(a_change_that_fails_changes_nothing),
        cmocka_unit_test(elements_that_do_not_depend_on_it_keep_their_edits)};
    return run_on_every_device(tests, DK_COUNT_OF(tests));
}
