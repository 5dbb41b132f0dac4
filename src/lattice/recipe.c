#include "base/error.h"
#include "lattice/knobs.h"
#include "lattice/texts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void dk_read_def_apply(const dk_read_def *options, dk_reference *reference)
{
    if (options->mass != 0 || options->charge != 0)
        *reference = (dk_reference){options->mass, options->charge, reference->energy, false};
    if (options->energy != 0)
        reference->energy = options->energy;
}

dk_status dk_lattice_follow(dk_lattice *lattice, dk_recipe recipe, const dk_read_def *options)
{
    dk_knobs *knobs = *dk_lattice_knobs(lattice) = calloc(1, sizeof *knobs);
    if (!knobs) {
        recipe.destroy(recipe.model);
        return DK_OUT_OF_MEMORY();
    }
    knobs->recipe = recipe;
    dk_read_def numbers = *options;
    numbers.sequence = numbers.format = NULL;
    return recipe.build(recipe.model, &numbers, lattice);
}

dk_reading *dk_reading_create(void)
{
    dk_reading *reading = calloc(1, sizeof *reading);
    if (reading)
        atomic_init(&reading->users, 1);
    return reading;
}

static dk_reading *share(dk_reading *reading)
{
    atomic_fetch_add(&reading->users, 1);
    return reading;
}

void dk_reading_release(dk_reading *reading)
{
    if (!reading || atomic_fetch_sub(&reading->users, 1) > 1)
        return;
    dk_buffer_free(&reading->paths);
    dk_buffer_free(&reading->format);
    dk_buffer_free(&reading->sequence);
    dk_names_free(&reading->variables);
    free(reading);
}

dk_status dk_knobs_begin(dk_lattice *lattice, dk_reading *reading, const dk_archive *archive)
{
    dk_knobs *knobs = *dk_lattice_knobs(lattice);
    const dk_names *names = &knobs->recipe.variables->names;
    knobs->reading = share(reading);
    DK_TRY(dk_archive_copy(archive, &knobs->archive));
    for (dk_symbol i = 0; i < dk_names_count(names); i++) {
        const char *name = dk_names_text(names, i);
        DK_TRY(dk_names_add(&reading->variables, name, strlen(name), &(dk_symbol){0}));
    }
    knobs->built_count = dk_lattice_count(lattice);
    for (uint32_t i = 0; i < knobs->built_count; i++)
        dk_lattice_origins(lattice)[i] = i;
    *dk_lattice_knobs(lattice) = NULL;
    const dk_status status = dk_lattice_copy(lattice, &knobs->built);
    *dk_lattice_knobs(lattice) = knobs;
    return status;
}

dk_status dk_knobs_copy(const dk_knobs *knobs, dk_knobs **out)
{
    dk_knobs *copy = *out = calloc(1, sizeof *copy);
    if (!copy)
        return DK_OUT_OF_MEMORY();
    copy->reading = share(knobs->reading);
    copy->built_count = knobs->built_count;
    DK_TRY(dk_archive_copy(&knobs->archive, &copy->archive));
    DK_TRY(dk_buffer_append(&copy->names, knobs->names.data, knobs->names.size));
    return dk_buffer_append(&copy->values, knobs->values.data, knobs->values.size);
}

/* NOLINTBEGIN(misc-no-recursion): the built lattice has no knobs */
static void drop_model(dk_knobs *knobs)
{
    if (knobs->recipe.model)
        knobs->recipe.destroy(knobs->recipe.model);
    knobs->recipe = (dk_recipe){0};
    dk_lattice_destroy(&knobs->built);
}

void dk_knobs_free(dk_knobs *knobs)
{
    if (!knobs)
        return;
    drop_model(knobs);
    dk_reading_release(knobs->reading);
    dk_archive_free(&knobs->archive);
    dk_buffer_free(&knobs->names);
    dk_buffer_free(&knobs->values);
    free(knobs);
}
/* NOLINTEND(misc-no-recursion) */

static dk_status build(dk_knobs *knobs, dk_lattice *lattice)
{
    const dk_read_def *options = &knobs->reading->options;
    dk_archive_use(&knobs->archive);
    const dk_status status = knobs->recipe.build(knobs->recipe.model, options, lattice);
    dk_archive_use(NULL);
    DK_TRY(status);
    dk_lattice_def def = dk_lattice_get_def(lattice);
    dk_read_def_apply(options, &def.reference);
    DK_TRY(dk_lattice_set_def(lattice, &def));
    return options->periods ? dk_lattice_repeat(lattice, options->periods) : DK_OK;
}

/* The caller destroys *out even on failure. */
static dk_status build_anew(dk_knobs *knobs, dk_lattice **out)
{
    const dk_lattice_def def = dk_lattice_def_default();
    dk_lattice_destroy(out);
    DK_TRY(dk_lattice_create(&def, out));
    return build(knobs, *out);
}

static dk_status find_variable(const dk_knobs *knobs, const char *name, dk_symbol *symbol)
{
    if (knobs && dk_names_find(&knobs->recipe.variables->names, name, strlen(name), symbol))
        return DK_OK;
    return DK_FAIL(DK_BAD_INPUT, "the lattice has no variable '%.80s'%s", name,
                   knobs ? "" : ": its format has none");
}

