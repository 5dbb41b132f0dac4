/* elegant's lattice files, and the command files that go with them. */
#include "lattice/formats/elegant/model.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool is_command_file(const char *text)
{
    return dk_has_line(text, "&run_setup") || dk_has_line(text, "&twiss_output") ||
           dk_has_line(text, "&change_particle");
}

bool dk_looks_like_elegant(const char *text)
{
    static const char *const own[] = {"kquad", "ksext", "csbend", "csrcsben", "edrift", "rfcw"};
    for (const char *at = strchr(text, ':'); at; at = strchr(at, ':')) {
        at += strspn(at, ": \t");
        for (size_t i = 0; i < DK_COUNT_OF(own); i++)
            if (strncasecmp(at, own[i], strlen(own[i])) == 0 && !strchr(text, ';'))
                return true;
    }
    return is_command_file(text) || dk_has_line(text, "#include:") ||
           (dk_has_line(text, "%") && strstr(text, " sto "));
}

/* elegant takes a line's name in capitals, which cannot find one that is quoted. */
static bool find_line(lte_model *model, const char *name)
{
    char capitals[DK_MAX_NAME + 2] = "";
    for (size_t i = 0; name[i] && i <= DK_MAX_NAME; i++)
        capitals[i] = (char)toupper((unsigned char)name[i]);
    return (dk_names_find(&model->names, name, strlen(name), &model->line) ||
            dk_names_find(&model->names, capitals, strlen(capitals), &model->line)) &&
           LTE_ITEMS(lte_node, model->nodes)[model->line].kind == LTE_LINE;
}

static dk_status choose_line(lte_model *model, const char *asked)
{
    const lte_attribute *use = lte_attribute_of(model, &model->setup, "USE_BEAMLINE");
    if (model->last_line == 0)
        return DK_FAIL(DK_BAD_INPUT, "there is no line; define one as 'NAME: LINE=(A,B)'");
    const char *last = dk_names_text(&model->names, model->last_line - 1);
    if (!asked && (use || model->use))
        asked = lte_string(model, use ? use->text : model->use);
    model->line = model->last_line - 1;
    model->guessed_line = !asked;
    if (asked && !find_line(model, asked))
        return DK_FAIL(DK_BAD_INPUT, "there is no line '%.80s'; the last that is defined is %s",
                       asked, last);
    return DK_OK;
}

/* Command files come first, as their variables and search path serve the lattice. */
static dk_status parse_files(lte_model *model, dk_source *source)
{
    uint32_t file = 0, lattices = 0;
    DK_TRY(lte_take_file(model, &source->input, &file));
    for (size_t i = 0; i < source->more_count; i++)
        DK_TRY(lte_read_file(model, source->more_paths[i], &file));
    const uint32_t given = file + 1;
    for (file = 0; file < given; file++)
        if (is_command_file(lte_file_text(model, file)))
            DK_TRY(lte_parse_commands(model, file));
    for (file = 0; file < given; file++)
        if (!is_command_file(lte_file_text(model, file))) {
            DK_TRY(lte_parse_lattice(model, file));
            lattices++;
        }
    const lte_attribute *named = lte_attribute_of(model, &model->setup, "LATTICE");
    if (lattices > 0 || !named)
        return DK_OK;
    const dk_status status = lte_find_file(model, named->text, named->place, &file);
    return status != DK_OK ? lte_failed_at(model, status, named->place)
                           : lte_parse_lattice(model, file);
}

static dk_status read_model(lte_model **model, dk_source *source)
{
    DK_TRY(lte_model_create(model));
    DK_TRY(parse_files(*model, source));
    const dk_status status = choose_line(*model, source->options.sequence);
    return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "%s", source->input.path);
}

dk_status dk_read_elegant(dk_source *source)
{
    lte_model *model = NULL;
    const dk_status status = read_model(&model, source);
    if (status != DK_OK) {
        lte_model_destroy(model);
        return status;
    }
    DK_TRY(dk_source_build(
        source, (dk_recipe){model, &model->variables, lte_build, lte_model_destroy, NULL}));
    for (uint32_t i = 1; i < LTE_COUNT(lte_file, model->files); i++)
        DK_TRY(
            dk_lattice_add_called_file(source->lattice, LTE_ITEMS(lte_file, model->files)[i].path));
    return DK_OK;
}
