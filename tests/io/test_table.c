/* Tables in memory, and from files. */
#include "support/rig.h"

#include <hdf5.h>

static const char *text_at(const dk_table *table, const char *name, size_t row)
{
    const dk_column column = dk_table_find(table, name);
    assert_int_equal(column.type, DK_COLUMN_TEXT);
    return dk_table_text(table, (size_t)((const int64_t *)column.values)[row]);
}

static double real_at(const dk_table *table, const char *name, size_t row)
{
    const dk_column column = dk_table_find(table, name);
    assert_int_equal(column.type, DK_COLUMN_REAL);
    return ((const double *)column.values)[row];
}

static void assert_stored(const dk_table *table, const char *path)
{
    dk_table *stored = NULL;
    assert_ok(dk_table_read(path, &stored));
    assert_string_equal(dk_table_kind(stored), dk_table_kind(table));
    assert_int_equal(dk_table_row_count(stored), dk_table_row_count(table));
    size_t i = 0;
    for (dk_column column; (column = dk_table_column(table, i)).name; i++) {
        assert_string_equal(dk_table_column(stored, i).name, column.name);
        for (size_t row = 0; row < dk_table_row_count(table); row++)
            if (column.type == DK_COLUMN_TEXT)
                assert_string_equal(text_at(stored, column.name, row),
                                    text_at(table, column.name, row));
            else
                assert_near(real_at(stored, column.name, row), real_at(table, column.name, row), 0);
    }
    assert_true(i > 10 && !dk_table_column(stored, i).name);
    dk_table_destroy(&stored);
}

static void test_tables_in_memory_are_those_of_the_files(void **state)
{
    (void)state;
    dk_lattice *ring = small_ring();
    dk_optics *optics = NULL;
    dk_table *twiss = NULL, *survey = NULL;
    assert_ok(dk_optics_create(ring, NULL, &optics));
    assert_ok(dk_optics_table(optics, &twiss));
    assert_ok(dk_survey_table(ring, &survey));
    const char *const paths[] = {scratch_path("a.csv"), scratch_path("a.tfs")};
    for (size_t i = 0; i < DK_COUNT_OF(paths); i++) {
        assert_ok(dk_optics_write(optics, paths[i]));
        assert_stored(twiss, paths[i]);
        assert_ok(dk_survey_write(ring, paths[i]));
        assert_stored(survey, paths[i]);
    }
    size_t i = 0;
    while (strcmp(dk_table_get_parameter(twiss, i).name, "q1") != 0)
        i++;
    assert_near(dk_table_get_parameter(twiss, i).value, dk_optics_get_summary(optics).tune[0], 0);
    dk_table_destroy(&twiss);
    dk_table_destroy(&survey);
    dk_optics_destroy(&optics);
    dk_lattice_destroy(&ring);
}

static void test_the_lattice_table_has_a_row_an_element(void **state)
{
    (void)state;
    const dk_element elements[] = {dk_element_default(DK_DRIFT, "=d,\"1\"", 3), magnet(0.5, 1, 4)};
    dk_lattice *line = lattice_of(electrons(), elements, DK_COUNT_OF(elements));
    dk_table *table = NULL;
    assert_ok(dk_lattice_table(line, &table));
    assert_int_equal(dk_table_row_count(table), 2);
    assert_string_equal(text_at(table, "keyword", 1), "QUADRUPOLE");
    assert_near(real_at(table, "S", 1), 3.5, 0);
    assert_near(real_at(table, "k1l", 1), 2, 0);
    assert_null(dk_table_find(table, "betx").name);
    dk_table_destroy(&table);

    const char *path = scratch_path("names.csv"); /* which keeps any name */
    assert_ok(dk_survey_table(line, &table));
    assert_ok(dk_survey_write(line, path));
    assert_stored(table, path);
    dk_table_destroy(&table);
    dk_lattice_destroy(&line);
}

static void test_a_name_may_lose_its_quotes(void **state)
{
    (void)state;
    dk_table *table = NULL;
    const char *path = scratch_file("saved.csv", "name,s,betx\n$START,0,1\n# a comment\nqf,1,2\n");
    assert_ok(dk_table_read(path, &table));
    assert_int_equal(dk_table_row_count(table), 2);
    assert_string_equal(text_at(table, "name", 0), "$START");
    dk_table_destroy(&table);
}

static void test_bad_text_is_refused_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "the file is empty"},
        {"a,b\n1,2\n", "no line names the columns"},
        {"s,betx\n0,1\n1\n", "bad.csv:3: there are 1 values for 2 columns"},
        {"s,betx\n0,1\n1,one\n", "bad.csv:3: column betx: 'one' is not a number"},
        {"x,px,y,py,t,pt\nn/a,0,0,0,0,0\n", "bad.csv:2: column x: 'n/a' is not a number"},
        {"s,betx,turn\n0,1,0.5\n", "'0.5' is not a whole number"},
        {"s,betx,S\n", "bad.csv:1: two columns are named S"},
        {"@ DRIFTKICK_FORMAT %d 99\n* S BETX\n", "update Driftkick"},
        {"\x89HDF\r\n", "truncated"}};
    for (size_t i = 0; i < DK_COUNT_OF(cases); i++) {
        dk_table *table = NULL;
        assert_fails(dk_table_read(scratch_file("bad.csv", cases[i][0]), &table), DK_BAD_INPUT,
                     cases[i][1]);
        assert_null(table);
    }
}

static const char *stored_beam(void)
{
    const char *path = scratch_path("beam.h5");
    particle p = {.z = {1e-3}, .lost_turn = 2, .lost_element = 5};
    dk_particles view = view_of(&p);
    view.id = &(int64_t){7};
    view.lost_turn = &p.lost_turn;
    view.lost_element = &p.lost_element;
    view.lost_cause = &(uint8_t){DK_LOST_AMPLITUDE};
    dk_writer *writer = NULL;
    assert_ok(dk_writer_open(path, &(dk_writer_def){.reference = protons().reference}, &writer));
    assert_ok(dk_writer_add_particles(writer, &(dk_place){.turn = 3}, &view));
    assert_ok(dk_writer_commit(&writer, 1));
    dk_writer_destroy(&writer);
    return path;
}

static void test_a_damaged_hdf5_file_is_refused(void **state)
{
    (void)state;
    dk_table *table = NULL;
    assert_ok(dk_table_read(stored_beam(), &table));
    assert_string_equal(text_at(table, "lost_cause", 0), "amplitude");
    dk_table_destroy(&table);

    /* The causes become one that does not exist, too many, and more than the file can hold. */
    static const hsize_t counts[] = {1, 2, 1ULL << 40};
    for (size_t i = 0; i < DK_COUNT_OF(counts); i++) {
        const char *path = stored_beam(), *name = "data/3/particles/beam/lostCause";
        const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
        const hid_t space = H5Screate_simple(1, &counts[i], NULL);
        assert_true(H5Ldelete(file, name, H5P_DEFAULT) >= 0);
        const hid_t causes =
            H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        if (counts[i] == 1)
            H5Dwrite(causes, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, &(int){9});
        assert_true(H5Dclose(causes) >= 0 && H5Sclose(space) >= 0 && H5Fclose(file) >= 0);
        assert_fails(dk_table_read(path, &table), DK_BAD_INPUT, "damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tables_in_memory_are_those_of_the_files),
        cmocka_unit_test(test_the_lattice_table_has_a_row_an_element),
        cmocka_unit_test(test_a_name_may_lose_its_quotes),
        cmocka_unit_test(test_bad_text_is_refused_with_its_line),
        cmocka_unit_test(test_a_damaged_hdf5_file_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
