/* Shows images to the AT reader, which so sees exactly what is compared for edits. */
#include "image.h"

#include <string.h>

static const field *find(const field *element, int name)
{
    return find_field(element + 1, after(element), name);
}

/* A name that images lack must not pass for an absent attribute. */
static int get_numbers(void *node, const char *name, double *values, int room)
{
    const int index = image_name_index(name);
    const field *f = find(node, index);
    if (!f || f->kind != FIELD_NUMBERS)
        return f || index < 0 ? DK_AT_NOT_NUMBERS : DK_AT_ABSENT;
    if (room > 0)
        memcpy(values, f + 1, (size_t)Py_MIN(room, (int)f->size) * sizeof *values);
    return f->count;
}

static void get_text(void *node, const char *name, char *text)
{
    const field *f = find(node, image_name_index(name));
    *text = 0;
    if (f && f->kind == FIELD_TEXT)
        memcpy(text, f + 1, f->size * sizeof *f);
}

static dk_status put(dk_lattice *lattice, size_t index, const field *element)
{
    static const dk_at_access access = {get_numbers, get_text, NULL};
    void *node = (void *)element;
    return dk_at_put_elements(lattice, index, &access, &node, 1);
}

static size_t count_elements(conversion c)
{
    size_t count = 0;
    for (const field *f = c.begin; f < c.end; f = after(f))
        count++;
    return count;
}

/* A place in the old lattice, which only moves on. */
typedef struct {
    const field *element;
    size_t index;
} cursor;

/* Whether the old element at an index is the same. */
static bool was_at(cursor *c, conversion old, size_t index, const field *element)
{
    for (; c->index < index && c->element < old.end; c->index++)
        c->element = after(c->element);
    return c->element < old.end && c->element->size == element->size &&
           memcmp(c->element + 1, element + 1, element->size * sizeof *element) == 0;
}

/* An element is sought as far from the start as it is now, and as far from the end. */
dk_status image_convert(conversion fresh, conversion old)
{
    const size_t count = count_elements(fresh), old_count = count_elements(old);
    cursor head = {old.begin, 0}, tail = head;
    dk_status status = DK_OK;
    size_t i = 0;
    for (const field *f = fresh.begin; f < fresh.end && status == DK_OK; f = after(f), i++) {
        const cursor *found = was_at(&head, old, i, f) ? &head : NULL;
        if (!found && i + old_count >= count && was_at(&tail, old, i + old_count - count, f))
            found = &tail;
        if (!found)
            status = put(fresh.lattice, i, f);
        else if (fresh.lattice != old.lattice)
            status =
                dk_lattice_append(fresh.lattice, dk_lattice_element(old.lattice, found->index));
    }
    return status;
}
