/* Tells one kind of statement from another, and runs assignments and definitions. */
#include "lattice/formats/mad/beam.h"
#include "lattice/formats/mad/edit.h"
#include "lattice/formats/mad/line.h"
#include "lattice/formats/mad/objects.h"
#include "lattice/formats/mad/program.h"
#include "lattice/formats/mad/values.h"

#include <stdlib.h>
#include <string.h>

/* A value that the end of a MAD-X file cuts short would pass for a whole one. */
static dk_status check_ended(mad_model *m)
{
    const char *at = mad_past_blanks(m->at);
    const bool in_file = m->text.start == m->text.origin;
    if (mad_ends_statement(*at) && (*at || m->mad8 || !in_file))
        return DK_OK;
    return dk_mad_expected(m, at, m->mad8 ? "an operator or the end of the line" : "';'");
}

/* Published files rely on MAD-X's passing over these slips. */
static dk_status drop_rest(mad_model *m, const char *cause)
{
    const char *rest = m->at;
    const size_t shown = strcspn(rest, ";\r\n");
    m->at = dk_mad_statement_end(rest);
    return dk_mad_remark_at(m, dk_mad_place(m->text, rest), "as in MAD-X, '%.*s' is ignored; %s",
                            shown < 40 ? (int)shown : 40, rest, cause);
}

static dk_status assign_attribute(mad_model *m, dk_symbol owner, mad_attribute attribute)
{
    const mad_object *object = mad_object_of(m, owner);
    if (!object->keyword && object->attributes.size == 0 && owner != m->beam)
        return dk_mad_note(m, MAD_UNKNOWN, "%s", mad_name_of(m, owner));
    if (!object->keyword) { /* a beam holds plain numbers */
        double value = 0;
        DK_TRY(dk_mad_use_value(m, attribute.value, &value));
        attribute.value = (dk_expression){.value = value};
    }
    return dk_mad_set(m, &mad_object_of(m, owner)->attributes, attribute);
}

/* In MAD-X, `name->key := value` is not deferred. */
dk_status dk_mad_assign(mad_model *m, const char *target, const char *value, mad_assignment how)
{
    const mad_word name = dk_mad_word_at(target);
    mad_attribute attribute = {0};
    dk_symbol symbol = 0;
    bool is_attribute = false;
    if (name.length == 0)
        return dk_mad_expected(m, target, "a name");
    DK_TRY(dk_mad_reference(m, &target, &is_attribute, &symbol, &attribute.key));
    const bool deferred = !how.at_once && !how.constant && (m->mad8 || !is_attribute);
    m->at = value;
    DK_TRY(dk_mad_expression(m, &m->at, deferred, &attribute.value));
    if (!m->mad8 && !mad_ends_statement(*m->at))
        DK_TRY(drop_rest(m, "is a semicolon missing?"));
    DK_TRY(check_ended(m));
    if (is_attribute)
        return assign_attribute(m, symbol, attribute);
    if (how.whole) {
        const uint32_t begun = dk_expression_begin(&m->variables);
        DK_TRY(dk_push_expression(&m->variables, attribute.value));
        DK_TRY(dk_push_function(&m->variables, DK_FN_TRUNC));
        DK_TRY(dk_expression_end(&m->variables, begun, &attribute.value));
    }
    DK_TRY(dk_variables_symbol(&m->variables, name.start, name.length, &symbol));
    dk_variable *variable = dk_variable_of(&m->variables, symbol);
    if (variable->constant) {
        const bool same =
            attribute.value.count == 0 && attribute.value.value == variable->definition.value;
        return same ? DK_OK : dk_mad_note(m, MAD_CONSTANTS, "%.*s", MAD_SHOWN(name));
    }
    variable->constant = how.constant;
    dk_variables_define(&m->variables, symbol, attribute.value);
    return DK_OK;
}

static dk_status define_line(mad_model *m, dk_symbol symbol, const char *formals)
{
    const char *past = dk_mad_past_equals(m->at, &(bool){false});
    const char *body = past ? past : mad_past_blanks(m->at + strspn(m->at, ", "));
    m->at = body + dk_mad_word_at(body).length;
    if (*mad_past_blanks(m->at) == '(') {
        m->fault = mad_past_blanks(m->at);
        m->at = dk_mad_past_group(m->fault);
        if (!m->at) {
            m->at = body;
            return MAD_FAIL("this '(' is never closed%s", m->mad8 ? "; is an '&' missing?" : "");
        }
    }
    if (m->at == body)
        return dk_mad_expected(m, body, "'('");
    if (*mad_past_blanks(m->at))
        DK_TRY(check_ended(m));
    return dk_mad_define_line(m, symbol, formals, (mad_word){body, (size_t)(m->at - body)});
}

