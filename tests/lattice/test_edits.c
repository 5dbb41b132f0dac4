/* Copies and splices, and what becomes of edits when a variable is set. */
#include "lattice/element.h"
#include "support/rig.h"

#include <pthread.h>
#include <stdio.h>

/* q, a gap, b, a gap, c, then d at the very end. */
static const char LINE[] =
    "beam, particle=proton, pc=1; k = 0.5; gap = 1; lq = 1; r = 0.03;"
    "q: quadrupole, l:=lq, k1:=k, apertype=circle, aperture:={r}; b: marker; c: monitor; d: marker;"
    "s: sequence, l=6, refer=entry; q, at=0; b, at:=1 + gap; d, at=6; endsequence;"
    "seqedit, sequence=s; install, element=c, at=4; endedit; use, sequence=s;";

static dk_lattice *read_line(const char *text)
{
    dk_lattice *lattice = NULL;
    assert_ok(dk_lattice_read_text("line.madx", text, strlen(text), NULL, &lattice));
    return lattice;
}

static size_t place_of(const dk_lattice *lattice, const char *name)
{
    return dk_lattice_find(lattice, name, 0);
}

/* Their names, with "-" for a drift. */
static void assert_layout(const dk_lattice *lattice, const char *expected)
{
    char names[64] = "";
    for (size_t i = 0; i < dk_lattice_count(lattice); i++) {
        const dk_element *e = dk_lattice_element(lattice, i);
        (void)strncat(names, e->kind == DK_DRIFT ? "-" : e->name, 2);
    }
    assert_string_equal(names, expected);
}

static void insert_marker(dk_lattice *lattice, size_t index, const char *name)
{
    const dk_element marker = dk_element_default(DK_MARKER, name, 0), *list = &marker;
    assert_ok(dk_lattice_splice(lattice, index, 0, &list, 1));
}

static void a_splice_is_all_or_nothing_and_may_borrow(void **state)
{
    (void)state;
    dk_lattice *lattice = read_line(LINE);
    const dk_element bad = dk_element_default(DK_DRIFT, "bad", NAN);
    const dk_element *const list[] = {dk_lattice_element(lattice, 2),
                                      dk_lattice_element(lattice, 0), &bad};
    const uint64_t revision = dk_lattice_revision(lattice);
    assert_fails(dk_lattice_splice(lattice, 0, 3, list, 3), DK_BAD_INPUT, "element 2 (bad)");
    assert_fails(dk_lattice_splice(lattice, 8, 0, list, 1), DK_BAD_INPUT, "the lattice has 7");
    assert_fails(dk_lattice_splice(lattice, 1, SIZE_MAX, NULL, 0), DK_BAD_INPUT, "has 7");
    assert_int_equal(dk_lattice_revision(lattice), revision);
    assert_layout(lattice, "q-b-c-d");
    assert_ok(dk_lattice_splice(lattice, 0, 3, list, 2));
    assert_layout(lattice, "bq-c-d");
    assert_ok(dk_lattice_splice(lattice, 0, 6, NULL, 0));
    assert_layout(lattice, "");
    dk_lattice_destroy(&lattice);
}

/* One tracker lives through random splices, some of which keep the count. */
static void trackers_follow_splices(void **state)
{
    (void)state;
    dk_lattice *ring = small_ring();
    dk_tracker *tracker = NULL;
    assert_ok(dk_tracker_create(device(), ring, NULL, &tracker));
    for (size_t round = 0; round < 30; round++) {
        const size_t range = dk_lattice_count(ring) - 2, count = round / 3 % 3;
        const dk_element *const list[] = {dk_lattice_element(ring, round * 7 % range),
                                          dk_lattice_element(ring, round * 11 % range)};
        assert_ok(dk_lattice_splice(ring, round * 13 % range, round % 3, list, count));
        const particle start = random_particle(1e-5);
        dk_beam *beam = beam_of(device(), &start, 1);
        const dk_run run = dk_run_default(1);
        assert_ok(dk_track(tracker, beam, &run));
        assert_orbit(particle_at(beam, 0), pass_lattice(ring, NULL, start), 0);
        dk_beam_destroy(&beam);
    }
    dk_tracker_destroy(&tracker);
    dk_lattice_destroy(&ring);
}

