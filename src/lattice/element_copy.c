/* Elements as values: with all that they point to. */
#include "lattice/element.h"
#include "lattice/fields.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    atomic_size_t users;
    dk_element element; /* what it points to follows */
} shared_element;

/* X(pointer to a number for each order) */
#define SERIES(X) X(normal) X(skew) X(normal_phase) X(skew_phase)

/* X(pointer to plain numbers, their size for an element e) */
#define ARRAYS(X)                                                  \
    X(quad_fringe_integrals, DK_FRINGE_INTEGRALS * sizeof(double)) \
    X(matrix, 36 * sizeof(double))                                 \
    X(offset, 6 * sizeof(double))                                  \
    X(tensor, 216 * sizeof(double))                                \
    X(entrance, sizeof(dk_frame))                                  \
    X(exit, sizeof(dk_frame))                                      \
    X(misalignment, sizeof(dk_patch))                              \
    X(patch, sizeof(dk_patch))                                     \
    X(straight_body, sizeof(dk_straight_body))

/* clang-format off */
#define FACE_FIELDS(X, i)                                                                         \
    X(faces[i].angle) X(faces[i].fringe_integral) X(faces[i].curvature) X(faces[i].edge)          \
    X(faces[i].quad_fringe) X(faces[i].excess) X(faces[i].feed_down) X(kick[i])                   \
    X(cavity.end_focus[i])
#define FIELDS(X)                                                                                 \
    X(kind) X(length) X(drift) X(order) X(angle) X(vertical_angle) X(field_scale) X(dipole_error) \
    X(path) X(model) X(steps) X(radiation) X(radiation_exempt) X(gap) X(solenoid) X(tilt)         \
    X(cavity.voltage) X(cavity.frequency) X(cavity.time_lag) X(cavity.phase_lag) X(cavity.on)     \
    X(cavity.slips) X(cavity.model) X(integrator.flow) X(integrator.scheme) X(integrator.dipole)  \
    X(integrator.gradient) X(integrator.flat_field) X(thin_length) X(energy_change)               \
    X(matrix_coordinates) X(first_order) FACE_FIELDS(X, 0) FACE_FIELDS(X, 1)
#define PLANE_FIELDS(X, i) X(min[i]) X(max[i]) X(center[i]) X(half_axis[i]) X(flat[i])
#define APERTURE_FIELDS(X)                                                                        \
    X(exponent) X(after_exit) X(vertex_count) PLANE_FIELDS(X, 0) PLANE_FIELDS(X, 1)
/* clang-format on */

#define ELEMENT_FIELD(field) DK_FIELD(dk_element, field),
#define ELEMENT_SERIES(field) {#field, DK_FIELD_SERIES, offsetof(dk_element, field), 0},
#define ELEMENT_ARRAY(field, bytes) {#field, DK_FIELD_ARRAY, offsetof(dk_element, field), bytes},
#define APERTURE_FIELD(field) DK_FIELD(dk_aperture, field),

const dk_field dk_element_fields[] = {FIELDS(ELEMENT_FIELD) SERIES(ELEMENT_SERIES)
                                          ARRAYS(ELEMENT_ARRAY){0}};
const dk_field dk_aperture_fields[] = {
    {"vertices", DK_FIELD_VERTICES, offsetof(dk_aperture, vertices), 0},
    APERTURE_FIELDS(APERTURE_FIELD){0}};

static size_t series_size(const dk_element *element)
{
    return ((size_t)element->order + 1) * sizeof(double);
}

static size_t vertices_size(const dk_aperture *aperture)
{
    return (size_t)aperture->vertex_count * 2 * sizeof(double);
}

size_t dk_field_size(const dk_field *field, const void *record)
{
    return field->kind == DK_FIELD_SERIES     ? series_size(record)
           : field->kind == DK_FIELD_VERTICES ? vertices_size(record)
                                              : field->size;
}

/* Copy `size` bytes to *cursor and advance it. NULL stays NULL. */
static void *keep(char **cursor, const void *source, size_t size)
{
    if (!source)
        return NULL;
    *cursor += size;
    return memcpy(*cursor - size, source, size);
}

