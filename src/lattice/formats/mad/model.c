#include "lattice/formats/mad/model.h"

#include "lattice/formats/mad/values.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WORK = 1000000000, WORK_PER_BYTE = 1000 };

dk_status dk_mad_model_create(bool mad8, const dk_read_def *options, mad_model **out)
{
    static const char *const keys[] = MAD_KEYS;
    mad_model *m = *out = malloc(sizeof *m);
    if (!m)
        return DK_OUT_OF_MEMORY();
    *m = (mad_model){.mad8 = mad8, .options = *options, .rbarc = !mad8, .thin_foc = true};
    dk_mad_random_seed(&m->random, MAD_DEFAULT_SEED);
    for (size_t i = 0; i < DK_COUNT_OF(keys); i++)
        DK_TRY(dk_names_add(&m->words, keys[i], strlen(keys[i]), &(dk_symbol){0}));
    DK_TRY(dk_mad_joined_symbol(m, "beam", "", &m->beam));
    DK_TRY(dk_mad_joined_symbol(m, "drift", "%", &m->drift));
    mad_object_of(m, m->drift)->keyword = "drift";
    mad_object_of(m, m->drift)->parent = m->drift;
    return dk_mad_start_variables(m);
}

void dk_mad_sequence_clear(mad_sequence *sequence)
{
    dk_mad_row_free(&sequence->row);
    dk_buffer_free(&sequence->initial);
    dk_buffer_free(&sequence->errors);
    dk_buffer_free(&sequence->error_index.slots);
    *sequence = (mad_sequence){0};
}

void dk_mad_model_destroy(void *model)
{
    mad_model *m = model;
    if (!m)
        return;
    for (dk_symbol i = 0; i < MAD_COUNT(mad_object, m->objects); i++) {
        mad_object *object = mad_object_of(m, i);
        if (object->sequence)
            dk_mad_sequence_clear(object->sequence);
        dk_buffer_free(&object->attributes);
        free(object->sequence);
        free(object->line);
        free(object->macro);
    }
    for (size_t i = 0; i < MAD_COUNT(mad_file, m->files); i++)
        dk_mad_file_free(MAD_ITEMS(mad_file, m->files) + i);
    for (int i = 0; i < MAD_NOTE_KINDS; i++)
        dk_names_free(&m->notes[i]);
    dk_names *const sets[] = {&m->names, &m->words, &m->paths, &m->missed};
    for (size_t i = 0; i < DK_COUNT_OF(sets); i++)
        dk_names_free(sets[i]);
    dk_buffer *const buffers[] = {&m->objects,       &m->files,     &m->selections[0],
                                  &m->selections[1], &m->directory, &m->arguments,
                                  &m->scratch,       &m->placed};
    for (size_t i = 0; i < DK_COUNT_OF(buffers); i++)
        dk_buffer_free(buffers[i]);
    dk_mad_row_free(&m->expansion);
    dk_variables_free(&m->variables);
    free(m);
}

dk_status dk_mad_symbol(mad_model *m, const char *name, size_t length, dk_symbol *symbol)
{
    DK_TRY(dk_buffer_reserve(&m->objects, sizeof(mad_object)));
    DK_TRY(dk_names_add(&m->names, name, length, symbol));
    if (*symbol < MAD_COUNT(mad_object, m->objects))
        return DK_OK;
    m->work += 1000;
    return dk_buffer_append(&m->objects, NULL, sizeof(mad_object));
}

dk_status dk_mad_joined_symbol(mad_model *m, const char *head, const char *tail, dk_symbol *symbol)
{
    char name[2 * DK_MAX_NAME];
    dk_format(name, sizeof name, "%s%s", head, tail);
    return dk_mad_symbol(m, name, strlen(name), symbol);
}

dk_status dk_mad_sequence_of(mad_model *m, dk_symbol symbol, mad_sequence **sequence)
{
    mad_object *object = mad_object_of(m, symbol);
    if (!object->sequence)
        object->sequence = calloc(1, sizeof *object->sequence);
    *sequence = object->sequence;
    return *sequence ? DK_OK : DK_OUT_OF_MEMORY();
}

bool dk_mad_is_sequence(const mad_model *m, dk_symbol symbol)
{
    const mad_sequence *sequence = mad_object_of(m, symbol)->sequence;
    return sequence && sequence->row.nodes.size > 0;
}

dk_status dk_mad_note(mad_model *m, mad_note kind, const char *format, ...)
{
    char text[DK_MAX_NAME + 1];
    va_list arguments;
    va_start(arguments, format);
    dk_format_text(text, sizeof text, format, arguments);
    va_end(arguments);
    m->work += 500;
    return dk_names_add(&m->notes[kind], text, strlen(text), &(dk_symbol){0});
}

/* What is kept costs more than its time, so that memory has a bound too. */
size_t dk_mad_spent(const mad_model *m)
{
    const dk_variables *v = &m->variables;
    return m->work + 16 * v->total_work + 4 * v->code.size + 16 * v->slots.size;
}

dk_status dk_mad_spend(mad_model *m, size_t work)
{
    m->work += work;
    const size_t spent = dk_mad_spent(m);
    if (m->loops > 0 && spent > m->loop_start + MAX_WORK)
        return MAD_FAIL("the loop has run past the limit of work, of some millions of statements; "
                        "it is probably endless");
    if (spent > MAX_WORK + WORK_PER_BYTE * m->bytes + m->credit)
        return MAD_FAIL("the work that the program asks for is past the limit for its size; it "
                        "may be endless");
    return DK_OK;
}

static const mad_file *file_of(const mad_model *m, const char *place)
{
    for (size_t i = 0; i < MAD_COUNT(mad_file, m->files); i++) {
        const mad_file *file = MAD_ITEMS(mad_file, m->files) + i;
        if (file->clean && (uintptr_t)place - (uintptr_t)file->clean <= file->size)
            return file;
    }
    return NULL;
}

dk_status dk_mad_remark_at(mad_model *m, const char *place, const char *format, ...)
{
    const mad_file *file = file_of(m, place);
    if (!file || dk_names_count(&m->notes[MAD_REMARKS]) >= MAD_MAX_REMARKS)
        return DK_OK;
    char text[DK_MAX_NAME + 1];
    va_list arguments;
    va_start(arguments, format);
    dk_format_text(text, sizeof text, format, arguments);
    va_end(arguments);
    const size_t line = dk_place_in_text(file->written, file->written + (place - file->clean)).line;
    m->work += (size_t)(place - file->clean);
    const char *slash = strrchr(file->path, '/');
    return dk_mad_note(m, MAD_REMARKS, "line %zu of %.80s: %s", line,
                       slash ? slash + 1 : file->path, text);
}

dk_status dk_mad_failed_at(mad_model *m, dk_status status, const char *place)
{
    if (status == DK_OK || m->error != MAD_UNPLACED)
        return status;
    const mad_file *file = file_of(m, place);
    m->error = MAD_PLACED;
    if (!file)
        return DK_FAIL_AT(status, "%s", m->job);
    return dk_failed_at(status, file->path, file->written, file->written + (place - file->clean));
}