static void a_knob_keeps_the_other_fields_of_its_magnet(void **state)
{
    (void)state;
    dk_lattice *lattice = read_line(LINE);
    const dk_patch shift = dk_patch_of(1e-3, 0, 0, 0, 0, 0);
    dk_element q = *dk_lattice_element(lattice, 0);
    dk_lattice_def def = dk_lattice_get_def(lattice);
    q.misalignment = &shift;
    q.name = "mine";
    def.reference.energy = 3e9;
    assert_ok(dk_lattice_set_def(lattice, &def));
    assert_ok(dk_lattice_replace(lattice, 0, &q));
    assert_ok(dk_lattice_set_strength(lattice, 0, 1, 9, 0.125));
    assert_ok(dk_lattice_set_strength(lattice, 0, 3, 7, 0));
    assert_ok(dk_lattice_set_variable(lattice, "r", 0.02));
    assert_near(dk_lattice_element(lattice, 0)->normal[1], 9, 0);
    assert_ok(dk_lattice_set_variable(lattice, "k", 0.25));
    const dk_element *found = dk_lattice_element(lattice, 0);
    assert_string_equal(found->name, "mine");
    assert_near(found->normal[1], 0.25 + (9 - 0.5), 0);
    assert_near(found->skew[1], 0.125, 0);
    assert_near(found->normal[3], 7, 0);
    assert_near(found->misalignment->shift[0], 1e-3, 0);
    assert_near(found->aperture->half_axis[0], 0.02, 0);
    assert_near(dk_lattice_get_def(lattice).reference.energy, 3e9, 0);
    dk_lattice_destroy(&lattice);
}

static void insertions_and_removals_outlive_variables(void **state)
{
    (void)state;
    dk_lattice *lattice = read_line(LINE);
    const dk_element last = dk_element_default(DK_MARKER, "z", 0);
    assert_ok(dk_lattice_append(lattice, &last));
    insert_marker(lattice, 0, "x");
    insert_marker(lattice, place_of(lattice, "b"), "y");
    assert_ok(dk_lattice_splice(lattice, place_of(lattice, "c"), 1, NULL, 0));
    assert_ok(dk_lattice_set_variable(lattice, "k", 0.25));
    assert_layout(lattice, "xq-yb--dz");
    assert_near(dk_lattice_element(lattice, 1)->normal[1], 0.25, 0);
    assert_ok(dk_lattice_set_variable(lattice, "gap", 0));
    assert_layout(lattice, "xqyb--dz");
    assert_ok(dk_lattice_set_variable(lattice, "gap", 2));
    assert_layout(lattice, "xqy-b--dz");
    assert_near(dk_lattice_length(lattice), 6, 0);
    dk_lattice_destroy(&lattice);
}

static void an_element_of_another_kind_no_longer_follows(void **state)
{
    (void)state;
    dk_lattice *lattice = read_line(LINE);
    const dk_element drift = dk_element_default(DK_DRIFT, "q", 1);
    assert_ok(dk_lattice_replace(lattice, 0, &drift));
    assert_ok(dk_lattice_set_variable(lattice, "k", 0.25));
    assert_true(dk_elements_equal(dk_lattice_element(lattice, 0), &drift));
    assert_fails(dk_lattice_set_variable(lattice, "lq", 0.5), DK_BAD_INPUT, "length of 'q'");
    dk_lattice_destroy(&lattice);
}

static void edits_that_cannot_be_kept_stop_the_change(void **state)
{
    (void)state;
    dk_lattice *lattice = read_line(LINE);
    dk_element drift = *dk_lattice_element(lattice, 1);
    double value = 0;
    drift.length = 0.75;
    assert_ok(dk_lattice_replace(lattice, 1, &drift));
    const uint64_t revision = dk_lattice_revision(lattice);
    assert_fails(dk_lattice_set_variable(lattice, "gap", 2), DK_BAD_INPUT, "length of 'drift_0'");
    assert_fails(dk_lattice_set_variable(lattice, "gap", 0), DK_BAD_INPUT, "which was edited");
    assert_int_equal(dk_lattice_revision(lattice), revision);
    assert_ok(dk_lattice_splice(lattice, 1, 1, NULL, 0));
    assert_fails(dk_lattice_set_variable(lattice, "gap", 2), DK_BAD_INPUT, "which was removed");
    assert_ok(dk_lattice_get_variable(lattice, "gap", &value));
    assert_near(value, 1, 0);
    assert_ok(dk_lattice_set_variable(lattice, "k", 0.25));
    assert_layout(lattice, "qb-c-d");
    assert_near(dk_lattice_length(lattice), 5, 0);
    dk_lattice_destroy(&lattice);
}

static void *turn_knobs_of_copies(void *original)
{
    for (int i = 0; i < 50; i++) {
        dk_lattice *copy = NULL;
        const bool right = dk_lattice_copy(original, &copy) == DK_OK &&
                           dk_lattice_set_variable(copy, "k", i) == DK_OK &&
                           dk_element_normal(dk_lattice_element(copy, 0), 1) == i &&
                           dk_lattice_element(copy, 1)->length == 2;
        dk_lattice_destroy(&copy);
        if (!right)
            return NULL;
    }
    return original;
}

