/* Xsuite's JSON: a Line, alone or wrapped, or an Environment of several. */
#include "lattice/formats/source.h"
#include "lattice/formats/xsuite/records.h"

#include <string.h>

typedef struct {
    xs_model *model;
    json_object *root;
    json_object *line;
    json_object *holder; /* of the variables: the line, or its environment */
    const char *name;    /* of the line, in an environment */
} document;

static json_object *object_in(json_object *object, const char *name)
{
    return dk_xs_member(object, name, json_type_object);
}

/* The failure, which is about this key or text of the file. */
static dk_status about(xs_model *model, const char *text, dk_status status)
{
    if (status != DK_OK)
        dk_format(model->culprit, XS_CULPRIT, "\"%s\"", text);
    return status;
}

static dk_status choose_line(document *d, const char *wanted)
{
    json_object *lines = object_in(d->root, "lines"), *wrapped = object_in(d->root, "line");
    d->holder = d->line = wrapped && !lines ? wrapped : d->root;
    if (!lines)
        return wanted ? DK_FAIL(DK_BAD_INPUT, "the file holds one line, so there is none to choose")
                      : DK_OK;
    char names[256] = "";
    d->line = NULL;
    json_object_object_foreach(lines, name, line)
    {
        dk_format(names + strlen(names), sizeof names - strlen(names), " %s", name);
        if (wanted ? strcmp(name, wanted) == 0 : json_object_object_length(lines) == 1) {
            d->line = line;
            d->name = name;
        }
    }
    if (d->line)
        return DK_OK;
    if (wanted)
        return DK_FAIL(DK_BAD_INPUT, "there is no line '%.80s'; the file has:%s", wanted, names);
    if (!names[0])
        return DK_FAIL(DK_BAD_INPUT, "the environment has no line; add one with new_line");
    return DK_FAIL(DK_BAD_INPUT, "the file has several lines; choose one with --sequence:%s",
                   names);
}

static dk_status read_line(const document *d)
{
    xs_model *model = d->model;
    json_object *names = dk_xs_member(d->line, "element_names", json_type_array), *elements = NULL;
    if (!names)
        return about(model, "element_names",
                     DK_FAIL(DK_BAD_INPUT,
                             "the line has no list of \"element_names\"; if it is still "
                             "being composed, call its end_compose() before saving it"));
    if (json_object_array_length(names) > DK_MAX_ELEMENTS)
        return DK_FAIL(DK_BAD_INPUT, "the line is past the limit of %d elements", DK_MAX_ELEMENTS);
    if (!json_object_object_get_ex(d->line, "elements", &elements))
        (void)json_object_object_get_ex(d->holder, "elements", &elements);
    DK_TRY(dk_xs_read_elements(model, elements, names));
    for (size_t i = 0; i < json_object_array_length(names); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(names, i));
        dk_symbol symbol = 0;
        name = name ? name : "null";
        if (!dk_names_find(&model->names, name, strlen(name), &symbol))
            return about(model, name,
                         DK_FAIL(DK_BAD_INPUT, "the line's element '%.80s' is not defined", name));
        DK_TRY(dk_buffer_append(&model->line, &symbol, sizeof symbol));
    }
    return DK_OK;
}

static dk_status read_particles(const document *d)
{
    xs_model *model = d->model;
    json_object *named = object_in(d->holder, "particles"), *given = NULL;
    named = named ? named : object_in(d->line, "env_particles");
    if (!json_object_object_get_ex(d->line, "particle_ref", &given) &&
        !json_object_object_get_ex(d->holder, "particle_ref", &given))
        given = object_in(d->root, "particle");
    const bool by_name = json_object_is_type(given, json_type_string);
    dk_symbol symbol = 0;
    if (named) {
        json_object_object_foreach(named, name, particle)
        {
            DK_TRY(dk_xs_read_particle(model, name, particle, &symbol));
            if (by_name && strcmp(name, json_object_get_string(given)) == 0)
                model->particle = symbol + 1;
        }
    }
    if (by_name && model->particle == XS_NONE)
        return about(model, "particle_ref",
                     DK_FAIL(DK_BAD_INPUT, "the reference particle '%.80s' is not defined",
                             json_object_get_string(given)));
    if (by_name || !given)
        return DK_OK;
    DK_TRY(dk_xs_read_particle(model, "particle_ref", given, &symbol));
    model->particle = symbol + 1;
    return DK_OK;
}

static bool is_set(json_object *config, const char *name)
{
    return json_object_get_boolean(json_object_object_get(config, name));
}

static dk_status read_config(const document *d)
{
    json_object *config = object_in(d->line, "config");
    json_object *limit = json_object_object_get(config, "XTRACK_GLOBAL_XY_LIMIT");
    d->model->exact_drifts = is_set(config, "XTRACK_USE_EXACT_DRIFTS");
    d->model->radiation = config && !is_set(config, "XTRACK_MULTIPOLE_NO_SYNRAD");
    d->model->xy_limit = !config                          ? 1
                         : json_object_get_boolean(limit) ? json_object_get_double(limit)
                                                          : 1e10;
    const struct {
        json_object *config;
        const char *name, *what;
    } lacked[] = {
        {config, "XTRACK_CAVITY_PRESERVE_ANGLE", "cavities that keep a particle's angles"},
        {object_in(d->line, "_extra_config"), "enable_time_dependent_vars",
         "variables that change from turn to turn"}};
    for (size_t i = 0; i < DK_COUNT_OF(lacked); i++)
        if (is_set(lacked[i].config, lacked[i].name))
            return about(d->model, lacked[i].name,
                         DK_FAIL(DK_BAD_INPUT, "%s asks for %s, which Driftkick does not have",
                                 lacked[i].name, lacked[i].what));
    return DK_OK;
}

