/* Tells a file's format, and does what all formats have in common. */
#include "base/constants.h"
#include "base/error.h"
#include "lattice/formats/source.h"
#include "lattice/knobs.h"
#include "lattice/texts.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { SNIFFED = 1 << 16, MAT_HEADER = 128 };

/* A name and three integers, then three more on the next line. */
static bool looks_like_tracy(const char *text)
{
    int end = 0;
    (void)sscanf(text, "%*s %*[0-9] %*[0-9] %*[0-9]%*[ \t\r\n]%*[-0-9] %*[0-9] %*[0-9]%n", &end);
    return end > 0;
}

static bool looks_like_trackcpp(const char *text)
{
    return dk_has_line(text, "fam_name");
}

/* Their elements and lines are spelt as MAD's, but `g`, `b1_gradient` or `elemedge` would be lost.
 */
static const char *foreign_language(const char *text)
{
    if (dk_has_line(text, "parameter[") || dk_has_line(text, "beginning["))
        return "Bmad";
    for (const char *at = text; (at = strcasestr(at, "elemedge")); at++)
        if (at[8 + strspn(at + 8, " \t")] == '=' && at > text && strchr(", \t", at[-1]))
            return "OPAL";
    return NULL;
}

typedef struct {
    const char *name;
    dk_status (*read)(dk_source *source);
    const char *endings; /* a pattern of those that mean this format and no other */
    bool (*looks_like)(const char *text);
    bool has_sequences, takes_several, has_variables;
} format;

enum { AT_MAT, AT_JSON, XSUITE };

static const format formats[] = {
    [AT_MAT] = {"at-mat", dk_read_at_mat, NULL, NULL, true, false, false},
    [AT_JSON] = {"at-json", dk_read_at_json, NULL, NULL, false, false, false},
    [XSUITE] = {"xsuite", dk_read_xsuite, NULL, NULL, true, false, true},
    {"tfs", dk_read_tfs, "*.tfs?(.gz)", dk_looks_like_tfs, false, false, false},
    {"pals", dk_read_pals, "*.@(yaml|yml|pals.json)?(.gz)", dk_looks_like_pals, true, false, true},
    {"trackcpp", dk_read_trackcpp, NULL, looks_like_trackcpp, false, false, false},
    {"tracy", dk_read_tracy, NULL, looks_like_tracy, false, false, false},
    {"at-m", dk_read_at_m, "*.m?(.gz)", dk_looks_like_at_m, true, false, true},
    {"elegant", dk_read_elegant, "*.@(lte|ele)?(.gz)", dk_looks_like_elegant, true, true, true},
    {"mad8", dk_read_mad8, "*.@(mad8|xsif)?(.gz)", dk_looks_like_mad8, true, true, true},
    {"madx", dk_read_madx, "*.madx?(.gz)", dk_looks_like_madx, true, true, true}};

static dk_status name_format(const char *name, const format **found)
{
    char names[128] = "";
    for (size_t i = 0; i < DK_COUNT_OF(formats); i++) {
        *found = &formats[i];
        if (strcasecmp(name, formats[i].name) == 0)
            return DK_OK;
        dk_format(names + strlen(names), sizeof names - strlen(names), " %s", formats[i].name);
    }
    return DK_FAIL(DK_BAD_INPUT, "there is no format '%.40s'; these are read:%s", name, names);
}

