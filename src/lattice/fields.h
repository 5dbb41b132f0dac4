/* The fields of a struct by name, for storing and for merging. A list ends with a NULL name. */
#ifndef DK_LATTICE_FIELDS_H
#define DK_LATTICE_FIELDS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    DK_FIELD_NUMBER,
    DK_FIELD_FLAG,
    DK_FIELD_ARRAY,   /* this and the rest point to doubles, or are NULL */
    DK_FIELD_SERIES,  /* one for each order of an element */
    DK_FIELD_VERTICES /* two for each vertex of an aperture */
} dk_field_kind;

typedef struct {
    const char *name;
    dk_field_kind kind;
    size_t offset, size; /* the size of the value or of the array; 0 where that varies */
} dk_field;

/* clang-format off */
#define DK_FIELD(type, field)                                                        \
    {#field, _Generic(((type *)0)->field, bool: DK_FIELD_FLAG, default: DK_FIELD_NUMBER), \
     offsetof(type, field), sizeof(((type *)0)->field)}
/* clang-format on */

extern const dk_field dk_element_fields[]; /* all but the name and the aperture */
extern const dk_field dk_aperture_fields[], dk_lattice_def_fields[];

/* The value or the array, and its size. */
static inline const void *dk_field_bytes(const dk_field *field, const void *record)
{
    const void *place = (const char *)record + field->offset;
    return field->kind >= DK_FIELD_ARRAY ? *(const double *const *)place : place;
}

size_t dk_field_size(const dk_field *field, const void *record);

/* Give `edited` each field of fixed size in which `after` differs from `before`, if any. */
bool dk_fields_merge(const dk_field *fields, void *edited, const void *before, const void *after);

#endif
