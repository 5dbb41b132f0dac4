/* A file's variables, and expressions of them that stay live. All zeros is an empty table. */
#ifndef DK_LATTICE_EXPRESSION_VARIABLES_H
#define DK_LATTICE_EXPRESSION_VARIABLES_H

#include "base/names.h"
#include "lattice/expression/functions.h"

enum { DK_MAX_DEPENDENCE = 2000 }; /* definitions that rest one on another */

/* Postfix code in its table, or with no code the constant `value`. All zeros is 0. */
typedef struct {
    double value;
    uint32_t first, count;
} dk_expression;

typedef struct {
    dk_expression definition;
    double value; /* as of the table's revision `known` */
    uint64_t known;
    bool defined, busy;
    bool constant; /* the user cannot set it */
    bool missed;   /* was evaluated while not defined */
} dk_variable;

/* One outermost evaluation of an expression that is no constant. */
typedef struct {
    dk_expression expression;
    double value;
    uint32_t purpose;
} dk_use;

/* What a build has evaluated, from which a reader can tell what another would change. */
typedef struct {
    bool recording;
    bool current;     /* it, or the reader's own record, is that of the present build */
    uint32_t purpose; /* for the uses that come next */
    dk_buffer uses;
} dk_trace;

typedef struct {
    dk_names names;
    bool undefined_is_zero; /* or else an error */

    /* Gives what dk_push_external stands for, such as an element's attribute. For
     * dk_push_external_call, *value holds the argument. To be asked anew at each use, as for a
     * random number, it calls dk_variables_touch. */
    dk_status (*external)(void *user, uint32_t owner, uint32_t part, double *value);
    dk_status (*on_missed)(void *user, const char *name); /* may be NULL */
    void *user;

    dk_trace trace;
    dk_buffer slots, code, stack;
    uint64_t revision;
    int depth;
    size_t work, total_work; /* instructions of the outermost evaluation, and of all */
} dk_variables;

void dk_variables_free(dk_variables *table);

/* Find a name, or add it as not defined. */
dk_status dk_variables_symbol(dk_variables *table, const char *name, size_t length,
                              dk_symbol *symbol);

/* Valid until the next name is added. */
dk_variable *dk_variable_of(const dk_variables *table, dk_symbol symbol);

void dk_variables_define(dk_variables *table, dk_symbol symbol, dk_expression definition);

/* Forget all values, after a change to what `external` gives. */
void dk_variables_touch(dk_variables *table);

/* A circular definition is an error. The value may be infinite or NaN. */
dk_status dk_evaluate(dk_variables *table, dk_expression expression, double *value);
dk_status dk_variable_value(dk_variables *table, dk_symbol symbol, double *value);

/* An expression is what is pushed, operands before their function, between these two calls.
 * Functions of constants are worked out at once. */
uint32_t dk_expression_begin(const dk_variables *table);
dk_status dk_expression_end(dk_variables *table, uint32_t begun, dk_expression *expression);

dk_status dk_push_number(dk_variables *table, double value);
dk_status dk_push_variable(dk_variables *table, dk_symbol symbol);
dk_status dk_push_external(dk_variables *table, uint32_t owner, uint32_t part);
dk_status dk_push_external_call(dk_variables *table, uint32_t owner, uint32_t part);
dk_status dk_push_expression(dk_variables *table, dk_expression expression);
dk_status dk_push_function(dk_variables *table, dk_function function);

/* Give back the room of the latest expression, which must not be used again. */
void dk_expression_drop(dk_variables *table, dk_expression latest);

#endif
