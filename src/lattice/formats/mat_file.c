#include "lattice/formats/mat_file.h"

#include "base/error.h"
#include "lattice/formats/source.h"

#include <matio.h>
#include <string.h>
#include <zlib.h>

enum { HEADER = 128, TAG = 8, MAX_DEPTH = 32, MAX_RANK = 32 };

typedef struct {
    const char *bytes;
    size_t size;
    bool big_endian;
} span;

static uint32_t word_at(span s, size_t at)
{
    uint32_t word = 0;
    for (size_t i = 0; i < 4; i++)
        word = word << 8 | (unsigned char)s.bytes[at + (s.big_endian ? i : 3 - i)];
    return word;
}

dk_status dk_mat_damaged(void)
{
    return DK_FAIL(DK_BAD_INPUT, "the MAT-file is truncated or damaged; copy or save it again");
}

/* Take the next data element off the front of `rest`. Up to four bytes can share their tag. */
static dk_status take(span *rest, uint32_t *type, span *data)
{
    if (rest->size < TAG)
        return dk_mat_damaged();
    const uint32_t first = word_at(*rest, 0);
    const bool small = first >> 16 != 0;
    *type = first & 0xffff;
    *data = (span){rest->bytes + (small ? 4 : TAG), small ? first >> 16 : word_at(*rest, 4),
                   rest->big_endian};
    if (data->size > (small ? 4 : rest->size - TAG))
        return dk_mat_damaged();
    const size_t padded = *type == MAT_T_COMPRESSED ? data->size : (data->size + 7) / 8 * 8;
    const size_t taken = small ? TAG : TAG + padded < rest->size ? TAG + padded : rest->size;
    rest->bytes += taken;
    rest->size -= taken;
    return DK_OK;
}

/* The number of items, from an array's dimensions. */
static dk_status take_count(span *rest, double *count)
{
    uint32_t type = 0;
    span dimensions;
    DK_TRY(take(rest, &type, &dimensions));
    if (type != MAT_T_INT32 || dimensions.size < 8 || dimensions.size > (size_t)4 * MAX_RANK ||
        dimensions.size % 4 != 0)
        return dk_mat_damaged();
    *count = 1;
    for (size_t at = 0; at < dimensions.size; at += 4)
        *count *= word_at(dimensions, at);
    return DK_OK;
}

static dk_status take_field_count(span *rest, double *fields)
{
    uint32_t type = 0;
    span width, names;
    DK_TRY(take(rest, &type, &width));
    DK_TRY(take(rest, &type, &names));
    if (width.size != 4 || (word_at(width, 0) == 0 && names.size > 0))
        return dk_mat_damaged();
    const size_t count = names.size > 0 ? names.size / word_at(width, 0) : 0;
    *fields = (double)count;
    return DK_OK;
}

/* An array is its flags, dimensions and name, then its numbers or the arrays in it. */
static dk_status check_array(span rest, int depth) /* NOLINT(misc-no-recursion): depth is bounded */
{
    uint32_t type = 0;
    span flags, part;
    double count = 0, fields = 1;
    if (rest.size == 0)
        return DK_OK;
    if (depth > MAX_DEPTH)
        return DK_FAIL(DK_BAD_INPUT, "arrays are nested deeper than the limit of %d", MAX_DEPTH);
    DK_TRY(take(&rest, &type, &flags));
    if (flags.size != 8)
        return dk_mat_damaged();
    const uint32_t kind = word_at(flags, 0) & 0xff;
    if (kind == MAT_C_OPAQUE)
        return DK_OK;
    DK_TRY(take_count(&rest, &count));
    DK_TRY(take(&rest, &type, &part));
    if (kind == MAT_C_SPARSE || kind == MAT_C_OBJECT)
        return DK_OK;
    if (kind != MAT_C_STRUCT && kind != MAT_C_CELL && kind != MAT_C_FUNCTION) {
        DK_TRY(take(&rest, &type, &part));
        const size_t item = type >= MAT_T_UTF8 ? 1 : Mat_SizeOf((enum matio_types)type);
        return item > 0 && count * (double)item <= (double)part.size ? DK_OK : dk_mat_damaged();
    }
    if (kind == MAT_C_STRUCT)
        DK_TRY(take_field_count(&rest, &fields));
    if (count > DK_MAX_LATTICE_BYTES)
        return dk_mat_damaged();
    for (size_t i = 0; i < (size_t)(count * fields); i++) {
        DK_TRY(take(&rest, &type, &part));
        DK_TRY(type == MAT_T_MATRIX ? check_array(part, depth + 1) : dk_mat_damaged());
    }
    return DK_OK;
}

/* A compressed element holds one array, whose own tag gives its size. */
static dk_status inflate_array(span packed, dk_buffer *plain)
{
    char tag[TAG] = {0};
    uLongf size = sizeof tag;
    (void)uncompress((Bytef *)tag, &size, (const Bytef *)packed.bytes, packed.size);
    size = TAG + ((uLongf)word_at((span){tag, TAG, packed.big_endian}, 4) + 7) / 8 * 8;
    if (plain->size + size > DK_MAX_LATTICE_BYTES)
        return DK_FAIL(DK_BAD_INPUT, "unpacked, the file is larger than the limit of %d MiB",
                       DK_MAX_LATTICE_BYTES >> 20);
    DK_TRY(dk_buffer_reserve(plain, size));
    if (uncompress((Bytef *)plain->data + plain->size, &size, (const Bytef *)packed.bytes,
                   packed.size) != Z_OK)
        return dk_mat_damaged();
    plain->size += size;
    return dk_buffer_append(plain, NULL, (8 - size % 8) % 8);
}

dk_status dk_mat_unpack(const char *bytes, size_t size, dk_buffer *plain)
{
    if (size <= HEADER)
        return dk_mat_damaged();
    span rest = {bytes + HEADER, size - HEADER, bytes[HEADER - 2] == 'M'}, data;
    uint32_t type = 0;
    DK_TRY(dk_buffer_append(plain, bytes, HEADER));
    while (rest.size > 0) {
        const char *start = rest.bytes;
        DK_TRY(take(&rest, &type, &data));
        DK_TRY(type == MAT_T_COMPRESSED
                   ? inflate_array(data, plain)
                   : dk_buffer_append(plain, start, (size_t)(rest.bytes - start)));
    }
    rest = (span){plain->data + HEADER, plain->size - HEADER, rest.big_endian};
    while (rest.size > 0) {
        DK_TRY(take(&rest, &type, &data));
        DK_TRY(type == MAT_T_MATRIX ? check_array(data, 0) : dk_mat_damaged());
    }
    return DK_OK;
}
