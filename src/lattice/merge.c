/* A three-way merge: of the user's edits of one build, and of what the next build changes. */
#include "base/error.h"
#include "lattice/element.h"
#include "lattice/fields.h"
#include "lattice/knobs.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const dk_lattice *edited, *before, *after;
    dk_lattice *merged;
    uint32_t *partner; /* for each element of `before`, its index in `after` or DK_NO_ORIGIN */
} merger;

typedef struct {
    size_t first, end;
} stretch;

/* Readers number the drifts that they make, so only other names tell which element is which. */
static bool is_same_place(const dk_element *a, const dk_element *b)
{
    return a == b || (a->kind == DK_DRIFT && b->kind == DK_DRIFT) || strcmp(a->name, b->name) == 0;
}

static bool is_drift(const dk_lattice *lattice, size_t index)
{
    return dk_lattice_element(lattice, index)->kind == DK_DRIFT;
}

static size_t outer(const stretch *s, bool from_end)
{
    return from_end ? s->end - 1 : s->first;
}

static void shorten(stretch *s, bool from_end)
{
    s->first += !from_end;
    s->end -= from_end;
}

/* Pair elements from one end, past drifts that come and go, for as long as they agree. */
static void pair_up(merger *m, stretch *old, stretch *new, bool from_end)
{
    while (old->first < old->end && new->first < new->end) {
        const size_t b = outer(old, from_end), a = outer(new, from_end);
        const bool same =
            is_same_place(dk_lattice_element(m->before, b), dk_lattice_element(m->after, a));
        if (!same && !is_drift(m->before, b) && !is_drift(m->after, a))
            return;
        if (same)
            m->partner[b] = (uint32_t)a;
        if (same || is_drift(m->before, b))
            shorten(old, from_end);
        if (same || is_drift(m->after, a))
            shorten(new, from_end);
    }
}

static dk_status refuse(const dk_element *element, const char *change, const char *edit)
{
    return DK_FAIL(DK_BAD_INPUT, "that %s '%.80s', %s; set the variable before that edit is made",
                   change, element->name, edit);
}

static dk_status merge_element(const dk_element *edited, const dk_element *before,
                               const dk_element *after, const dk_element **out)
{
    if (dk_elements_equal(before, after) || dk_elements_equal(before, edited)) {
        *out = dk_element_share(dk_elements_equal(before, after) ? edited : after);
        return DK_OK;
    }
    const bool replaced = edited->kind != before->kind && edited->kind != after->kind;
    if (after->length != before->length && (replaced || edited->length != before->length))
        return refuse(before, "changes the length of", "whose length or kind was edited");
    *out = replaced ? dk_element_share(edited) : dk_element_merge(edited, before, after);
    const dk_status status = *out ? dk_element_check(*out) : DK_OUT_OF_MEMORY();
    if (status == DK_OK)
        return DK_OK;
    dk_element_release(*out);
    return DK_FAIL_AT(status, "the edits of '%.80s' cannot be kept", edited->name);
}

/* The elements that the user inserted at *index, which moves past them. */
static bool take_inserted(merger *m, size_t *index)
{
    const size_t first = *index, count = dk_lattice_count(m->edited);
    for (; *index < count && dk_lattice_origins(m->edited)[*index] == DK_NO_ORIGIN; ++*index)
        dk_lattice_push(m->merged, dk_element_share(dk_lattice_element(m->edited, *index)),
                        DK_NO_ORIGIN);
    return *index > first;
}

/* The new build's elements from *next up to `end`, which the old one lacks. */
static void take_new(merger *m, size_t *next, size_t end)
{
    for (; *next < end; ++*next)
        dk_lattice_push(m->merged, dk_element_share(dk_lattice_element(m->after, *next)),
                        (uint32_t)*next);
}