static dk_status read_twiss_defaults(const document *d)
{
    static const char *const names[] = {"reverse", "delta0", "zeta0", "start",
                                        "end",     "betx",   "bety"};
    json_object *defaults = object_in(object_in(d->line, "_extra_config"), "twiss_default");
    for (size_t i = 0; i < DK_COUNT_OF(names); i++)
        if (is_set(defaults, names[i]))
            DK_TRY(dk_names_add(&d->model->twiss_defaults, names[i], strlen(names[i]),
                                &(dk_symbol){0}));
    return DK_OK;
}

static dk_status read_function(xs_model *model, const char *name, json_object *function)
{
    json_object *x = dk_xs_member(function, "x", json_type_array);
    json_object *y = dk_xs_member(function, "y", json_type_array);
    const size_t count = x ? json_object_array_length(x) : 0;
    if (count == 0 || !y || json_object_array_length(y) != count)
        return DK_FAIL(DK_BAD_INPUT, "the function '%.80s' needs lists x and y of one length",
                       name);
    dk_symbol symbol = 0;
    DK_TRY(dk_names_add(&model->functions, name, strlen(name), &symbol));
    DK_TRY(dk_buffer_append(&model->tables, NULL, sizeof(dk_buffer)));
    for (size_t i = 0; i < count; i++) {
        const double point[] = {json_object_get_double(json_object_array_get_idx(x, i)),
                                json_object_get_double(json_object_array_get_idx(y, i))};
        DK_TRY(dk_buffer_append((dk_buffer *)model->tables.data + symbol, point, sizeof point));
    }
    return DK_OK;
}

static dk_status read_values(xs_model *model, json_object *data)
{
    json_object *values = object_in(data, "var_values");
    json_object *functions = object_in(object_in(data, "functions"), "_funcs");
    if (values) {
        json_object_object_foreach(values, name, value)
        {
            dk_symbol symbol = 0;
            if (!dk_xs_is_number(value))
                continue;
            DK_TRY(dk_variables_symbol(&model->variables, name, strlen(name), &symbol));
            dk_variables_define(&model->variables, symbol,
                                (dk_expression){.value = json_object_get_double(value)});
        }
    }
    if (functions) {
        json_object_object_foreach(functions, name, function)
            DK_TRY(about(model, name, read_function(model, name, function)));
    }
    return DK_OK;
}

static const char *text_at(json_object *pair, size_t index)
{
    json_object *item =
        json_object_is_type(pair, json_type_array) ? json_object_array_get_idx(pair, index) : NULL;
    return json_object_is_type(item, json_type_string) ? json_object_get_string(item) : "";
}

static dk_status read_expressions(const document *d)
{
    xs_model *model = d->model;
    json_object *pairs = dk_xs_member(d->holder, "_var_manager", json_type_array);
    DK_TRY(read_values(model, object_in(d->holder, "_var_management_data")));
    for (size_t i = 0; pairs && i < json_object_array_length(pairs); i++) {
        json_object *pair = json_object_array_get_idx(pairs, i);
        const char *target = text_at(pair, 0);
        const dk_status status = dk_xs_bind(model, d->name, target, text_at(pair, 1));
        if (status != DK_OK)
            return about(model, target, DK_FAIL_AT(status, "the expression of %.120s", target));
    }
    for (dk_symbol r = 0; r < dk_names_count(&model->names); r++)
        for (xs_attribute *a = dk_xs_attribute(model, dk_xs_record(model, r)->attributes); a;
             a = dk_xs_attribute(model, a->next)) {
            double value = 0;
            if (a->bound)
                DK_TRY(
                    dk_xs_blame(model, r, dk_evaluate(&model->variables, a->expression, &value)));
            a->at_first = value;
        }
    dk_variables_touch(&model->variables);
    return DK_OK;
}

static dk_status read_document(document *d, const char *sequence)
{
    DK_TRY(choose_line(d, sequence));
    DK_TRY(read_config(d));
    DK_TRY(read_twiss_defaults(d));
    DK_TRY(read_line(d));
    DK_TRY(read_particles(d));
    return read_expressions(d);
}

/* json-c keeps no places, so look for the text that the failure is about. */
static dk_status locate(dk_source *source, const char *culprit, dk_status status)
{
    const char *text = NULL;
    size_t size = 0;
    DK_TRY(dk_source_bytes(source, &text, &size));
    const char *at = culprit[0] ? strstr(text, culprit) : NULL;
    return at ? dk_failed_at(status, source->input.path, text, at)
              : DK_FAIL_AT(status, "%s", source->input.path);
}

dk_status dk_read_xsuite(dk_source *source)
{
    char culprit[XS_CULPRIT] = "";
    document d = {.name = ""};
    DK_TRY(dk_source_json(source, &d.root));
    dk_status status = dk_xs_model_create(source->input.path, &d.model);
    if (status == DK_OK) {
        d.model->culprit = culprit;
        status = read_document(&d, source->options.sequence);
    }
    json_object_put(d.root);
    if (status != DK_OK)
        dk_xs_model_destroy(d.model);
    else
        status = dk_source_build(source, (dk_recipe){d.model, &d.model->variables, dk_xs_build,
                                                     dk_xs_model_destroy, dk_xs_revise});
    if (status != DK_OK)
        return locate(source, culprit, status);
    d.model->culprit = NULL;
    return DK_OK;
}
