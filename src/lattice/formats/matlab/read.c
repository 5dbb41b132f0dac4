/* AT's .m files. Setting a variable runs the program again, with that value in its assignments. */
#include "base/error.h"
#include "io/text_file.h"
#include "lattice/formats/matlab/program.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 64 << 20 };

typedef struct {
    dk_names names;  /* of the files' functions; the first, the lattice's own, is "" */
    dk_buffer paths; /* char *, by name: each is followed by the file's text */
    char *sequence;
    bool is_periodic; /* the file states a periodicity */
    dk_overrides overrides;
} model;

static const char *path_of(const model *files, dk_symbol file)
{
    return ((char *const *)files->paths.data)[file];
}

static const char *text_of(const model *files, dk_symbol file)
{
    return strchr(path_of(files, file), 0) + 1;
}

static dk_status keep_text(model *files, const char *name, dk_input *input, dk_symbol *file)
{
    const char *bytes = NULL;
    size_t size = 0;
    DK_TRY(dk_input_text(input, MAX_FILE_BYTES, &bytes, &size));
    DK_TRY(dk_buffer_reserve(&files->paths, sizeof(char *)));
    char *both = malloc(strlen(input->path) + size + 2);
    const dk_status status =
        both ? dk_names_add(&files->names, name, strlen(name), file) : DK_OUT_OF_MEMORY();
    if (status != DK_OK) {
        free(both);
        return status;
    }
    memcpy(stpcpy(both, input->path) + 1, bytes, size + 1);
    return dk_buffer_append(&files->paths, (const void *)&both, sizeof both);
}

static dk_status load(void *user, const char *name, const char **path, const char **text)
{
    model *files = user;
    dk_symbol file = 0;
    if (!dk_names_find(&files->names, name, strlen(name), &file)) {
        char wanted[PATH_MAX], beside[PATH_MAX];
        dk_format(wanted, sizeof wanted, "%s.m", name);
        if (!dk_lies_beside(path_of(files, 0), wanted, beside))
            return DK_OK;
        dk_input input = {0};
        dk_status status = dk_input_open(&input, beside);
        status = status == DK_OK ? keep_text(files, name, &input, &file) : status;
        dk_input_close(&input);
        DK_TRY(status);
    }
    *path = path_of(files, file);
    *text = text_of(files, file);
    return DK_OK;
}

static dk_status build(void *user, const dk_read_def *options, dk_lattice *lattice)
{
    model *files = user;
    dk_source source = {.options = *options, .lattice = lattice, .def = dk_lattice_def_default()};
    m_program program = {path_of(files, 0), text_of(files, 0), files->sequence, &source};
    const int64_t size = (int64_t)strlen(program.text);
    m_machine machine = {.load = load,
                         .overrides = &files->overrides,
                         .user = files,
                         .work_left = M_MAX_WORK + size,
                         .bytes_left = M_MAX_BYTES + M_BYTES_PER_BYTE * size};
    dk_status status = dk_m_run_program(&machine, &program);
    dk_m_free(&machine);
    DK_TRY(status);
    dk_overrides_commit(&files->overrides);
    files->is_periodic = source.periodicity != 0;
    dk_read_def_apply(options, &source.def.reference);
    status = dk_lattice_set_def(lattice, &source.def);
    if (status == DK_OK && !options->periods && source.periodicity > 1)
        status = dk_lattice_add_note(lattice, "a turn is %d copies of the stored cell",
                                     source.periodicity);
    if (status == DK_OK && !options->periods && files->is_periodic)
        status = dk_lattice_repeat(lattice, source.periodicity);
    return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "%s", program.path);
}

static void destroy(void *user)
{
    model *files = user;
    for (size_t i = 0; i < files->paths.size / sizeof(char *); i++)
        free(((char **)files->paths.data)[i]);
    dk_names_free(&files->names);
    dk_buffer_free(&files->paths);
    dk_overrides_free(&files->overrides);
    free(files->sequence);
    free(files);
}

dk_status dk_read_at_m(dk_source *source)
{
    model *files = calloc(1, sizeof *files);
    if (!files)
        return DK_OUT_OF_MEMORY();
    const char *sequence = source->options.sequence;
    files->sequence = sequence ? strdup(sequence) : NULL;
    dk_symbol file = 0;
    const dk_status status = sequence && !files->sequence
                                 ? DK_OUT_OF_MEMORY()
                                 : keep_text(files, "", &source->input, &file);
    if (status != DK_OK) {
        destroy(files);
        return status;
    }
    DK_TRY(dk_source_build(source,
                           (dk_recipe){files, &files->overrides.variables, build, destroy, NULL}));
    for (file = 1; file < dk_names_count(&files->names); file++)
        DK_TRY(dk_lattice_add_called_file(source->lattice, path_of(files, file)));
    source->periodicity = files->is_periodic;
    return DK_OK;
}

bool dk_looks_like_at_m(const char *text)
{
    static const char *const signs[] = {"atdrift(", "atquadrupole(", "atsbend(", "atmarker(",
                                        "Pass')"};
    for (size_t i = 0; i < DK_COUNT_OF(signs); i++)
        if (strstr(text, signs[i]))
            return true;
    return false;
}