static dk_status split_whole(mad_model *m)
{
    DK_TRY(dk_mad_split(m));
    return check_ended(m);
}

static dk_status define_element(mad_model *m, dk_symbol symbol, dk_symbol class)
{
    DK_TRY(split_whole(m));
    if (m->open.is_set)
        return dk_mad_add_member(m, symbol, class);
    DK_TRY(dk_mad_read_attributes(m, NULL));
    if (symbol == class && !m->mad8)
        return m->scratch.size ? dk_mad_note(m, MAD_REDEFINED, "%s", mad_name_of(m, symbol))
                               : DK_OK;
    if (m->mad8) {
        free(mad_object_of(m, symbol)->line);
        mad_object_of(m, symbol)->line = NULL;
    }
    return dk_mad_define_element(m, symbol, class);
}

/* NOLINTBEGIN(misc-no-recursion): MAD_MAX_DEPTH bounds it */

/* What follows `label:` or `label(formals):`. */
static dk_status run_labelled(mad_model *m, mad_word label, const char *formals)
{
    const mad_word kind = dk_mad_word_at(m->at);
    dk_symbol symbol = 0, class = 0;
    bool known = false;
    if (kind.length == 0)
        return dk_mad_expected(m, m->at, "a class of element, LINE, SEQUENCE or MACRO");
    m->at += kind.length;
    const char *value = dk_mad_past_equals(m->at, &(bool){false});
    if (m->mad8 && dk_mad_word_among(kind, "constant parameter", true) && value)
        return dk_mad_assign(m, label.start, value,
                             (mad_assignment){.constant = kind.start[0] == 'c'});
    DK_TRY(dk_mad_symbol(m, label.start, label.length, &symbol));
    DK_TRY(dk_mad_symbol(m, kind.start, kind.length, &class));
    if (dk_mad_word_is(kind, "line"))
        return define_line(m, symbol, formals);
    if (dk_mad_word_is(kind, "macro"))
        return dk_mad_define_macro(m, symbol, formals);
    if (class != m->beam && dk_mad_is_class(m, class)) /* MAD-8 would take it for BEAMBEAM */
        return define_element(m, symbol, class);
    if (dk_mad_word_among(kind, "sequence beta0", m->mad8)) {
        DK_TRY(split_whole(m));
        return (kind.start[0] == 's' ? dk_mad_open_sequence : dk_mad_define_beta0)(m, symbol);
    }
    if (m->mad8 && dk_mad_word_among(kind, "subroutine", true))
        return dk_mad_define_subroutine(m, symbol);
    DK_TRY(dk_mad_keep_macro(m, symbol, NULL, kind.start, dk_mad_statement_end(m->at)));
    DK_TRY(dk_mad_command(m, kind, &known));
    if (known)
        return DK_OK;
    m->fault = kind.start;
    return MAD_FAIL("'%.*s' is neither a type of element that can be read nor a class that is "
                    "defined before this",
                    MAD_SHOWN(kind));
}

/* A member of a sequence, an element's new attributes, or a command. */
static dk_status run_unlabelled(mad_model *m, mad_word name)
{
    char type[32] = "";
    dk_symbol symbol = 0;
    bool known = false;
    memcpy(type, name.start, name.length < sizeof type ? name.length : 0);
    const mad_object *object = dk_names_find(&m->names, name.start, name.length, &symbol)
                                   ? mad_object_of(m, symbol)
                                   : &(mad_object){0};
    if (!object->place && dk_mad_keyword(type, false)) {
        m->at = name.start;
        return drop_rest(m, "an element needs a label");
    }
    if (object->keyword && !m->open.is_set) {
        DK_TRY(split_whole(m));
        DK_TRY(dk_mad_read_attributes(m, NULL));
        return dk_mad_update_element(m, symbol);
    }
    if (object->macro && m->mad8)
        return dk_mad_run_macro(m, symbol);
    if (!object->keyword && !(m->open.is_set && (object->line || object->sequence)))
        DK_TRY(dk_mad_command(m, name, &known));
    if (known)
        return DK_OK;
    if (m->open.is_set) {
        DK_TRY(dk_mad_symbol(m, name.start, name.length, &symbol));
        DK_TRY(split_whole(m));
        return dk_mad_add_member(m, symbol, symbol);
    }
    m->at = dk_mad_statement_end(m->at);
    if (!*m->at && !m->mad8)
        DK_TRY(check_ended(m));
    return dk_mad_note(m, MAD_UNKNOWN, "%.*s", MAD_SHOWN(name));
}

