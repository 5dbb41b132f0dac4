#include "io/input.h"

#include "base/error.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <zlib.h>

enum { READ_SIZE = 1 << 16 };

static size_t unread(const dk_input *input)
{
    return input->bytes.size - input->next;
}

static dk_status read_file(dk_input *input, char *room, size_t *size)
{
    const int count = gzread(input->file, room, READ_SIZE);
    int code = Z_OK;
    (void)gzerror(input->file, &code);
    if (code == Z_ERRNO)
        return DK_FAIL(DK_BAD_INPUT, "%s: cannot read it: %s", input->path, strerror(errno));
    if (code != Z_OK || count < 0)
        return DK_FAIL(DK_BAD_INPUT, "%s: the gzip data is %s; copy the file again", input->path,
                       code == Z_BUF_ERROR ? "truncated" : "damaged");
    *size = (size_t)count;
    if (!input->kept)
        return DK_OK;
    input->kept->whole = count == 0;
    return dk_buffer_append(&input->kept->bytes, room, *size);
}

static size_t read_kept(dk_input *input, char *room)
{
    const size_t left = input->kept->bytes.size - input->taken;
    const size_t size = left < READ_SIZE ? left : READ_SIZE;
    if (size > 0)
        memcpy(room, input->kept->bytes.data + input->taken, size);
    input->taken += size;
    return size;
}

static dk_status read_more(dk_input *input, bool *ended)
{
    dk_buffer *bytes = &input->bytes;
    size_t count = 0;
    if (input->next > 0) {
        bytes->size = unread(input);
        memmove(bytes->data, bytes->data + input->next, bytes->size);
        input->next = 0;
    }
    DK_TRY(dk_buffer_reserve(bytes, READ_SIZE + 1));
    if (input->file)
        DK_TRY(read_file(input, bytes->data + bytes->size, &count));
    else
        count = read_kept(input, bytes->data + bytes->size);
    bytes->size += count;
    bytes->data[bytes->size] = '\0';
    *ended = count == 0;
    return DK_OK;
}

dk_status dk_input_peek(dk_input *input, size_t size, const char **bytes, size_t *count)
{
    for (bool ended = false; !ended && unread(input) < size;)
        DK_TRY(read_more(input, &ended));
    *bytes = input->bytes.data + input->next;
    *count = unread(input);
    return DK_OK;
}

static dk_status open_file(dk_input *input, dk_archive *archive)
{
    const char *path = input->path;
    dk_kept_file *kept = archive ? dk_archive_find(archive, path) : NULL;
    if (kept && kept->whole) {
        input->kept = kept;
        return DK_OK;
    }
    if (archive && archive->sealed)
        return DK_FAIL(DK_BAD_INPUT, "%s: it is not among the files that the lattice was read from",
                       path);
    input->file = gzopen(path, "rbe");
    if (!input->file)
        return DK_FAIL(DK_BAD_INPUT, "%s: cannot open it: %s", path, strerror(errno));
    if (!archive || (kept && kept->bytes.size > 0)) /* which another input is filling */
        return DK_OK;
    const dk_file_facts facts = dk_file_facts_of(path);
    input->kept = dk_archive_add(archive, path); /* as one with facts alone may be shared */
    if (!input->kept)
        return DK_OUT_OF_MEMORY();
    input->kept->facts = facts;
    return DK_OK;
}

dk_status dk_input_open(dk_input *input, const char *path)
{
    *input = (dk_input){.path = path};
    DK_TRY(open_file(input, dk_archive_in_use()));
    const char *start = NULL;
    size_t count = 0;
    DK_TRY(dk_input_peek(input, 3, &start, &count));
    if (strncmp(start, "\xEF\xBB\xBF", 3) == 0)
        input->next = 3;
    return DK_OK;
}

void dk_input_keep_no_more(dk_input *input)
{
    if (input->file)
        input->kept = NULL;
}

void dk_input_close(dk_input *input)
{
    if (input->file)
        (void)gzclose(input->file);
    dk_buffer_free(&input->bytes);
    input->file = NULL;
}

dk_status dk_input_line(dk_input *input, char **line)
{
    /* One byte past the line's end must be in hand, to tell CR from CRLF. */
    size_t length = 0;
    for (bool ended = false;;) {
        length += strcspn(input->bytes.data + input->next + length, "\r\n");
        if (length > DK_MAX_LINE)
            return DK_FAIL(DK_BAD_INPUT, "%s:%zu: the line is longer than the limit of %d bytes",
                           input->path, input->line + 1, DK_MAX_LINE);
        if (ended || length + 1 < unread(input))
            break;
        DK_TRY(read_more(input, &ended));
    }
    *line = NULL;
    if (unread(input) == 0)
        return DK_OK;
    char *start = input->bytes.data + input->next;
    input->line++;
    if (length < unread(input)) {
        if (start[length] == '\0')
            return DK_FAIL(DK_BAD_INPUT,
                           "%s:%zu: this is not plain text; if it is UTF-16, save it as UTF-8",
                           input->path, input->line);
        input->next += start[length] == '\r' && start[length + 1] == '\n' ? 2 : 1;
    }
    input->next += length;
    start[length] = '\0';
    *line = start;
    return DK_OK;
}
