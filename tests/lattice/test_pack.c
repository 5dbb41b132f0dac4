/* A packed lattice comes back whole, or not at all. */
#include "lattice/element.h"
#include "lattice/pack.h"
#include "support/rig.h"

#include <stdlib.h>

static dk_buffer packed(const dk_lattice *lattice)
{
    dk_buffer bytes = {0};
    char little[30];
    assert_ok(dk_lattice_pack(lattice, little, sizeof little, &bytes.capacity));
    bytes.data = malloc(bytes.capacity);
    assert_ok(dk_lattice_pack(lattice, bytes.data, bytes.capacity, &bytes.size));
    assert_int_equal(bytes.size, bytes.capacity);
    return bytes;
}

/* So a new member cannot be left out of its list, unless it fits in the padding. */
static void assert_covers(const dk_field *fields, size_t size, size_t unlisted)
{
    uint8_t covered[1024] = {0};
    for (const dk_field *f = fields; f->name; f++)
        memset(covered + f->offset, 1, f->kind >= DK_FIELD_ARRAY ? sizeof(void *) : f->size);
    for (size_t i = 0; i < size; i += sizeof(double))
        unlisted -= !covered[i];
    assert_int_equal(unlisted, 0);
}

static void the_lists_have_every_field(void **state)
{
    (void)state;
    assert_covers(dk_element_fields, sizeof(dk_element), 2);
    assert_covers(dk_aperture_fields, sizeof(dk_aperture), 0);
    assert_covers(dk_lattice_def_fields, sizeof(dk_lattice_def), 0);
    assert_covers(dk_packed_fields[DK_PACKED_OPTIONS], sizeof(dk_read_def), 2);
}

static dk_lattice *ring_with_arrays(void)
{
    static double numbers[2 * DK_MAX_VERTICES];
    for (size_t i = 0; i < DK_COUNT_OF(numbers); i++)
        numbers[i] = random_within(1);
    dk_lattice *ring = small_ring();
    dk_aperture polygon = dk_aperture_default();
    dk_element map = dk_element_default(DK_MATRIX, "map", -0.0);
    dk_element rf = dk_element_default(DK_RF_MULTIPOLE, "", 0);
    polygon.vertex_count = DK_MAX_VERTICES;
    polygon.vertices = map.matrix = map.tensor = map.offset = numbers;
    map.aperture = rf.aperture = &polygon;
    rf.order = DK_MAX_ORDER;
    rf.normal = rf.skew = rf.normal_phase = rf.skew_phase = numbers + 1;
    rf.entrance = rf.exit = (const dk_frame *)numbers;
    const dk_patch turned = dk_patch_of(1, 2, 3, 0.4, 0.5, 0.6);
    rf.misalignment = &turned;
    assert_ok(dk_lattice_append(ring, &map));
    assert_ok(dk_lattice_append(ring, &rf));
    return ring;
}

static void every_bit_comes_back(void **state)
{
    (void)state;
    dk_lattice *ring = ring_with_arrays(), *back = NULL;
    dk_buffer bytes = packed(ring);
    assert_ok(dk_lattice_unpack(bytes.data, bytes.size, &back));
    assert_int_equal(dk_lattice_count(back), dk_lattice_count(ring));
    for (size_t i = 0; i < dk_lattice_count(ring); i++)
        assert_true(dk_elements_equal(dk_lattice_element(back, i), dk_lattice_element(ring, i)));
    assert_true(signbit(dk_lattice_element(back, dk_lattice_find(back, "map", 0))->length));
    dk_lattice_def def = dk_lattice_get_def(ring);
    const dk_lattice_def def_back = dk_lattice_get_def(back);
    assert_false(dk_fields_merge(dk_lattice_def_fields, &def, &def, &def_back));
    dk_buffer_free(&bytes);
    dk_lattice_destroy(&back);
    dk_lattice_destroy(&ring);
}

static void assert_refused(dk_buffer bytes, const char *message)
{
    dk_lattice *lattice = NULL;
    assert_fails(dk_lattice_unpack(bytes.data, bytes.size, &lattice), DK_BAD_INPUT, message);
    assert_null(lattice);
}

static void seal(dk_buffer bytes)
{
    const dk_pack_header header = dk_pack_header_of(bytes.data, bytes.size);
    memcpy(bytes.data, &header, sizeof header);
}

static void damage_and_later_releases_are_told(void **state)
{
    (void)state;
    dk_lattice *ring = small_ring();
    dk_buffer bytes = packed(ring);
    const dk_buffer cut = {bytes.data, bytes.size - 1, 0};
    assert_refused((dk_buffer){0}, "not a packed lattice");
    assert_refused(cut, "truncated");
    seal(cut);
    assert_refused(cut, "malformed");
    seal(bytes);
    *(char *)memmem(bytes.data, bytes.size, "thin_length", 11) = 'T'; /* which no element uses */
    assert_refused(bytes, "damaged");
    seal(bytes);
    dk_lattice_destroy(&ring);
    assert_ok(dk_lattice_unpack(bytes.data, bytes.size, &ring));
    *(char *)memmem(bytes.data, bytes.size, "steps", 5) = 'S';
    seal(bytes);
    assert_refused(bytes, "only a later release");
    bytes.data[offsetof(dk_pack_header, version)]++;
    assert_refused(bytes, "in format 2");
    dk_buffer_free(&bytes);
    dk_lattice_destroy(&ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_lists_have_every_field),
                                       cmocka_unit_test(every_bit_comes_back),
                                       cmocka_unit_test(damage_and_later_releases_are_told)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
