/* PALS files. Setting a variable works through the document again, with that value. */
#include "lattice/formats/pals/facility.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    pals_document document;
    dk_overrides overrides;
    const char *sequence;
} model;

static dk_status add_notes(const pals_facility *f)
{
    enum { MAX_REMARKS = 100 };
    const struct {
        const char *what;
        const dk_names *names;
    } lists[] = {{"these have no effect on tracking, and are not used", &f->unused},
                 {"these match no element that is read", &f->unmatched}};
    for (dk_symbol i = 0; i < dk_names_count(&f->remarks) && i < MAX_REMARKS; i++)
        DK_TRY(dk_lattice_add_note(f->lattice, "%s", dk_names_text(&f->remarks, i)));
    for (size_t i = 0; i < DK_COUNT_OF(lists); i++) {
        char names[400];
        dk_names_list(lists[i].names, names, sizeof names);
        if (dk_names_count(lists[i].names) > 0)
            DK_TRY(dk_lattice_add_note(f->lattice, "%s: %s", lists[i].what, names));
    }
    return DK_OK;
}

static dk_status build(void *user, const dk_read_def *options, dk_lattice *lattice)
{
    model *file = user;
    const int64_t written = (int64_t)PALS_COUNT(file->document.store.blocks, void *); /* nodes */
    pals_facility f = {.document = &file->document,
                       .overrides = &file->overrides,
                       .sequence = file->sequence,
                       .options = options,
                       .lattice = lattice,
                       .work_left = PALS_MAX_WORK + PALS_WORK_PER_NODE * written};
    dk_status status = dk_pals_run(&f);
    status = status == DK_OK ? dk_pals_append_all(&f) : status;
    status = status == DK_OK ? add_notes(&f) : status;
    dk_pals_free(&f);
    if (status == DK_OK)
        dk_overrides_commit(&file->overrides);
    return status;
}

static void destroy(void *user)
{
    model *file = user;
    dk_pals_document_free(&file->document);
    dk_overrides_free(&file->overrides);
    free(file);
}

dk_status dk_read_pals(dk_source *source)
{
    model *file = calloc(1, sizeof *file);
    if (!file)
        return DK_OUT_OF_MEMORY();
    const char *sequence = source->options.sequence;
    file->document.lattice = source->lattice;
    file->sequence =
        sequence ? dk_yaml_keep(&file->document.store, sequence, strlen(sequence)) : NULL;
    const dk_status status = sequence && !file->sequence
                                 ? DK_OUT_OF_MEMORY()
                                 : dk_pals_load(&file->document, &source->input);
    if (status == DK_OK)
        return dk_source_build(source,
                               (dk_recipe){file, &file->overrides.variables, build, destroy, NULL});
    destroy(file);
    return status;
}

bool dk_looks_like_pals(const char *text)
{
    return strncmp(text, "PALS:", 5) == 0 || strstr(text, "\nPALS:") || strstr(text, "\rPALS:") ||
           (text[strspn(text, " \t\r\n")] == '{' && strstr(text, "\"PALS\""));
}
