#include "io/heading.h"

#include "base/buffer.h"
#include "io/convention.h"
#include "io/fields.h"

#include <string.h>
#include <strings.h>

void dk_heading_split(char *line, dk_heading *n)
{
    const char mark = line[strspn(line, " \t")];
    n->marked = mark && strchr("#%*", mark);
    line += n->marked ? strspn(line, " \t#%*") : 0;
    n->separator = mark == '*' ? (char)' ' : dk_find_separator(line);
    n->count = n->numbers = 0;
    for (char *field; n->count < DK_MAX_COLUMNS && (field = dk_next_field(&line, n->separator));) {
        double number = 0;
        n->numbers += dk_parse_field(field, &number);
        char *unit = field + strcspn(field, "[(");
        const bool lone_unit = unit == field && *unit && n->count > 0;
        for (char *end = unit; end > field && end[-1] == ' '; end--)
            end[-1] = '\0';
        if (*unit)
            *unit++ = '\0';
        unit[strcspn(unit, "])")] = '\0';
        if (!lone_unit)
            n->name[n->count++] = field;
        n->unit[n->count - 1] = unit;
    }
    while (n->count > 0 && !*n->name[n->count - 1])
        n->count--;
}

int dk_heading_find(const dk_heading *n, const char *name, int from)
{
    while (from < n->count && strcasecmp(n->name[from], name) != 0)
        from++;
    return from < n->count ? from : -1;
}

int dk_heading_matches(const dk_heading *n, dk_convention convention)
{
    int matches = 0;
    for (int c = 0; c < DK_COORDINATES; c++)
        matches += dk_heading_find(n, dk_convention_name(convention, c), 0) >= 0;
    return matches;
}

dk_convention dk_heading_convention(const dk_heading *n)
{
    dk_convention best = DK_CONVENTION_DRIFTKICK;
    for (dk_convention c = DK_CONVENTION_MADX; c <= DK_CONVENTION_TRACKCPP; c++)
        best = dk_heading_matches(n, c) > dk_heading_matches(n, best) ? c : best;
    return best;
}

bool dk_is_plain_unit(const char *unit)
{
    static const char *const units[] = {"", "m", "rad", "1", "-"};
    for (size_t i = 0; i < DK_COUNT_OF(units); i++)
        if (strcasecmp(unit, units[i]) == 0)
            return true;
    return false;
}
