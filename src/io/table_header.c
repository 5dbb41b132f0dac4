#include "io/table_header.h"

#include "base/error.h"
#include "io/convention.h"
#include "io/fields.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char expected[] =
    "name the columns 'x px y py zeta delta' (Xsuite), 'x px y py t pt' (MAD-X), "
    "'x px y py dp ct' (AT) or 'rx px ry py de dl' (trackcpp)";

static dk_status assign_array(const dk_heading *n, const char *name, int array,
                              dk_table_header *header, bool *found)
{
    const int column = dk_heading_find(n, name, 0);
    if (column < 0 || *found)
        return DK_OK;
    if (dk_heading_find(n, name, column + 1) >= 0)
        return DK_FAIL(DK_BAD_INPUT, "two columns are named %s; remove one", name);
    if (!dk_is_plain_unit(n->unit[column]))
        return DK_FAIL(DK_BAD_INPUT, "the column %s is in '%.20s'; convert it to metres or radians",
                       name, n->unit[column]);
    header->array[column] = array;
    *found = true;
    return DK_OK;
}

static dk_status assign_columns(dk_reader *reader, const dk_heading *n, dk_table_header *header)
{
    bool found[DK_ARRAYS] = {false};
    header->separator = n->separator;
    header->count = n->count;
    memset(header->array, -1, sizeof header->array);
    for (dk_convention c = reader->convention + 1; c <= DK_CONVENTION_TRACKCPP; c++)
        if (dk_heading_matches(n, c) == DK_COORDINATES)
            return DK_FAIL(DK_BAD_INPUT,
                           "the columns fit two conventions, with %s and with %s; "
                           "keep one set",
                           dk_convention_name(reader->convention, DK_DELTA),
                           dk_convention_name(c, DK_DELTA));
    for (int i = 0; i < DK_ARRAYS; i++)
        DK_TRY(assign_array(n, dk_array_name(reader->convention, i), i, header, &found[i]));
    DK_TRY(assign_array(n, "particle_id", DK_ID, header, &found[DK_ID])); /* Xsuite's */
    DK_TRY(assign_array(n, "number", DK_ID, header, &found[DK_ID]));      /* MAD-X's */
    header->state = dk_heading_find(n, "state", 0);
    reader->has_ids = found[DK_ID];
    reader->has_losses = found[DK_LOST_CAUSE];
    if (found[DK_LOST_TURN] != reader->has_losses || found[DK_LOST_ELEMENT] != reader->has_losses)
        return DK_FAIL(DK_BAD_INPUT, "give all of the columns lost_turn, lost_element and "
                                     "lost_cause, or none");
    for (int column = 0; column < n->count; column++) {
        const size_t used = strlen(reader->ignored);
        if (header->array[column] < 0 && *n->name[column])
            dk_format(reader->ignored + used, sizeof reader->ignored - used, "%s%s",
                      used ? ", " : "", n->name[column]);
    }
    return DK_OK;
}

static dk_status read_parameter(dk_reader *reader, char *line)
{
    const dk_tfs_line parameter = dk_split_parameter(line);
    const char *name = parameter.name;
    double value = 0;
    if (!parameter.value || !dk_parse_field(parameter.value, &value))
        return DK_OK;
    if (strcasecmp(name, "TURN") == 0) {
        DK_TRY(dk_check_stored_index("turn", value));
        reader->origin.turn = (int32_t)value;
    } else if (strcasecmp(name, "ELEMENT_INDEX") == 0) {
        DK_TRY(dk_check_stored_index("element", value));
        reader->origin.element = (size_t)value;
    } else if (strcasecmp(name, "ELEMENT_S") == 0) {
        reader->origin.s = value;
    } else if (strcasecmp(name, "ENERGY") == 0) {
        reader->origin.energy = 1e9 * value;
    }
    return strcasecmp(name, "DRIFTKICK_FORMAT") == 0 ? dk_check_format_version(value) : DK_OK;
}

/* The line that came closest to naming the columns, for the message if none does. */
typedef struct {
    int matches;
    size_t line;
    const char *missing;
} near_miss;

static dk_status no_names(const dk_reader *reader, const near_miss *miss, bool empty)
{
    if (empty)
        return DK_FAIL(DK_BAD_INPUT,
                       "%s: the file is empty; it needs column names and at least one "
                       "particle",
                       reader->path);
    if (miss->matches > 1)
        return DK_FAIL(DK_BAD_INPUT, "%s:%zu: there is no column %s; %s", reader->path, miss->line,
                       miss->missing, expected);
    return DK_FAIL(DK_BAD_INPUT, "%s:%zu: no column names come before this line; %s", reader->path,
                   reader->input.line, expected);
}

static void note_miss(const dk_reader *reader, const dk_heading *n, near_miss *miss)
{
    const int matches = dk_heading_matches(n, reader->convention);
    for (int c = 0; c < DK_COORDINATES && matches > miss->matches; c++)
        if (dk_heading_find(n, dk_convention_name(reader->convention, c), 0) < 0)
            *miss =
                (near_miss){matches, reader->input.line, dk_convention_name(reader->convention, c)};
}

dk_status dk_table_read_header(dk_reader *reader, dk_table_header *header)
{
    near_miss miss = {0};
    bool empty = true;
    while (reader->input.line < DK_MAX_PREAMBLE) {
        char *line = NULL;
        DK_TRY(dk_input_line(&reader->input, &line));
        if (!line)
            break;
        const char mark = line[strspn(line, " \t")];
        empty = empty && !mark;
        if (mark == '@' && read_parameter(reader, strchr(line, '@') + 1) != DK_OK)
            return DK_FAIL_AT(DK_BAD_INPUT, "%s:%zu", reader->path, reader->input.line);
        dk_heading n;
        dk_heading_split(line, &n);
        reader->convention = dk_heading_convention(&n);
        if (dk_heading_matches(&n, reader->convention) == DK_COORDINATES)
            return assign_columns(reader, &n, header) == DK_OK
                       ? DK_OK
                       : DK_FAIL_AT(DK_BAD_INPUT, "%s:%zu", reader->path, reader->input.line);
        if (!n.marked && n.numbers >= 4)
            break;
        note_miss(reader, &n, &miss);
    }
    return no_names(reader, &miss, empty);
}
