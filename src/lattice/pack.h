/* A lattice as bytes. Numbers are little-endian, and nothing is aligned.
 *
 *   header     dk_pack_header
 *   fields     for each of dk_packed_fields: a blob of texts, their names
 *   lattice    a record of the def; blobs of texts: the notes, the called files
 *   variables  a byte: whether it has any; if so:
 *              blobs of texts: the paths, format, sequence, variables, and those that were set;
 *              a blob of their values; a record of the options; 8 bytes, the built elements' count;
 *              for each kept file a byte 1, its path as a blob, a record of its facts,
 *              a byte: whether it is whole, and its blob; then a byte 0
 *   elements   to the end. Each has its name as a blob, its origin in 4 bytes, its record, and a
 *              byte: whether a record of its aperture follows
 *
 * A blob is its size in 4 bytes, then those bytes. Each text ends with a zero byte. A record has,
 * for each field that is not zero, a byte with its place among the names, then its value, which
 * for an array is a blob; then DK_PACK_END. So a new field needs no new version, as long as zero
 * means what its absence did. */
#ifndef DK_LATTICE_PACK_H
#define DK_LATTICE_PACK_H

#include "lattice/fields.h"

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packed lattices are little-endian");

#define DK_PACK_MAGIC "DKLATTCE"

enum { DK_PACK_VERSION = 1, DK_PACK_END = 255 };

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* CRC-32 of what follows the header */
    uint64_t size;     /* with the header */
} dk_pack_header;

typedef enum {
    DK_PACKED_DEF,
    DK_PACKED_OPTIONS,
    DK_PACKED_FACTS,
    DK_PACKED_ELEMENT,
    DK_PACKED_APERTURE,
    DK_PACKED_KINDS
} dk_packed;

extern const dk_field *const dk_packed_fields[DK_PACKED_KINDS];

/* The header that belongs at the start of these bytes. */
dk_pack_header dk_pack_header_of(const void *bytes, size_t size);

#endif
