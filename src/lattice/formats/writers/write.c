/* Tells the format, and does what all writers have in common. */
#include "base/error.h"
#include "base/number.h"
#include "io/output.h"
#include "lattice/element.h"
#include "lattice/formats/writers/pieces.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name, *endings;
    const dk_target *target;
} formats[] = {{"madx", "*.@(madx|mad)", &dk_madx_target},
               {"madx-seq", "*.seq", &dk_madx_sequence_target},
               {"at-mat", "*.mat", &dk_at_mat_target},
               {"at-json", "*.json", &dk_at_json_target},
               {"elegant", "*.lte", &dk_elegant_target},
               {"pals", "*.@(yaml|yml)", &dk_pals_target},
               {"trackcpp", "*.@(txt|flat)", &dk_trackcpp_target}};

static dk_status find_target(const char *name, const char *path, const dk_target **target)
{
    char names[128] = "";
    for (size_t i = 0; i < DK_COUNT_OF(formats); i++) {
        *target = formats[i].target;
        if (name ? strcasecmp(name, formats[i].name) == 0
                 : fnmatch(formats[i].endings, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return *target == &dk_at_mat_target && strcmp(path, "-") == 0
                       ? DK_FAIL(DK_BAD_INPUT, "a .mat file is not text; give it a name")
                       : DK_OK;
        dk_format(names + strlen(names), sizeof names - strlen(names), " %s", formats[i].name);
    }
    if (name)
        return DK_FAIL(DK_BAD_INPUT, "there is no format '%.40s'; these are written:%s", name,
                       names);
    return DK_FAIL(DK_BAD_INPUT,
                   "%s: the name does not tell the format; end it with .madx, .seq, .mat, .json, "
                   ".lte, .yaml or .txt, or name one of these:%s",
                   path, names);
}

void dk_keep(dk_writer_job *w, dk_status status)
{
    if (w->status == DK_OK)
        w->status = status;
}

void dk_refuse(dk_writer_job *w, bool condition, const char *text)
{
    if (condition && w->status == DK_OK)
        w->status = DK_FAIL(DK_BAD_INPUT, "%s", text);
}

typedef struct {
    dk_write_note note;
    size_t last; /* element that it has counted */
} tally;

void dk_note(dk_writer_job *w, bool condition, const char *text)
{
    if (!condition)
        return;
    const bool counts = w->index < dk_lattice_count(w->lattice);
    tally *notes = (tally *)w->notes.data;
    for (size_t i = 0; i < w->notes.size / sizeof *notes; i++)
        if (strcmp(notes[i].note.text, text) == 0) {
            if (notes[i].note.count == 0 && counts)
                notes[i].note.first = w->index;
            notes[i].note.count += counts && notes[i].last != w->index;
            notes[i].last = w->index;
            return;
        }
    const tally added = {{text, counts, counts ? w->index : 0}, w->index};
    dk_keep(w, dk_buffer_append(&w->notes, &added, sizeof added));
}

// NOLINTNEXTLINE(misc-no-recursion): a part has fewer parts than its owner
void dk_write_piece(dk_writer_job *w, const dk_element *element)
{
    const size_t waiting = w->later.size;
    dk_piece piece;
    if (w->status != DK_OK)
        return;
    dk_load_piece(w, element, &piece);
    w->target->piece(w, &piece);
    while (w->later.size > waiting) {
        w->later.size -= sizeof(dk_element *);
        const dk_element *next = *(const dk_element **)(w->later.data + w->later.size);
        dk_write_piece(w, next);
        dk_element_release(next);
    }
}

void dk_write_beside(dk_writer_job *w, int end, dk_element part)
{
    char name[DK_MAX_NAME + 1];
    dk_format(name, sizeof name, "%.*s_%s",
              (int)(w->target->syntax.longest - 1 - strlen(part.name)),
              dk_lattice_element(w->lattice, w->index)->name, part.name);
    part.name = name;
    if (end == 0) {
        dk_write_piece(w, &part);
        return;
    }
    const dk_element *copy = dk_element_copy(&part);
    dk_keep(w, copy ? dk_buffer_reserve(&w->later, sizeof(dk_element *)) : DK_OUT_OF_MEMORY());
    if (w->status != DK_OK)
        dk_element_release(copy);
    else
        dk_keep(w, dk_buffer_append(&w->later, (const void *)&copy, sizeof(dk_element *)));
}

static void survey(dk_writer_job *w)
{
    w->length = dk_lattice_length(w->lattice);
    w->ring = dk_lattice_is_ring(w->lattice);
    for (size_t i = 0; i < dk_lattice_count(w->lattice); i++) {
        const dk_element *e = dk_lattice_element(w->lattice, i);
        const dk_radiation radiation = dk_written_radiation(w, e);
        w->radiation = radiation > w->radiation ? radiation : w->radiation;
        if (dk_has_rf(e))
            *(dk_written_rf(w, e) ? &w->rf : &w->rf_off) = true;
        if (e->kind == DK_CAVITY && e->cavity.frequency > 0)
            w->frequency = fmin(e->cavity.frequency, w->frequency > 0 ? w->frequency : INFINITY);
    }
    if (w->options.apertures != DK_AS_STORED)
        w->def.apertures = w->options.apertures == DK_ON;
}

static void write_lattice(dk_writer_job *w)
{
    const size_t count = dk_lattice_count(w->lattice);
    survey(w);
    w->index = count;
    dk_reserve_names(w);
    w->target->begin(w);
    for (w->index = 0; w->index < count && w->status == DK_OK; w->index++) {
        const dk_element *e = dk_lattice_element(w->lattice, w->index);
        dk_write_piece(w, e);
        w->reference.energy += e->energy_change;
        if (w->status == DK_BAD_INPUT)
            dk_error_prefix("element %zu (%.80s)", w->index, e->name);
    }
    if (w->status == DK_OK)
        w->target->end(w);
}

static dk_status save(const dk_buffer *text, const char *path)
{
    dk_output output;
    dk_status status = dk_output_open(&output, path);
    if (status == DK_OK)
        status = dk_output_write(&output, text->data, text->size);
    if (status == DK_OK)
        status = dk_output_close(&output);
    if (status == DK_OK)
        status = dk_output_publish(&output);
    dk_output_discard(&output);
    return status;
}

dk_status dk_lattice_write(const dk_lattice *lattice, const char *path, const dk_write_def *def)
{
    dk_writer_job w = {.lattice = lattice,
                       .options = def ? *def : (dk_write_def){0},
                       .def = dk_lattice_get_def(lattice),
                       .reference = dk_lattice_get_def(lattice).reference};
    DK_TRY(find_target(w.options.format, path, &w.target));
    if (dk_lattice_count(lattice) == 0)
        return DK_FAIL(DK_BAD_INPUT, "the lattice has no elements to write");
    const locale_t previous = uselocale(dk_c_locale());
    write_lattice(&w);
    uselocale(previous);
    w.status = w.status == DK_OK ? save(&w.text, path) : DK_FAIL_AT(w.status, "%s", path);
    for (size_t at = 0; w.status == DK_OK && w.options.on_note && at < w.notes.size;
         at += sizeof(tally))
        w.options.on_note(w.options.user, &((const tally *)(w.notes.data + at))->note);
    dk_buffer *buffers[] = {&w.later, &w.notes, &w.text, &w.attributes, &w.extra[0], &w.extra[1]};
    for (size_t i = 0; i < DK_COUNT_OF(buffers); i++)
        dk_buffer_free(buffers[i]);
    dk_catalog_free(&w);
    return w.status;
}
