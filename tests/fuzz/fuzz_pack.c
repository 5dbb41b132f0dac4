/* Any bytes behind a right header as a packed lattice. What is unpacked must pack and unpack. */
#include "fuzz/input.h"
#include "lattice/pack.h"

#include <driftkick/lattice.h>

#include <string.h>

static void pack_again(const dk_lattice *lattice)
{
    size_t size = 0;
    dk_lattice *again = NULL;
    (void)dk_lattice_pack(lattice, NULL, 0, &size);
    void *bytes = malloc(size);
    if (dk_lattice_pack(lattice, bytes, size, &size) != DK_OK ||
        dk_lattice_unpack(bytes, size, &again) != DK_OK)
        abort();
    dk_lattice_destroy(&again);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size < sizeof(dk_pack_header))
        return 0;
    const dk_pack_header header = dk_pack_header_of(bytes, size);
    void *mended = memcpy(malloc(size), bytes, size);
    memcpy(mended, &header, sizeof header);
    dk_lattice *lattice = NULL;
    if (dk_lattice_unpack(mended, size, &lattice) == DK_OK) {
        const char *name = NULL;
        for (size_t i = 17; i < 21 && (name = dk_lattice_variable_name(lattice, i)); i++)
            (void)dk_lattice_set_variable(lattice, name, 0.5); /* past MAD-X's constants */
        pack_again(lattice);
    }
    dk_lattice_destroy(&lattice);
    free(mended);
    return 0;
}
