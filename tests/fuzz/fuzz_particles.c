/* Any bytes as a particle file and as a result. What is accepted must be fit for a beam, or whole.
 */
#include "fuzz/input.h"

#include "io/particles.h"

#include <driftkick/driftkick.h>

#include <string.h>

static void read_table(const char *path)
{
    dk_table *table = NULL;
    if (dk_table_read(path, &table) != DK_OK)
        return;
    dk_column column;
    for (size_t i = 0; (column = dk_table_column(table, i)).name; i++)
        for (size_t row = 0; row < dk_table_row_count(table); row++) {
            const int64_t index = ((const int64_t *)column.values)[row];
            if (column.type == DK_COLUMN_TEXT && !dk_table_text(table, (size_t)index))
                abort();
        }
    dk_table_destroy(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size >= 4 && memcmp(bytes, "\x89HDF", 4) == 0) /* that parser is not ours */
        return 0;
    const dk_reader_def def = {{.mass = 1e9, .charge = 1, .energy = 2e9}, 1};
    dk_reader *reader = NULL;
    dk_particles rows = {0};
    const char *path = as_file(bytes, size);
    read_table(path);
    if (dk_reader_open(path, &def, &reader) != DK_OK)
        return 0;
    while (dk_reader_next(reader, &rows) == DK_OK && rows.count > 0)
        if (dk_particles_check(&rows, 0) != DK_OK)
            abort();
    dk_reader_destroy(&reader);
    return 0;
}