/* `edited` is what has become of the old build's element b; NULL if it was removed. */
static dk_status take_built(merger *m, size_t b, const dk_element *edited)
{
    const dk_element *before = dk_lattice_element(m->before, b), *copy = NULL;
    const dk_element *after = dk_lattice_element(m->after, m->partner[b]);
    if (!edited && (!after || after->length != before->length))
        return refuse(before, "changes the layout at", "which was removed");
    if (!after && !dk_elements_equal(edited, before))
        return refuse(before, "changes the layout at", "which was edited");
    if (!edited || !after)
        return DK_OK;
    DK_TRY(merge_element(edited, before, after, &copy));
    dk_lattice_push(m->merged, copy, m->partner[b]);
    return DK_OK;
}

/* An inserted element stays after the one that it follows, or else before the next, or last. */
static dk_status merge_elements(merger *m)
{
    const size_t count = dk_lattice_count(m->before), edited_count = dk_lattice_count(m->edited);
    const uint32_t *origins = dk_lattice_origins(m->edited);
    size_t index = 0, next = 0;
    for (size_t b = 0; b < count; b++) {
        const bool paired = m->partner[b] != DK_NO_ORIGIN;
        const bool adrift = b > 0 && m->partner[b - 1] == DK_NO_ORIGIN;
        if (paired && adrift)
            take_new(m, &next, m->partner[b]);
        if (take_inserted(m, &index) && adrift && !paired)
            return refuse(dk_lattice_element(m->edited, index - 1), "changes the layout around",
                          "which was inserted");
        if (paired) {
            take_new(m, &next, m->partner[b]);
            next++;
        }
        const bool present = index < edited_count && origins[index] == b;
        DK_TRY(take_built(m, b, present ? dk_lattice_element(m->edited, index++) : NULL));
    }
    take_new(m, &next, dk_lattice_count(m->after));
    (void)take_inserted(m, &index);
    return DK_OK;
}

/* Touch only what has changed, as trackers redo that. */
static dk_status adopt(dk_lattice *lattice, dk_lattice *merged)
{
    const size_t count = dk_lattice_count(lattice);
    if (count != dk_lattice_count(merged))
        return dk_lattice_move_in(lattice, 0, count, merged);
    for (size_t i = 0; i < count; i++) {
        const dk_element *element = dk_lattice_element(merged, i);
        if (element != dk_lattice_element(lattice, i))
            dk_lattice_put(lattice, i, dk_element_share(element));
        dk_lattice_origins(lattice)[i] = dk_lattice_origins(merged)[i];
    }
    return DK_OK;
}

static dk_status merge_into(dk_lattice *lattice, merger *m)
{
    stretch old = {0, dk_lattice_count(m->before)}, new = {0, dk_lattice_count(m->after)};
    size_t room = new.end;
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        room += dk_lattice_origins(lattice)[i] == DK_NO_ORIGIN;
    memset(m->partner, 0xff, old.end * sizeof *m->partner);
    pair_up(m, &old, &new, false);
    pair_up(m, &old, &new, true);
    DK_TRY(dk_lattice_reserve(m->merged, room));
    DK_TRY(merge_elements(m));
    return adopt(lattice, m->merged);
}

dk_status dk_lattice_merge(dk_lattice *lattice, const dk_lattice *before, const dk_lattice *after)
{
    const dk_lattice_def old = dk_lattice_get_def(before), new = dk_lattice_get_def(after);
    dk_lattice_def def = dk_lattice_get_def(lattice);
    const bool def_changed = dk_fields_merge(dk_lattice_def_fields, &def, &old, &new);
    merger m = {lattice, before, after, NULL, NULL};
    DK_TRY(dk_lattice_create(&def, &m.merged));
    m.partner = malloc((dk_lattice_count(before) + 1) * sizeof *m.partner);
    const dk_status status = m.partner ? merge_into(lattice, &m) : DK_OUT_OF_MEMORY();
    free(m.partner);
    dk_lattice_destroy(&m.merged);
    return status == DK_OK && def_changed ? dk_lattice_set_def(lattice, &def) : status;
}
