/* An image is all that the AT reader may ask of a list of Python elements, as plain bytes. It holds
 * no reference, and equal images give equal lattices.
 *
 * Each element is a run of fields, of which the first says how long the run is. */
#ifndef DK_GLUE_AT_IMAGE_H
#define DK_GLUE_AT_IMAGE_H

#include <Python.h>
#include <driftkick/driftkick.h>

enum { MOST_NUMBERS = DK_MAX_ORDER + 1 }; /* the reader refuses more, so only their count is kept */

typedef enum { FIELD_ELEMENT, FIELD_NUMBERS, FIELD_TEXT, FIELD_OTHER } field_kind;

/* Its payload follows, padded with zeros to a whole number of fields. */
typedef struct {
    uint8_t name;  /* the index of dk_at_attribute_name */
    uint8_t kind;  /* field_kind */
    uint16_t size; /* of the payload, in fields */
    int32_t count; /* of the numbers */
} field;

_Static_assert(sizeof(field) == sizeof(double), "a number takes the room of a field");

static inline const field *after(const field *f)
{
    return f + 1 + f->size;
}

static inline const field *find_field(const field *first, const field *end, int name)
{
    for (const field *f = first; f < end; f = after(f))
        if (f->name == name)
            return f;
    return NULL;
}

/* Once, before any other. -1 with an exception on failure. */
int image_prepare(void);

/* The index of an attribute that the reader may ask for, or -1. */
int image_name_index(const char *name);

/* A bytearray, from a list; NULL with an exception on failure. */
PyObject *image_of(PyObject *elements);

/* A lattice, and the image that it was made from. */
typedef struct {
    dk_lattice *lattice;
    const field *begin, *end;
} conversion;

/* Convert only the elements that `old` lacks. The fresh lattice is either the old one, if both
 * images have as many elements, or an empty one. */
dk_status image_convert(conversion fresh, conversion old);

#endif
