/* Reads what pack.h describes. It trusts nothing in it, and opens no file. */
#include "base/error.h"
#include "lattice/knobs.h"
#include "lattice/pack.h"
#include "lattice/texts.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at, *end;
    const dk_field *fields[DK_PACKED_KINDS][DK_PACK_END]; /* ours, by their stored places */
    dk_buffer arrays; /* of the element at hand, aligned; its capacity never changes */
    uint64_t next_origin;
} unpacker;

enum { ARRAY_BYTES = 1 << 16 }; /* more than any element has */

static dk_status require(bool holds)
{
    return holds ? DK_OK : DK_FAIL(DK_BAD_INPUT, "its contents are malformed");
}

static dk_status borrow(unpacker *u, size_t size, const char **bytes)
{
    DK_TRY(require(size <= (size_t)(u->end - u->at)));
    *bytes = u->at;
    u->at += size;
    return DK_OK;
}

static dk_status take(unpacker *u, void *value, size_t size)
{
    const char *bytes = NULL;
    DK_TRY(borrow(u, size, &bytes));
    memcpy(value, bytes, size);
    return DK_OK;
}

static dk_status take_flag(unpacker *u, bool *flag)
{
    uint8_t byte = 0;
    DK_TRY(take(u, &byte, 1));
    *flag = byte;
    return require(byte <= 1);
}

/* These two give a view of the packed bytes, which is not to be changed or freed. */
static dk_status view_blob(unpacker *u, dk_buffer *view)
{
    uint32_t size = 0;
    const char *bytes = NULL;
    DK_TRY(take(u, &size, sizeof size));
    DK_TRY(borrow(u, size, &bytes));
    *view = (dk_buffer){(char *)bytes, size, 0};
    return DK_OK;
}

static dk_status view_texts(unpacker *u, dk_buffer *view)
{
    DK_TRY(view_blob(u, view));
    return require(view->size == 0 || view->data[view->size - 1] == '\0');
}

static dk_status view_text(unpacker *u, const char **text)
{
    dk_buffer view;
    DK_TRY(view_texts(u, &view));
    *text = view.data;
    return require(view.size > 0);
}

static dk_status take_blob(unpacker *u, dk_buffer *buffer)
{
    dk_buffer view;
    DK_TRY(view_blob(u, &view));
    return dk_buffer_append(buffer, view.data, view.size);
}

static dk_status take_texts(unpacker *u, dk_buffer *texts)
{
    dk_buffer view;
    DK_TRY(view_texts(u, &view));
    return dk_buffer_append(texts, view.data, view.size);
}

static dk_status take_field_names(unpacker *u, dk_packed kind)
{
    dk_buffer names;
    size_t place = 0;
    DK_TRY(view_texts(u, &names));
    for (const char *name = NULL; (name = dk_texts_next(&names, name)); place++) {
        DK_TRY(require(place < DK_PACK_END));
        for (const dk_field *field = dk_packed_fields[kind]; field->name; field++)
            if (strcmp(field->name, name) == 0)
                u->fields[kind][place] = field;
    }
    return DK_OK;
}

/* Fill a record of zeros. An array's size can depend on a field that comes after it. */
static dk_status take_record(unpacker *u, dk_packed kind, void *record)
{
    const dk_field *arrays[DK_PACK_END];
    size_t sizes[DK_PACK_END], count = 0;
    for (int last = -1;;) {
        uint8_t place = 0;
        DK_TRY(take(u, &place, 1));
        if (place == DK_PACK_END)
            break;
        DK_TRY(require(place > last));
        last = place;
        const dk_field *field = u->fields[kind][place];
        if (!field)
            return DK_FAIL(DK_BAD_INPUT, "it uses a field that only a later release has; upgrade");
        void *value = (char *)record + field->offset;
        if (field->kind < DK_FIELD_ARRAY) {
            DK_TRY(field->kind == DK_FIELD_FLAG ? take_flag(u, value)
                                                : take(u, value, field->size));
            continue;
        }
        dk_buffer view;
        DK_TRY(view_blob(u, &view));
        DK_TRY(
            require(view.size % sizeof(double) == 0 && view.size <= ARRAY_BYTES - u->arrays.size));
        *(const double **)value = (const double *)(u->arrays.data + u->arrays.size);
        DK_TRY(dk_buffer_append(&u->arrays, view.data, view.size));
        arrays[count] = field;
        sizes[count++] = view.size;
    }
    while (count-- > 0)
        DK_TRY(require(sizes[count] == dk_field_size(arrays[count], record)));
    return DK_OK;
}

static dk_status take_files(unpacker *u, dk_archive *archive)
{
    archive->sealed = true;
    for (;;) {
        bool more = false;
        const char *path = NULL;
        DK_TRY(take_flag(u, &more));
        if (!more)
            return DK_OK;
        DK_TRY(view_text(u, &path));
        dk_kept_file *file = dk_archive_add(archive, path);
        if (!file)
            return DK_OUT_OF_MEMORY();
        DK_TRY(take_record(u, DK_PACKED_FACTS, &file->facts));
        DK_TRY(take_flag(u, &file->whole));
        DK_TRY(take_blob(u, &file->bytes));
    }
}