static bool has_ending(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static dk_status find_format(dk_source *source, const format **found, bool *guessed)
{
    const char *bytes = NULL, *path = source->input.path;
    size_t size = 0;
    DK_TRY(dk_input_peek(&source->input, SNIFFED, &bytes, &size));
    if (size == 0)
        return DK_FAIL(DK_BAD_INPUT, "%s: the file is empty", path);
    if (source->options.format)
        return name_format(source->options.format, found);
    if (strncmp(bytes, "MATLAB", 6) == 0 ||
        (size >= MAT_HEADER && memcmp(bytes + MAT_HEADER - 4, "\0\1IM", 4) == 0)) {
        *found = &formats[AT_MAT];
    } else if (bytes[strspn(bytes, " \t\r\n")] == '{' && !strstr(bytes, "\"PALS\"")) {
        DK_TRY(dk_source_bytes(source, &bytes, &size));
        *found = &formats[strstr(bytes, "\"__class__\"") ? XSUITE : AT_JSON];
    }
    const bool text = strlen(bytes) == size;
    for (size_t i = 0; text && !*found && i < DK_COUNT_OF(formats); i++)
        if (formats[i].endings && has_ending(path, formats[i].endings))
            *found = &formats[i];
    if (*found)
        return DK_OK;
    const char *foreign = has_ending(path, "*.bmad?(.gz)") ? "Bmad" : foreign_language(bytes);
    if (foreign)
        return DK_FAIL(DK_BAD_INPUT,
                       "%s: this looks like a file of %s, which is not read; have that program "
                       "write it for MAD-X. If it is in another format, name that",
                       path, foreign);
    *guessed = true;
    for (size_t i = 0; i < DK_COUNT_OF(formats); i++)
        if (formats[i].looks_like && formats[i].looks_like(bytes)) {
            *found = &formats[i];
            return DK_OK;
        }
    return DK_FAIL(
        DK_BAD_INPUT,
        "%s: this is not an Accelerator Toolbox, MAD, elegant, Xsuite, PALS or "
        "trackcpp lattice; %s",
        path, text ? "if it is one, name its format" : "if it is UTF-16 text, save it as UTF-8");
}

/* A flat file that is cut between two elements looks whole, but its ring does not close. */
static dk_status check_closed(const dk_source *source)
{
    const dk_lattice *lattice = source->lattice;
    const double angle = fabs(dk_lattice_angle(lattice));
    double frequency = INFINITY;
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        if (dk_lattice_element(lattice, i)->cavity.frequency > 0)
            frequency = fmin(frequency, dk_lattice_element(lattice, i)->cavity.frequency);
    const double buckets = frequency * dk_lattice_length(lattice) / DK_LIGHT_SPEED;
    if (angle > 2 * DK_PI - 0.01 && buckets > source->harmonic_number - 0.1)
        return DK_OK;
    return DK_FAIL(
        DK_BAD_INPUT,
        "the file states a harmonic number, but its %.6g m and %.5g degrees "
        "of bends do not close the ring; it may be truncated. If it is a line or a cell, "
        "give the number of periods",
        dk_lattice_length(lattice), angle * 180 / DK_PI);
}

static dk_status finish(dk_source *source)
{
    dk_lattice *lattice = source->lattice;
    const int asked = source->options.periods, periods = asked ? asked : source->periodicity;
    if (dk_lattice_count(lattice) == 0)
        return DK_FAIL(DK_BAD_INPUT, "the lattice has no elements");
    dk_read_def_apply(&source->options, &source->def.reference);
    DK_TRY(dk_lattice_set_def(lattice, &source->def));
    if (!asked && source->harmonic_number > 0)
        DK_TRY(check_closed(source));
    const double cells = 2 * DK_PI / fabs(dk_lattice_angle(lattice));
    if (!periods && cells > 1.5 && cells < 1000 && fabs(cells - round(cells)) < 1e-4)
        return dk_lattice_add_note(lattice,
                                   "the bends make 1/%.0f of a ring, but the file states no "
                                   "periodicity, so a turn is one pass; for the whole ring, give "
                                   "%.0f as the number of periods",
                                   cells, cells);
    if (!asked && periods > 1)
        DK_TRY(dk_lattice_add_note(lattice, "a turn is %d copies of the stored cell", periods));
    return periods ? dk_lattice_repeat(lattice, periods) : DK_OK;
}

static dk_status read_source(dk_source *source, const char *path, bool again)
{
    const format *found = NULL;
    bool guessed = false;
    DK_TRY(dk_input_open(&source->input, path));
    DK_TRY(find_format(source, &found, &guessed));
    if (!found->has_variables && again)
        return DK_FAIL(DK_BAD_INPUT, "%s: its format has no variables", path);
    if (!found->has_variables)
        dk_input_keep_no_more(&source->input);
    if (source->options.sequence && !found->has_sequences)
        return DK_FAIL(DK_BAD_INPUT,
                       "%s: the file holds one lattice, so there is no sequence to choose", path);
    if (source->more_count > 0 && !found->takes_several)
        return DK_FAIL(DK_BAD_INPUT,
                       "'%s' follows the lattice '%s', but that format holds a whole lattice in "
                       "one file",
                       source->more_paths[0], path);
    DK_TRY(dk_lattice_create(&source->def, &source->lattice));
    DK_TRY(found->read(source));
    if (guessed && found->read == dk_read_mad8 && !has_ending(path, "*.mad?(.gz)"))
        DK_TRY(dk_lattice_add_note(source->lattice,
                                   "it is read as MAD-8; if it is elegant's, whose bends and "
                                   "cavities differ, give --format elegant"));
    const dk_status status = finish(source);
    return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "%s", path);
}