const dk_element *dk_element_copy(const dk_element *element)
{
    const dk_element *e = element;
    const char *name = e->name ? e->name : "";
    size_t size = sizeof(shared_element) + strlen(name) + 1;
#define ADD(field, bytes) size += e->field ? (bytes) : 0;
#define ADD_SERIES(field) ADD(field, series_size(e))
    SERIES(ADD_SERIES)
    ARRAYS(ADD)
    ADD(aperture, sizeof(dk_aperture) + vertices_size(e->aperture))
    shared_element *block = malloc(size);
    if (!block)
        return NULL;
    atomic_init(&block->users, 1);
    dk_element *copy = &block->element;
    char *cursor = (char *)(block + 1);
    *copy = *e;
#define KEEP(field, bytes) copy->field = keep(&cursor, e->field, bytes);
#define KEEP_SERIES(field) KEEP(field, series_size(e))
    SERIES(KEEP_SERIES)
    ARRAYS(KEEP)
    dk_aperture *aperture = keep(&cursor, e->aperture, sizeof *aperture);
    if (aperture)
        aperture->vertices = keep(&cursor, aperture->vertices, vertices_size(aperture));
    copy->aperture = aperture;
    copy->name = keep(&cursor, name, strlen(name) + 1);
    return copy;
}

static shared_element *block_of(const dk_element *copy)
{
    return (shared_element *)((const char *)copy - offsetof(shared_element, element));
}

const dk_element *dk_element_share(const dk_element *copy)
{
    atomic_fetch_add_explicit(&block_of(copy)->users, 1, memory_order_relaxed);
    return copy;
}

void dk_element_release(const dk_element *copy)
{
    if (copy && atomic_fetch_sub(&block_of(copy)->users, 1) == 1)
        free(block_of(copy));
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return a && b ? memcmp(a, b, size) == 0 : a == b;
}

#define SAME(field) &&a->field == b->field

static bool apertures_equal(const dk_aperture *a, const dk_aperture *b)
{
    if (!a || !b)
        return a == b;
    return true APERTURE_FIELDS(SAME) && same_bytes(a->vertices, b->vertices, vertices_size(a));
}

static bool names_equal(const dk_element *a, const dk_element *b)
{
    return strcmp(a->name ? a->name : "", b->name ? b->name : "") == 0;
}

bool dk_elements_equal(const dk_element *a, const dk_element *b)
{
#define SAME_ARRAY(field, bytes) &&same_bytes(a->field, b->field, bytes)
#define SAME_SERIES(field) SAME_ARRAY(field, series_size(a))
    return a == b || (apertures_equal(a->aperture, b->aperture) FIELDS(SAME) SERIES(SAME_SERIES)
                          ARRAYS(SAME_ARRAY) &&
                      names_equal(a, b));
}

bool dk_fields_merge(const dk_field *fields, void *edited, const void *before, const void *after)
{
    bool any = false;
    for (const dk_field *f = fields; f->name; f++) {
        if (f->size == 0 ||
            same_bytes(dk_field_bytes(f, before), dk_field_bytes(f, after), f->size))
            continue;
        memcpy((char *)edited + f->offset, (const char *)after + f->offset,
               f->kind == DK_FIELD_ARRAY ? sizeof(void *) : f->size);
        any = true;
    }
    return any;
}

static double term(const double *series, const dk_element *element, int order)
{
    return series && order <= element->order ? series[order] : 0;
}

/* An edit stays as an offset, as a field error does in MAD-X. */
static double merge_strength(double edited, double before, double after)
{
    return after == before ? edited : edited == before ? after : after + (edited - before);
}

const dk_element *dk_element_merge(const dk_element *edited, const dk_element *before,
                                   const dk_element *after)
{
    dk_element merged = *edited;
    (void)dk_fields_merge(dk_element_fields, &merged, before, after);
    merged.order = edited->order > after->order ? edited->order : after->order;
#define MERGE_SERIES(field)                                                                        \
    double field[DK_MAX_ORDER + 1];                                                                \
    for (int n = 0; n <= merged.order; n++)                                                        \
        (field)[n] = merge_strength(term(edited->field, edited, n),                                \
                                    term(before->field, before, n), term(after->field, after, n)); \
    merged.field = edited->field || after->field ? (field) : NULL;
    SERIES(MERGE_SERIES)
    for (int plane = 0; plane < 2; plane++)
        merged.kick[plane] =
            merge_strength(edited->kick[plane], before->kick[plane], after->kick[plane]);
    if (!apertures_equal(before->aperture, after->aperture))
        merged.aperture = after->aperture;
    if (names_equal(before, edited))
        merged.name = after->name;
    return dk_element_copy(&merged);
}