static void copies_are_independent_in_any_thread(void **state)
{
    (void)state;
    dk_lattice *lattice = read_line(LINE), *copy = NULL;
    pthread_t threads[4];
    assert_ok(dk_lattice_set_variable(lattice, "gap", 2));
    for (size_t i = 0; i < DK_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, turn_knobs_of_copies, lattice), 0);
    for (size_t i = 0; i < DK_COUNT_OF(threads); i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
    }
    assert_ok(dk_lattice_copy(lattice, &copy));
    assert_ok(dk_lattice_set_variable(lattice, "k", 0.25));
    dk_lattice_destroy(&lattice);
    assert_near(dk_lattice_element(copy, 0)->normal[1], 0.5, 0);
    assert_non_null(turn_knobs_of_copies(copy));
    dk_lattice_destroy(&copy);
}

static const char BRANCHES[] = "function r = branches\n"
                               "stage = 0; r = {atdrift('d', 1, 'Energy', 3e9)};\n"
                               "if stage > 0, k = 0.5; r = [r; {atquadrupole('q', 1, k)}]; end\n"
                               "if stage > 1, r = [r; extension(2)]; end\n";

static dk_lattice *unpacked(const dk_lattice *lattice)
{
    static char bytes[8192];
    size_t size = 0;
    dk_lattice *back = NULL;
    assert_ok(dk_lattice_pack(lattice, bytes, sizeof bytes, &size));
    assert_in_range(size, 1, sizeof bytes);
    assert_ok(dk_lattice_unpack(bytes, size, &back));
    return back;
}

static void a_copy_has_the_variables_of_a_branch_that_was_left(void **state)
{
    (void)state;
    dk_lattice *line = NULL, *copy = NULL;
    assert_ok(dk_lattice_read(scratch_file("branches.m", BRANCHES), NULL, &line));
    assert_ok(dk_lattice_set_variable(line, "stage", 1));
    assert_ok(dk_lattice_set_variable(line, "k", 0.7));
    assert_ok(dk_lattice_set_variable(line, "stage", 0));
    assert_ok(dk_lattice_copy(line, &copy));
    assert_ok(dk_lattice_set_variable(copy, "stage", 1));
    assert_near(dk_lattice_element(copy, 1)->normal[1], 0.7, 0);
    dk_lattice_destroy(&copy);
    dk_lattice_destroy(&line);
}

static void a_branch_may_call_a_new_file_unless_it_was_unpacked(void **state)
{
    (void)state;
    dk_lattice *line = NULL, *copy = NULL;
    const char *path = scratch_file("extension.m", "function r = extension(l)\n"
                                                   "r = {atdrift('e', l)};\n");
    assert_ok(dk_lattice_read(scratch_file("branches.m", BRANCHES), NULL, &line));
    assert_ok(dk_lattice_copy(line, &copy));
    dk_lattice *early = unpacked(line);
    assert_fails(dk_lattice_set_variable(early, "stage", 2), DK_BAD_INPUT, "'extension'");
    assert_ok(dk_lattice_set_variable(line, "stage", 2));
    assert_ok(dk_lattice_set_variable(copy, "stage", 2));
    assert_int_equal(remove(path), 0);
    dk_lattice *late = unpacked(line), *all[] = {line, copy, late};
    for (size_t i = 0; i < DK_COUNT_OF(all); i++) {
        assert_ok(dk_lattice_set_variable(all[i], "k", 0.7));
        assert_near(dk_lattice_length(all[i]), 4, 0);
        dk_lattice_destroy(&all[i]);
    }
    dk_lattice_destroy(&early);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_splice_is_all_or_nothing_and_may_borrow),
        cmocka_unit_test(trackers_follow_splices),
        cmocka_unit_test(a_knob_keeps_the_other_fields_of_its_magnet),
        cmocka_unit_test(insertions_and_removals_outlive_variables),
        cmocka_unit_test(an_element_of_another_kind_no_longer_follows),
        cmocka_unit_test(edits_that_cannot_be_kept_stop_the_change),
        cmocka_unit_test(a_copy_has_the_variables_of_a_branch_that_was_left),
        cmocka_unit_test(a_branch_may_call_a_new_file_unless_it_was_unpacked),
        cmocka_unit_test(copies_are_independent_in_any_thread)};
    return run_on_every_device(tests, DK_COUNT_OF(tests));
}
