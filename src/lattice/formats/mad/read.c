/* Runs the files of a MAD-X or MAD-8 job, and chooses its sequence. */
#include "lattice/formats/mad/arguments.h"
#include "lattice/formats/mad/build.h"
#include "lattice/formats/mad/program.h"

#include <string.h>

static bool can_be_chosen(const mad_model *m, dk_symbol symbol)
{
    const mad_template *line = mad_object_of(m, symbol)->line;
    return dk_mad_is_sequence(m, symbol) || (line && !line->formals[0]);
}

static void mark_members(const mad_model *m, const mad_object *object, char *is_member)
{
    for (size_t i = 0; object->sequence && i < mad_row_count(&object->sequence->row); i++) {
        const mad_node *node = mad_row_node(&object->sequence->row, i);
        if (node->nested)
            is_member[node->label.name] = 1;
    }
    for (const char *at = object->line ? object->line->text.start : ""; *at;) {
        const mad_word word = dk_mad_word_at(at);
        dk_symbol symbol = 0;
        if (word.length > 0 && dk_names_find(&m->names, word.start, word.length, &symbol))
            is_member[symbol] = 1;
        at += word.length ? word.length : 1;
    }
}

/* Those that no other holds; or all, if each is held by some other. */
static dk_status list_outermost(const mad_model *m, dk_names *names)
{
    dk_buffer is_member = {0};
    const size_t count = dk_names_count(&m->names);
    dk_status status = dk_buffer_append(&is_member, NULL, count);
    for (dk_symbol i = 0; i < count && status == DK_OK; i++)
        mark_members(m, mad_object_of(m, i), is_member.data);
    for (char held = 0; held < 2 && dk_names_count(names) == 0; held++)
        for (dk_symbol i = 0; i < count && status == DK_OK; i++)
            if (is_member.data[i] == held && can_be_chosen(m, i))
                status = dk_names_add(names, mad_name_of(m, i), strlen(mad_name_of(m, i)),
                                      &(dk_symbol){0});
    dk_buffer_free(&is_member);
    return status;
}

static dk_status choose_among(mad_model *m, const char *asked, const dk_names *outermost)
{
    char list[600];
    dk_names_list(outermost, list, sizeof list);
    if (dk_names_count(outermost) == 0)
        return MAD_FAIL("no sequence or line is defined; if another file has it, name them all in "
                        "the order that a job would call them");
    if (asked)
        return MAD_FAIL("there is no sequence or line '%.80s'; the outermost are: %s", asked, list);
    if (dk_names_count(outermost) > 1)
        return MAD_FAIL(
            "no USE says which sequence or line to read; give --sequence with one of: %s", list);
    return dk_mad_joined_symbol(m, dk_names_text(outermost, 0), "", &m->chosen.symbol);
}

static dk_status choose(mad_model *m, const char *asked)
{
    mad_label label = {m->used.symbol, m->used.is_set};
    if (asked)
        DK_TRY(dk_mad_label(m, (mad_word){asked, strlen(asked)}, &label));
    m->chosen.symbol = label.name;
    if (!label.occurrence || !can_be_chosen(m, label.name)) {
        dk_names outermost = {0};
        dk_status status = list_outermost(m, &outermost);
        if (status == DK_OK)
            status = choose_among(m, asked, &outermost);
        dk_names_free(&outermost);
        DK_TRY(status);
    }
    return dk_mad_sequence_of(m, m->chosen.symbol, &(mad_sequence *){NULL});
}

static dk_status run_job(mad_model *m, dk_source *source)
{
    DK_TRY(dk_mad_run_file(m, source->input.path, &source->input));
    for (size_t i = 0; i < source->more_count; i++)
        DK_TRY(dk_mad_run_file(m, source->more_paths[i], NULL));
    for (size_t i = 1; i < MAD_COUNT(mad_file, m->files); i++)
        DK_TRY(dk_lattice_add_called_file(source->lattice, MAD_ITEMS(mad_file, m->files)[i].path));
    m->final_random = m->random;
    const dk_status status = choose(m, source->options.sequence);
    return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "%s", source->input.path);
}

static dk_status read_job(dk_source *source, bool mad8)
{
    mad_model *m = NULL;
    dk_status status = dk_mad_model_create(mad8, &source->options, &m);
    if (status == DK_OK)
        status = run_job(m, source);
    if (status == DK_OK)
        return dk_source_build(source, (dk_recipe){m, &m->variables, dk_mad_build,
                                                   dk_mad_model_destroy, dk_mad_revise});
    dk_mad_model_destroy(m);
    return status;
}

dk_status dk_read_madx(dk_source *source)
{
    return read_job(source, false);
}

dk_status dk_read_mad8(dk_source *source)
{
    return read_job(source, true);
}
