#include "io/rows.h"

#include "base/error.h"
#include "io/fields.h"
#include "io/heading.h"

#include <ctype.h>
#include <string.h>

enum { TEXT_AT_ONCE = 8 << 20, FEW_ROWS = 512 /* not worth waking threads for */ };

/* A cell such as "#DIV/0!" or "#N/A" only looks like a comment. */
static bool is_spreadsheet_error(const char *text)
{
    if (*text++ != '#')
        return false;
    const size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(text, "N/A", 3) == 0 ||
           (length > 0 && text[length] && strchr("!?", text[length]));
}

/* Not blank, a comment, or one of TFS's lines of formats and parameters. MAD's name $START is none
 * of those, though a spreadsheet saves it without its quotes. */
static bool is_row(const char *line)
{
    line += strspn(line, " \t");
    if (*line == '$')
        return isalpha((unsigned char)line[1]);
    return line[strspn(line, " \t,;|\"")] && (!strchr("#%@", *line) || is_spreadsheet_error(line));
}

dk_status dk_rows_gather(dk_rows *rows, dk_input *input)
{
    rows->text.size = 0;
    for (rows->count = 0; rows->count < DK_ROWS_AT_ONCE && rows->text.size < TEXT_AT_ONCE;) {
        char *line = NULL;
        DK_TRY(dk_input_line(input, &line));
        if (!line)
            break;
        if (!is_row(line))
            continue;
        rows->lines[rows->count].at = rows->text.size;
        rows->lines[rows->count++].number = input->line;
        DK_TRY(dk_buffer_append(&rows->text, line, strlen(line) + 1));
    }
    return DK_OK;
}

static dk_status parse_row(const dk_rows *rows, size_t row, dk_row_parser parse, void *user)
{
    const char *text = rows->text.data + rows->lines[row].at;
    char *line = memcpy(rows->scratch.data + rows->lines[row].at, text, strlen(text) + 1);
    /* NumPy's savetxt puts blanks in the header, whatever it puts between the numbers. */
    const char separator = rows->separator == ' ' ? dk_find_separator(line) : rows->separator;
    const char between = separator == '\t' && rows->separator == ' ' ? (char)' ' : separator;
    char *fields[DK_MAX_COLUMNS];
    int column = 0;
    for (char *field; (field = dk_next_field(&line, between));)
        if (column < rows->columns)
            fields[column++] = field;
        else if (*field)
            return DK_FAIL(DK_BAD_INPUT,
                           "there are more values than the %d columns; with decimal "
                           "commas, separate values by semicolons",
                           rows->columns);
    if (column < rows->columns)
        return DK_FAIL(DK_BAD_INPUT, "there are %d values for %d columns; is the file truncated?",
                       column, rows->columns);
    return parse(user, row, fields);
}

dk_status dk_rows_parse(dk_rows *rows, size_t count, const char *path, int threads,
                        dk_row_parser parse, void *user)
{
    DK_TRY(dk_buffer_reserve(&rows->scratch, rows->text.size));
    size_t bad = count;
#pragma omp parallel for reduction(min : bad) num_threads(threads) if (count > FEW_ROWS)
    for (size_t row = 0; row < count; row++)
        if (row < bad && parse_row(rows, row, parse, user) != DK_OK)
            bad = row;
    if (bad == count)
        return DK_OK;
    /* Again, since the message belongs to the thread that failed. */
    (void)parse_row(rows, bad, parse, user);
    return DK_FAIL_AT(DK_BAD_INPUT, "%s:%zu", path, rows->lines[bad].number);
}

void dk_rows_free(dk_rows *rows)
{
    dk_buffer_free(&rows->text);
    dk_buffer_free(&rows->scratch);
}
