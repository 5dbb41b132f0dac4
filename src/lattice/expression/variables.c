#include "lattice/expression/variables.h"

#include "base/error.h"

#include <string.h>

enum { MAX_INSTRUCTIONS = 1 << 26, MAX_WORK = 1 << 26 };

typedef struct {
    enum { NUMBER, VARIABLE, EXTERNAL, EXTERNAL_CALL, FUNCTION } kind;
    uint32_t index; /* the symbol, owner or function */
    union {
        double number;
        uint32_t part;
    };
} instruction;

static instruction *code_of(const dk_variables *table)
{
    return (instruction *)table->code.data;
}

void dk_variables_free(dk_variables *table)
{
    dk_names_free(&table->names);
    dk_buffer_free(&table->slots);
    dk_buffer_free(&table->code);
    dk_buffer_free(&table->stack);
    dk_buffer_free(&table->trace.uses);
}

dk_status dk_variables_symbol(dk_variables *table, const char *name, size_t length,
                              dk_symbol *symbol)
{
    DK_TRY(dk_buffer_reserve(&table->slots, sizeof(dk_variable)));
    DK_TRY(dk_names_add(&table->names, name, length, symbol));
    if (*symbol < table->slots.size / sizeof(dk_variable))
        return DK_OK;
    return dk_buffer_append(&table->slots, NULL, sizeof(dk_variable));
}

dk_variable *dk_variable_of(const dk_variables *table, dk_symbol symbol)
{
    return (dk_variable *)table->slots.data + symbol;
}

void dk_variables_touch(dk_variables *table)
{
    table->revision++;
}

void dk_variables_define(dk_variables *table, dk_symbol symbol, dk_expression definition)
{
    dk_variable *variable = dk_variable_of(table, symbol);
    variable->definition = definition;
    variable->defined = true;
    dk_variables_touch(table);
}

/* NOLINTBEGIN(misc-no-recursion): DK_MAX_DEPENDENCE bounds it */
dk_status dk_variable_value(dk_variables *table, dk_symbol symbol, double *value)
{
    dk_variable *variable = dk_variable_of(table, symbol);
    const char *name = dk_names_text(&table->names, symbol);
    if (!variable->defined && !table->undefined_is_zero)
        return DK_FAIL(DK_BAD_INPUT, "the variable '%s' is not defined", name);
    variable->missed = variable->missed || !variable->defined;
    if (!variable->defined && table->on_missed)
        DK_TRY(table->on_missed(table->user, name));
    if (variable->definition.count == 0 || variable->known == table->revision) {
        *value = variable->definition.count == 0 ? variable->definition.value : variable->value;
        return DK_OK;
    }
    if (variable->busy)
        return DK_FAIL(DK_BAD_INPUT,
                       "the definition of '%s' is circular: it depends on itself. To use its "
                       "present value, assign it at once, not by a deferred expression",
                       name);
    variable->busy = true;
    const uint64_t revision = table->revision;
    const dk_status status = dk_evaluate(table, variable->definition, value);
    variable = dk_variable_of(table, symbol);
    variable->busy = false;
    variable->value = *value;
    variable->known = status == DK_OK ? revision : 0;
    return status;
}

static int operands_of(instruction step)
{
    return step.kind == FUNCTION ? dk_function_arguments(step.index) : step.kind == EXTERNAL_CALL;
}

static dk_status run_instruction(dk_variables *table, instruction step)
{
    double value = 0;
    table->stack.size -= (size_t)operands_of(step) * sizeof value;
    if (step.kind == NUMBER) {
        value = step.number;
    } else if (step.kind == VARIABLE) {
        DK_TRY(dk_variable_value(table, step.index, &value));
    } else if (step.kind != FUNCTION) {
        if (step.kind == EXTERNAL_CALL)
            memcpy(&value, table->stack.data + table->stack.size, sizeof value);
        DK_TRY(table->external(table->user, step.index, step.part, &value));
    } else {
        value =
            dk_function_apply(step.index, (const double *)(table->stack.data + table->stack.size));
    }
    return dk_buffer_append(&table->stack, &value, sizeof value);
}