static dk_status take_knobs(unpacker *u, dk_knobs **out)
{
    dk_knobs *knobs = *out = calloc(1, sizeof *knobs);
    dk_reading *reading = knobs ? knobs->reading = dk_reading_create() : NULL;
    dk_buffer variables;
    size_t set = 0;
    if (!reading)
        return DK_OUT_OF_MEMORY();
    DK_TRY(take_texts(u, &reading->paths));
    DK_TRY(take_texts(u, &reading->format));
    DK_TRY(take_texts(u, &reading->sequence));
    DK_TRY(view_texts(u, &variables));
    for (const char *name = NULL; (name = dk_texts_next(&variables, name));)
        DK_TRY(dk_names_add(&reading->variables, name, strlen(name), &(dk_symbol){0}));
    DK_TRY(take_texts(u, &knobs->names));
    DK_TRY(take_blob(u, &knobs->values));
    for (const char *name = NULL; (name = dk_texts_next(&knobs->names, name));)
        set++;
    DK_TRY(require(reading->paths.size > 0 && knobs->values.size == set * sizeof(double)));
    DK_TRY(take_record(u, DK_PACKED_OPTIONS, &reading->options));
    DK_TRY(take(u, &knobs->built_count, sizeof knobs->built_count));
    return take_files(u, &knobs->archive);
}

static dk_status take_element(unpacker *u, dk_lattice *lattice)
{
    const dk_knobs *knobs = *dk_lattice_knobs(lattice);
    dk_element element = {0};
    dk_aperture aperture = {0};
    uint32_t origin = 0;
    bool has_aperture = false;
    u->arrays.size = 0;
    DK_TRY(view_text(u, &element.name));
    DK_TRY(take(u, &origin, sizeof origin));
    DK_TRY(take_record(u, DK_PACKED_ELEMENT, &element));
    DK_TRY(take_flag(u, &has_aperture));
    if (has_aperture)
        DK_TRY(take_record(u, DK_PACKED_APERTURE, &aperture));
    element.aperture = has_aperture ? &aperture : NULL;
    DK_TRY(dk_lattice_append(lattice, &element));
    if (origin == DK_NO_ORIGIN)
        return DK_OK;
    DK_TRY(require(knobs && origin >= u->next_origin && origin < knobs->built_count));
    dk_lattice_origins(lattice)[dk_lattice_count(lattice) - 1] = origin;
    u->next_origin = origin + 1;
    return DK_OK;
}

static dk_status take_lattice(unpacker *u, dk_lattice **out)
{
    dk_lattice_def def = {0};
    bool has_knobs = false;
    DK_TRY(dk_buffer_reserve(&u->arrays, ARRAY_BYTES));
    for (dk_packed kind = 0; kind < DK_PACKED_KINDS; kind++)
        DK_TRY(take_field_names(u, kind));
    DK_TRY(take_record(u, DK_PACKED_DEF, &def));
    DK_TRY(dk_lattice_create(&def, out));
    DK_TRY(take_texts(u, dk_lattice_notes(*out)));
    DK_TRY(take_texts(u, dk_lattice_called_files(*out)));
    DK_TRY(take_flag(u, &has_knobs));
    if (has_knobs)
        DK_TRY(take_knobs(u, dk_lattice_knobs(*out)));
    while (u->at < u->end)
        DK_TRY(take_element(u, *out));
    return DK_OK;
}

static dk_status check_header(const void *bytes, size_t size)
{
    dk_pack_header header = {0};
    if (size >= sizeof header)
        memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, DK_PACK_MAGIC, sizeof header.magic) != 0)
        return DK_FAIL(DK_BAD_INPUT, "these bytes are not a packed lattice");
    if (header.version != DK_PACK_VERSION)
        return DK_FAIL(DK_BAD_INPUT, "it is in format %u, and this release reads %d; upgrade",
                       header.version, DK_PACK_VERSION);
    if (header.size != size)
        return DK_FAIL(DK_BAD_INPUT, "it has %zu bytes, not %ju, so it is truncated or damaged",
                       size, (uintmax_t)header.size);
    if (header.checksum != dk_pack_header_of(bytes, size).checksum)
        return DK_FAIL(DK_BAD_INPUT, "its checksum is wrong, so it is damaged");
    return DK_OK;
}

dk_status dk_lattice_unpack(const void *bytes, size_t size, dk_lattice **out)
{
    *out = NULL;
    dk_status status = check_header(bytes, size);
    if (status == DK_OK) {
        unpacker u = {.at = (const char *)bytes + sizeof(dk_pack_header),
                      .end = (const char *)bytes + size};
        status = take_lattice(&u, out);
        dk_buffer_free(&u.arrays);
    }
    if (status == DK_OK)
        return DK_OK;
    dk_lattice_destroy(out);
    return DK_FAIL_AT(status, "cannot unpack the lattice");
}
