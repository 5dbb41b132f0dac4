/* Any bytes as a particle file. Whatever the reader accepts must be fit for a beam. */
#include "fuzz/input.h"

#include "io/particles.h"

#include <driftkick/files.h>

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size >= 4 && memcmp(bytes, "\x89HDF", 4) == 0) /* that parser is not ours */
        return 0;
    const dk_reader_def def = {{.mass = 1e9, .charge = 1, .energy = 2e9}, 1};
    dk_reader *reader = NULL;
    dk_particles rows = {0};
    if (dk_reader_open(as_file(bytes, size), &def, &reader) != DK_OK)
        return 0;
    while (dk_reader_next(reader, &rows) == DK_OK && rows.count > 0)
        if (dk_particles_check(&rows, 0) != DK_OK)
            abort();
    dk_reader_destroy(&reader);
    return 0;
}