dk_status dk_reading_run(const dk_reading *reading, dk_archive *archive, dk_lattice **out)
{
    dk_buffer more = {0};
    dk_source source = {.options = reading->options, .def = dk_lattice_def_default()};
    source.options.format = reading->format.data;
    source.options.sequence = reading->sequence.data;
    dk_status status = DK_OK;
    for (const char *path = reading->paths.data;
         status == DK_OK && (path = dk_texts_next(&reading->paths, path)); source.more_count++)
        status = dk_buffer_append(&more, (const void *)&path, sizeof path);
    source.more_paths = (const char *const *)more.data;
    dk_archive_use(archive);
    if (status == DK_OK)
        status = read_source(&source, reading->paths.data, archive->sealed);
    dk_archive_use(NULL);
    dk_input_close(&source.input);
    dk_buffer_free(&more);
    if (status != DK_OK)
        dk_lattice_destroy(&source.lattice);
    *out = source.lattice;
    return status;
}

static dk_status describe(dk_reading *reading, const char *const *paths, size_t count,
                          const dk_read_def *def)
{
    reading->options = def ? *def : (dk_read_def){0};
    reading->options.format = reading->options.sequence = NULL;
    for (size_t i = 0; i < count; i++)
        DK_TRY(dk_texts_add(&reading->paths, paths[i]));
    if (def && def->format)
        DK_TRY(dk_texts_add(&reading->format, def->format));
    return def && def->sequence ? dk_texts_add(&reading->sequence, def->sequence) : DK_OK;
}

/* It takes over the archive. */
static dk_status read_first_time(const char *const *paths, size_t count, const dk_read_def *def,
                                 dk_archive *archive, dk_lattice **out)
{
    dk_reading *reading = dk_reading_create();
    dk_status status = reading ? describe(reading, paths, count, def) : DK_OUT_OF_MEMORY();
    if (status == DK_OK)
        status = dk_reading_run(reading, archive, out);
    if (status == DK_OK && *dk_lattice_knobs(*out))
        status = dk_knobs_begin(*out, reading, archive);
    if (status != DK_OK)
        dk_lattice_destroy(out);
    dk_reading_release(reading);
    dk_archive_free(archive);
    return status;
}

dk_status dk_lattice_read_files(const char *const *paths, size_t count, const dk_read_def *def,
                                dk_lattice **out)
{
    *out = NULL;
    if (count == 0)
        return DK_FAIL(DK_BAD_INPUT, "no lattice file is given");
    return read_first_time(paths, count, def, &(dk_archive){0}, out);
}

dk_status dk_lattice_read_text(const char *name, const char *text, size_t size,
                               const dk_read_def *def, dk_lattice **out)
{
    *out = NULL;
    if (size > DK_MAX_LATTICE_BYTES)
        return DK_FAIL(DK_BAD_INPUT, "%s: the text is larger than the limit of %d MiB", name,
                       DK_MAX_LATTICE_BYTES >> 20);
    dk_archive archive = {0};
    dk_kept_file *file = dk_archive_add(&archive, name);
    if (!file || dk_buffer_append(&file->bytes, text, size) != DK_OK) {
        dk_archive_free(&archive);
        return DK_OUT_OF_MEMORY();
    }
    file->facts = (dk_file_facts){.regular = true, .device = UINT64_MAX, .size = size};
    file->whole = true;
    return read_first_time(&name, 1, def, &archive, out);
}

dk_status dk_lattice_read(const char *path, const dk_read_def *def, dk_lattice **out)
{
    return dk_lattice_read_files(&path, 1, def, out);
}
