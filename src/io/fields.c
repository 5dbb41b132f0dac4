#include "io/fields.h"

#include "base/number.h"

#include <string.h>

char dk_find_separator(const char *line)
{
    static const char separators[] = ";,|\t";
    const char *best = strchr(separators, '\0');
    bool quoted = false;
    for (const char *c = line; *c; c++) {
        const char *found = quoted ? NULL : strchr(separators, *c);
        best = found && found < best ? found : best;
        quoted ^= *c == '"';
    }
    return *best ? *best : (char)' ';
}

static bool is_blank(char c, char separator)
{
    return c == ' ' || (c == '\t' && separator != '\t');
}

char *dk_next_field(char **cursor, char separator)
{
    char *c = *cursor;
    while (c && is_blank(*c, separator))
        c++;
    if (!c || (separator == ' ' && !*c))
        return NULL;
    char *field = c, *end = c;
    for (bool quoted = false; *c; c++) {
        if (!quoted && (*c == separator || (separator == ' ' && *c == '\t')))
            break;
        if (quoted && c[0] == '"' && c[1] == '"') /* CSV's way to hold a quote */
            *end++ = *c++;
        else if (*c == '"')
            quoted = !quoted;
        else
            *end++ = *c;
    }
    *cursor = *c ? c + 1 : NULL;
    while (end > field && is_blank(end[-1], separator))
        end--;
    *end = '\0';
    return field;
}

char *dk_next_word(char **cursor)
{
    return *cursor ? strtok_r(*cursor, " \t", cursor) : NULL;
}

dk_tfs_line dk_split_parameter(char *line)
{
    dk_tfs_line parameter = {.name = dk_next_field(&line, ' ')};
    parameter.value = dk_next_field(&line, ' ');
    if (parameter.value && *parameter.value == '%') {
        parameter.format = parameter.value;
        parameter.value = dk_next_field(&line, ' ');
    }
    return parameter;
}

bool dk_parse_field(const char *field, double *value)
{
    char plain[64];
    if (dk_parse_double(field, value))
        return true;
    if (strlen(field) >= sizeof plain)
        return false;
    memcpy(plain, field, strlen(field) + 1);
    for (char *c = plain; *c; c++) {
        if (*c == ',')
            *c = '.';
        if (*c == 'd' || *c == 'D')
            *c = 'e';
    }
    return dk_parse_double(plain, value);
}

bool dk_looks_like_formula(const char *text)
{
    return *text && strchr("=+-@", *text);
}
