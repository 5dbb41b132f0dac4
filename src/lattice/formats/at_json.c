/* AT's JSON: {"elements": [...], "properties": {...}}. */
#include "base/error.h"
#include "lattice/formats/at.h"

#include <json.h>
#include <math.h>
#include <string.h>

/* MATLAB writes null for NaN. */
static bool to_number(json_object *item, double *value)
{
    const json_type type = json_object_get_type(item);
    if (value)
        *value = item ? json_object_get_double(item) : (double)NAN;
    return !item || type == json_type_double || type == json_type_int || type == json_type_boolean;
}

/* Anything but an array is a list of itself. */
static size_t length_of(json_object *list)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 1;
}

static json_object *item_of(json_object *list, size_t index)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_get_idx(list, index)
                                                      : list;
}

static int get_numbers(void *node, const char *name, double *values, int room)
{
    json_object *list = NULL;
    if (!json_object_object_get_ex(node, name, &list))
        return DK_AT_ABSENT;
    const size_t rows = length_of(list), columns = rows > 0 ? length_of(item_of(list, 0)) : 0;
    for (size_t row = 0; row < rows; row++) {
        if (length_of(item_of(list, row)) != columns)
            return DK_AT_NOT_NUMBERS;
        for (size_t column = 0, at = row; column < columns; column++, at += rows)
            if (!to_number(item_of(item_of(list, row), column),
                           at < (size_t)room ? &values[at] : NULL))
                return DK_AT_NOT_NUMBERS;
    }
    return (int)(rows * columns);
}

static json_object *member(void *node, const char *name, json_type type)
{
    json_object *found = NULL;
    return json_object_object_get_ex(node, name, &found) && json_object_is_type(found, type) ? found
                                                                                             : NULL;
}

static void get_text(void *node, const char *name, char text[DK_AT_TEXT])
{
    json_object *string = member(node, name, json_type_string);
    dk_format(text, DK_AT_TEXT, "%s", string ? json_object_get_string(string) : "");
}

static void *get_child(void *node, const char *name)
{
    return member(node, name, json_type_object);
}

static dk_status read_root(dk_source *source, json_object *root)
{
    static const dk_at_access access = {get_numbers, get_text, get_child};
    json_object *elements = member(root, "elements", json_type_array);
    if (!elements || member(root, "element_names", json_type_array))
        return DK_FAIL(DK_BAD_INPUT, "this JSON is not an AT lattice, which is a list of "
                                     "\"elements\" as pyAT's save_json writes it");
    dk_at_reader reader = dk_at_begin(source);
    const dk_at_record properties = {&access, get_child(root, "properties")};
    if (properties.node)
        DK_TRY(dk_at_add_parameters(&reader, properties));
    for (size_t i = 0; i < length_of(elements); i++)
        DK_TRY(dk_at_add_record(&reader, (dk_at_record){&access, item_of(elements, i)}));
    dk_at_end(&reader);
    return DK_OK;
}

static dk_status syntax_error(dk_source *source, const char *text, size_t at, const char *cause)
{
    source->input.line = 1;
    for (size_t i = 0; i < at; i++)
        source->input.line += text[i] == '\n';
    return dk_source_failed(source, DK_FAIL(DK_BAD_INPUT, "this is not valid JSON: %s", cause));
}

dk_status dk_read_at_json(dk_source *source)
{
    const char *text = NULL;
    size_t size = 0;
    DK_TRY(dk_source_bytes(source, &text, &size));
    json_tokener *tokener = json_tokener_new();
    if (!tokener)
        return DK_OUT_OF_MEMORY();
    json_object *root = json_tokener_parse_ex(tokener, text, (int)size);
    const enum json_tokener_error error = json_tokener_get_error(tokener);
    const size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (!root)
        return syntax_error(source, text, end,
                            error == json_tokener_continue
                                ? "it ends early, so the file is truncated"
                                : json_tokener_error_desc(error));
    dk_status status = DK_OK;
    if (text[end + strspn(text + end, " \t\r\n")])
        status = syntax_error(source, text, end, "there is more after the closing brace");
    else if ((status = read_root(source, root)) != DK_OK)
        dk_error_prefix("%s", source->input.path);
    json_object_put(root);
    return status;
}
