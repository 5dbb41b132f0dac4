#include "io/text_file.h"

#include "base/error.h"

#include <string.h>

dk_status dk_input_text(dk_input *input, size_t limit, const char **text, size_t *size)
{
    DK_TRY(dk_input_peek(input, limit + 1, text, size));
    if (*size > limit)
        return DK_FAIL(DK_BAD_INPUT, "%s: the file is larger than the limit of %zu MiB",
                       input->path, limit >> 20);
    if (strlen(*text) < *size)
        return DK_FAIL(DK_BAD_INPUT,
                       "%s: this is not plain text; if it is UTF-16, save it as UTF-8",
                       input->path);
    return DK_OK;
}

size_t dk_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

bool dk_folder_holds(const char *folder, size_t length, const char *name, char path[PATH_MAX])
{
    length = *name == '/' ? 0 : length;
    for (int packed = 0; packed < 2 && length < PATH_MAX; packed++) {
        dk_format(path, PATH_MAX, "%.*s%s%s%s", (int)length, folder,
                  length && folder[length - 1] != '/' ? "/" : "", name, packed ? ".gz" : "");
        if (dk_file_facts_of(path).regular)
            return true;
    }
    return false;
}

bool dk_lies_beside(const char *other, const char *name, char path[PATH_MAX])
{
    return dk_folder_holds(other, dk_folder_length(other), name, path);
}

dk_status dk_file_symbol(dk_names *files, const char *path, dk_symbol *symbol)
{
    const dk_file_facts facts = dk_file_facts_of(path);
    char identity[64];
    dk_format(identity, sizeof identity, "%jx %jx", (uintmax_t)facts.device,
              (uintmax_t)facts.inode);
    return dk_names_add(files, identity, strlen(identity), symbol);
}