dk_status dk_evaluate(dk_variables *table, dk_expression expression, double *value)
{
    *value = expression.value;
    if (expression.count == 0)
        return DK_OK;
    table->work = (table->depth == 0 ? 0 : table->work) + expression.count;
    table->total_work += expression.count;
    if (table->depth == DK_MAX_DEPENDENCE || table->work > MAX_WORK)
        return DK_FAIL(DK_BAD_INPUT,
                       "a definition is circular, or past the limit of %d levels and %d operations",
                       DK_MAX_DEPENDENCE, MAX_WORK);
    const size_t base = table->stack.size;
    dk_status status = DK_OK;
    table->depth++;
    for (uint32_t i = 0; i < expression.count && status == DK_OK; i++)
        status = run_instruction(table, code_of(table)[expression.first + i]);
    table->depth--;
    if (status == DK_OK)
        memcpy(value, table->stack.data + base, sizeof *value);
    table->stack.size = base;
    if (status != DK_OK || table->depth > 0 || !table->trace.recording)
        return status;
    return dk_buffer_append(&table->trace.uses, &(dk_use){expression, *value, table->trace.purpose},
                            sizeof(dk_use));
}
/* NOLINTEND(misc-no-recursion) */

uint32_t dk_expression_begin(const dk_variables *table)
{
    return (uint32_t)(table->code.size / sizeof(instruction));
}

dk_status dk_expression_end(dk_variables *table, uint32_t begun, dk_expression *expression)
{
    const uint32_t end = dk_expression_begin(table);
    const instruction *code = code_of(table);
    int height = 0;
    for (uint32_t i = begun; i < end && (i == begun || height > 0); i++)
        height += 1 - operands_of(code[i]);
    if (height != 1)
        return DK_FAIL(DK_BAD_INPUT, "the expression does not give exactly one value");
    *expression = (dk_expression){.first = begun, .count = end - begun};
    if (expression->count == 1 && code[begun].kind == NUMBER) {
        dk_expression_drop(table, *expression);
        *expression = (dk_expression){.value = code[begun].number};
    }
    return DK_OK;
}

void dk_expression_drop(dk_variables *table, dk_expression latest)
{
    if (latest.first + latest.count == dk_expression_begin(table))
        table->code.size -= latest.count * sizeof(instruction);
}

static dk_status push(dk_variables *table, instruction step)
{
    if (dk_expression_begin(table) == MAX_INSTRUCTIONS)
        return DK_FAIL(DK_BAD_INPUT, "the expressions have more terms than the limit of %d",
                       MAX_INSTRUCTIONS);
    return dk_buffer_append(&table->code, &step, sizeof step);
}

dk_status dk_push_number(dk_variables *table, double value)
{
    return push(table, (instruction){.kind = NUMBER, .number = value});
}

dk_status dk_push_variable(dk_variables *table, dk_symbol symbol)
{
    return push(table, (instruction){.kind = VARIABLE, .index = symbol});
}

dk_status dk_push_external(dk_variables *table, uint32_t owner, uint32_t part)
{
    return push(table, (instruction){.kind = EXTERNAL, .index = owner, .part = part});
}

dk_status dk_push_external_call(dk_variables *table, uint32_t owner, uint32_t part)
{
    return push(table, (instruction){.kind = EXTERNAL_CALL, .index = owner, .part = part});
}

dk_status dk_push_expression(dk_variables *table, dk_expression expression)
{
    for (uint32_t i = 0; i < expression.count; i++)
        DK_TRY(push(table, code_of(table)[expression.first + i]));
    return expression.count == 0 ? dk_push_number(table, expression.value) : DK_OK;
}

/* No finished expression ends with a number, so these numbers are this one's own. */
dk_status dk_push_function(dk_variables *table, dk_function function)
{
    const uint32_t count = (uint32_t)dk_function_arguments(function);
    const uint32_t end = dk_expression_begin(table);
    double arguments[3];
    for (uint32_t i = 0; i < count; i++) {
        if (end < count || code_of(table)[end - count + i].kind != NUMBER)
            return push(table, (instruction){.kind = FUNCTION, .index = function});
        arguments[i] = code_of(table)[end - count + i].number;
    }
    table->code.size -= count * sizeof(instruction);
    return dk_push_number(table, dk_function_apply(function, arguments));
}