/* A variable that was set may be one that only a build with other values has. */
static dk_status set_again(dk_knobs *knobs)
{
    const double *value = (const double *)knobs->values.data;
    for (const char *name = NULL; (name = dk_texts_next(&knobs->names, name)); value++) {
        dk_symbol symbol = 0;
        DK_TRY(dk_variables_symbol(knobs->recipe.variables, name, strlen(name), &symbol));
        dk_variables_define(knobs->recipe.variables, symbol, (dk_expression){.value = *value});
    }
    return knobs->names.size > 0 ? build_anew(knobs, &knobs->built) : DK_OK;
}

static dk_status read_again(dk_knobs *knobs)
{
    dk_archive kept = {.files = knobs->archive.files, .sealed = true};
    DK_TRY(dk_reading_run(knobs->reading, &kept, &knobs->built));
    dk_knobs **fresh = dk_lattice_knobs(knobs->built);
    knobs->recipe = (*fresh)->recipe;
    free(*fresh); /* it holds nothing else yet */
    *fresh = NULL;
    DK_TRY(set_again(knobs));
    if (dk_lattice_count(knobs->built) != knobs->built_count)
        return DK_FAIL(DK_BAD_INPUT,
                       "this release makes %zu elements of them, not %zu; load them anew",
                       dk_lattice_count(knobs->built), (size_t)knobs->built_count);
    return DK_OK;
}

static dk_status need_model(dk_knobs *knobs)
{
    const dk_status status = !knobs || knobs->recipe.model ? DK_OK : read_again(knobs);
    if (status == DK_OK)
        return DK_OK;
    drop_model(knobs);
    return DK_FAIL_AT(status, "cannot get the variables from the lattice's copies of its files");
}

dk_status dk_lattice_get_variable(dk_lattice *lattice, const char *name, double *value)
{
    dk_knobs *knobs = *dk_lattice_knobs(lattice);
    dk_symbol symbol = 0;
    DK_TRY(need_model(knobs));
    DK_TRY(find_variable(knobs, name, &symbol));
    return dk_variable_value(knobs->recipe.variables, symbol, value);
}

/* There is room for it. */
static void remember(dk_knobs *knobs, const char *name, double value)
{
    size_t index = 0;
    if (!dk_texts_find(&knobs->names, name, &index)) {
        (void)dk_texts_add(&knobs->names, name);
        knobs->values.size += sizeof value;
    }
    ((double *)knobs->values.data)[index] = value;
}

static bool keeps_energy(const dk_lattice *lattice)
{
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        if (dk_lattice_element(lattice, i)->energy_change != 0)
            return false;
    return true;
}

static bool revise(dk_knobs *knobs, dk_lattice **out)
{
    const dk_recipe *recipe = &knobs->recipe;
    const dk_lattice_def def = dk_lattice_def_default();
    dk_lattice *scratch = NULL;
    dk_archive_use(&knobs->archive);
    const bool revised = recipe->revise && recipe->variables->trace.current &&
                         keeps_energy(knobs->built) && dk_lattice_create(&def, &scratch) == DK_OK &&
                         dk_lattice_copy(knobs->built, out) == DK_OK &&
                         recipe->revise(recipe->model, &knobs->reading->options, scratch, *out) &&
                         keeps_energy(scratch);
    dk_archive_use(NULL);
    dk_lattice_destroy(&scratch);
    return revised;
}

static dk_status rebuild(dk_lattice *lattice, dk_knobs *knobs)
{
    dk_lattice *built = NULL, *unused = knobs->built;
    dk_status status = revise(knobs, &built) ? DK_OK : build_anew(knobs, &built);
    if (status == DK_OK)
        status = dk_lattice_merge(lattice, knobs->built, built);
    if (status == DK_OK) {
        knobs->built = built;
        knobs->built_count = dk_lattice_count(built);
    }
    dk_lattice_destroy(status == DK_OK ? &unused : &built);
    return status;
}

dk_status dk_lattice_set_variable(dk_lattice *lattice, const char *name, double value)
{
    dk_knobs *knobs = *dk_lattice_knobs(lattice);
    dk_symbol symbol = 0;
    DK_TRY(need_model(knobs));
    DK_TRY(find_variable(knobs, name, &symbol));
    dk_variables *variables = knobs->recipe.variables;
    const dk_variable old = *dk_variable_of(variables, symbol);
    if (!isfinite(value))
        return DK_FAIL(DK_BAD_INPUT, "the value for '%.80s' is not finite", name);
    if (old.constant)
        return DK_FAIL(DK_BAD_INPUT, "'%.80s' is a constant, so it cannot be set", name);
    DK_TRY(dk_buffer_reserve(&knobs->names, DK_MAX_NAME + 1));
    DK_TRY(dk_buffer_reserve(&knobs->values, sizeof value));
    dk_variables_define(variables, symbol, (dk_expression){.value = value});
    const dk_status status = rebuild(lattice, knobs);
    if (status != DK_OK) {
        *dk_variable_of(variables, symbol) = old;
        dk_variables_touch(variables);
        variables->trace.current = false;
        return DK_FAIL_AT(status, "with %.80s = %g", name, value);
    }
    remember(knobs, dk_names_text(&variables->names, symbol), value);
    return DK_OK;
}

const char *dk_lattice_variable_name(const dk_lattice *lattice, size_t index)
{
    const dk_knobs *knobs = *dk_lattice_knobs(lattice);
    if (!knobs)
        return NULL;
    const dk_names *names =
        knobs->recipe.model ? &knobs->recipe.variables->names : &knobs->reading->variables;
    return index < dk_names_count(names) ? dk_names_text(names, (dk_symbol)index) : NULL;
}
