#include "lattice/formats/overrides.h"

#include "base/error.h"

#include <string.h>

static dk_status value_in_file(void *user, uint32_t symbol, uint32_t part, double *value)
{
    (void)part;
    *value = ((const double *)((const dk_overrides *)user)->values.data)[symbol];
    return DK_OK;
}

dk_status dk_overrides_offer(dk_overrides *overrides, const char *name, double *number)
{
    dk_variables *variables = &overrides->variables;
    dk_symbol symbol = 0;
    variables->external = value_in_file;
    variables->user = overrides;
    DK_TRY(dk_variables_symbol(variables, name, strlen(name), &symbol));
    const size_t extra =
        dk_names_count(&variables->names) * sizeof *number - overrides->values.size;
    DK_TRY(dk_buffer_reserve(&overrides->latest, extra));
    DK_TRY(dk_buffer_append(&overrides->values, NULL, extra));
    (void)dk_buffer_append(&overrides->latest, NULL, extra);
    if (!dk_variable_of(variables, symbol)->defined) {
        dk_expression definition;
        const uint32_t begun = dk_expression_begin(variables);
        ((double *)overrides->values.data)[symbol] = *number;
        DK_TRY(dk_push_external(variables, symbol, 0));
        DK_TRY(dk_expression_end(variables, begun, &definition));
        dk_variables_define(variables, symbol, definition);
    }
    const dk_variable *variable = dk_variable_of(variables, symbol);
    if (variable->definition.count == 0)
        *number = variable->definition.value;
    ((double *)overrides->latest.data)[symbol] = *number;
    return DK_OK;
}

void dk_overrides_commit(dk_overrides *overrides)
{
    if (overrides->values.size > 0)
        memcpy(overrides->values.data, overrides->latest.data, overrides->values.size);
    dk_variables_touch(&overrides->variables);
}

void dk_overrides_free(dk_overrides *overrides)
{
    dk_variables_free(&overrides->variables);
    dk_buffer_free(&overrides->values);
    dk_buffer_free(&overrides->latest);
}
