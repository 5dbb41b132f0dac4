#include "lattice/pack.h"

#include "lattice/knobs.h"

#include <string.h>
#include <zlib.h>

static const dk_field option_fields[] = {
    DK_FIELD(dk_read_def, periods),         DK_FIELD(dk_read_def, mass),
    DK_FIELD(dk_read_def, charge),          DK_FIELD(dk_read_def, energy),
    DK_FIELD(dk_read_def, skip_collective), {0}};

static const dk_field fact_fields[] = {DK_FIELD(dk_file_facts, regular),
                                       DK_FIELD(dk_file_facts, device),
                                       DK_FIELD(dk_file_facts, inode),
                                       DK_FIELD(dk_file_facts, size),
                                       {0}};

const dk_field *const dk_packed_fields[DK_PACKED_KINDS] = {
    dk_lattice_def_fields, option_fields, fact_fields, dk_element_fields, dk_aperture_fields};

/* It counts all that it is given, and stores what fits. */
typedef struct {
    char *bytes;
    size_t capacity, size;
} packer;

static void put(packer *p, const void *bytes, size_t size)
{
    if (bytes && p->bytes && p->size + size <= p->capacity)
        memcpy(p->bytes + p->size, bytes, size);
    p->size += size;
}

static void put_byte(packer *p, uint8_t byte)
{
    put(p, &byte, 1);
}

/* A blob starts with room for its size, which is filled in at its end. */
static size_t begin_blob(packer *p)
{
    return p->size += sizeof(uint32_t);
}

static void end_blob(const packer *p, size_t begun)
{
    const uint32_t size = (uint32_t)(p->size - begun);
    if (begun <= p->capacity)
        memcpy(p->bytes + begun - sizeof size, &size, sizeof size);
}

static void put_blob(packer *p, const void *bytes, size_t size)
{
    const size_t begun = begin_blob(p);
    put(p, bytes, size);
    end_blob(p, begun);
}

static void put_buffer(packer *p, const dk_buffer *buffer)
{
    put_blob(p, buffer->data, buffer->size);
}

static bool is_zero(const unsigned char *bytes, size_t size)
{
    uint64_t word = 0;
    for (; size >= sizeof word && word == 0; size -= sizeof word)
        memcpy(&word, bytes + size - sizeof word, sizeof word);
    while (size > 0 && word == 0)
        word = bytes[--size];
    return word == 0;
}

static void put_record(packer *p, dk_packed kind, const void *record)
{
    for (const dk_field *field = dk_packed_fields[kind]; field->name; field++) {
        const void *bytes = dk_field_bytes(field, record);
        const bool array = field->kind >= DK_FIELD_ARRAY;
        if (array ? !bytes : is_zero(bytes, field->size))
            continue;
        put_byte(p, (uint8_t)(field - dk_packed_fields[kind]));
        (array ? put_blob : put)(p, bytes, dk_field_size(field, record));
    }
    put_byte(p, DK_PACK_END);
}

static void put_field_names(packer *p, const dk_field *fields)
{
    const size_t begun = begin_blob(p);
    for (; fields->name; fields++)
        put(p, fields->name, strlen(fields->name) + 1);
    end_blob(p, begun);
}

static void put_variable_names(packer *p, const dk_lattice *lattice)
{
    const size_t begun = begin_blob(p);
    const char *name = NULL;
    for (size_t i = 0; (name = dk_lattice_variable_name(lattice, i)); i++)
        put(p, name, strlen(name) + 1);
    end_blob(p, begun);
}

static void put_knobs(packer *p, const dk_lattice *lattice, const dk_knobs *knobs)
{
    const dk_reading *reading = knobs->reading;
    put_buffer(p, &reading->paths);
    put_buffer(p, &reading->format);
    put_buffer(p, &reading->sequence);
    put_variable_names(p, lattice);
    put_buffer(p, &knobs->names);
    put_buffer(p, &knobs->values);
    put_record(p, DK_PACKED_OPTIONS, &reading->options);
    put(p, &knobs->built_count, sizeof knobs->built_count);
    const dk_kept_file *file = NULL;
    for (size_t i = 0; (file = dk_archive_file(&knobs->archive, i)); i++) {
        put_byte(p, true);
        put_blob(p, file->path, strlen(file->path) + 1);
        put_record(p, DK_PACKED_FACTS, &file->facts);
        put_byte(p, file->whole);
        put_buffer(p, &file->bytes);
    }
    put_byte(p, false);
}

static void put_element(packer *p, const dk_element *element, uint32_t origin)
{
    put_blob(p, element->name, strlen(element->name) + 1);
    put(p, &origin, sizeof origin);
    put_record(p, DK_PACKED_ELEMENT, element);
    put_byte(p, element->aperture != NULL);
    if (element->aperture)
        put_record(p, DK_PACKED_APERTURE, element->aperture);
}

dk_pack_header dk_pack_header_of(const void *bytes, size_t size)
{
    dk_pack_header header = {.version = DK_PACK_VERSION, .size = size};
    memcpy(header.magic, DK_PACK_MAGIC, sizeof header.magic);
    header.checksum =
        (uint32_t)crc32_z(0, (const Bytef *)bytes + sizeof header, size - sizeof header);
    return header;
}

dk_status dk_lattice_pack(const dk_lattice *lattice, void *bytes, size_t capacity, size_t *size)
{
    packer p = {bytes, bytes ? capacity : 0, sizeof(dk_pack_header)};
    const dk_lattice_def def = dk_lattice_get_def(lattice);
    const dk_knobs *knobs = *dk_lattice_knobs(lattice);
    for (int kind = 0; kind < DK_PACKED_KINDS; kind++)
        put_field_names(&p, dk_packed_fields[kind]);
    put_record(&p, DK_PACKED_DEF, &def);
    put_buffer(&p, dk_lattice_notes(lattice));
    put_buffer(&p, dk_lattice_called_files(lattice));
    put_byte(&p, knobs != NULL);
    if (knobs)
        put_knobs(&p, lattice, knobs);
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        put_element(&p, dk_lattice_element(lattice, i), dk_lattice_origins(lattice)[i]);
    *size = p.size;
    if (p.size <= p.capacity) {
        const dk_pack_header header = dk_pack_header_of(bytes, p.size);
        memcpy(bytes, &header, sizeof header);
    }
    return DK_OK;
}