/* The first name, past any of CONST, INT, REAL and SHARED, or MAD-8's CONSTANT and PARAMETER. */
static mad_word read_qualified(const mad_model *m, mad_assignment *how)
{
    for (mad_word word = dk_mad_word_at(m->at);;) {
        const char *next = mad_past_blanks(word.start + word.length);
        const mad_word second = dk_mad_word_at(mad_past_blanks(next + (*next == ',' && m->mad8)));
        if (second.length == 0 ||
            !dk_mad_word_among(word, m->mad8 ? "constant parameter" : "const int real shared",
                               m->mad8))
            return word;
        how->constant |= word.start[0] == 'c';
        how->whole |= word.start[0] == 'i';
        word = second;
    }
}

static dk_status run_statement(mad_model *m)
{
    mad_assignment how = {0};
    const mad_word name = read_qualified(m, &how);
    const char *next = name.start, *formals = NULL;
    bool deferred = false, is_attribute = false;
    if (name.length == 0)
        return dk_mad_expected(m, m->at, "a statement");
    m->at = name.start + name.length;
    DK_TRY(dk_mad_reference(m, &next, &is_attribute, &(dk_symbol){0}, &(dk_symbol){0}));
    next = mad_past_blanks(is_attribute ? next : m->at);
    const char *value = dk_mad_past_equals(next, &deferred);
    how.at_once = !deferred && !m->mad8;
    if (value)
        return dk_mad_assign(m, name.start, value, how);
    if (*m->at == '`' && !m->mad8) {
        m->at = name.start;
        return drop_rest(m, "a name cannot hold a quote");
    }
    if (is_attribute || how.constant)
        return dk_mad_expected(m, next, "'='");
    if (*next != ':' && dk_mad_word_among(name, "if elseif else while", false))
        return name.start[0] == 'w' ? dk_mad_run_while(m) : dk_mad_run_branch(m, name);
    if (*next == '(' && dk_mad_past_group(next)) {
        formals = next;
        next = mad_past_blanks(dk_mad_past_group(next));
    }
    next = mad_past_blanks(next + (*next == ','));
    if (*next != ':')
        return run_unlabelled(m, name);
    m->at = mad_past_blanks(next + 1);
    return run_labelled(m, name, formals);
}

static dk_status run_statements(mad_model *m, const char *end)
{
    for (const char *counted = m->at; m->flow == MAD_RUNNING;) {
        while (*m->at == ';' || mad_is_blank(*m->at))
            m->at++;
        DK_TRY(dk_mad_spend(m, 100 + 6 * (size_t)(m->at - counted)));
        if (!*m->at || (end && m->at >= end))
            break;
        counted = m->fault = m->at;
        if (m->text.verbatim)
            m->place = dk_mad_place(m->text, m->at);
        DK_TRY(run_statement(m));
    }
    return DK_OK;
}

dk_status dk_mad_run(mad_model *m, mad_text text, const char *at, const char *end)
{
    if (m->depth == MAD_MAX_DEPTH)
        return MAD_FAIL("files, macros and blocks are nested past the limit of %d levels; does one "
                        "call itself?",
                        MAD_MAX_DEPTH);
    const mad_text outer = m->text;
    const char *resume = m->at, *fault = m->fault, *place = m->place;
    const mad_branch branch = m->branch;
    m->text = text;
    m->at = at;
    m->fault = outer.start == text.start ? fault : at;
    m->branch = MAD_NO_IF;
    m->depth++;
    dk_status status = run_statements(m, end);
    if (status != DK_OK)
        status = dk_mad_failed_at(m, status, dk_mad_place(text, m->fault));
    m->depth--;
    m->text = outer;
    m->at = resume;
    m->fault = fault;
    m->place = place;
    m->branch = branch;
    return status;
}
/* NOLINTEND(misc-no-recursion) */
