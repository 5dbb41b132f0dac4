/* A ring or a line: a reference particle and a sequence of elements. */
#ifndef DRIFTKICK_LATTICE_H
#define DRIFTKICK_LATTICE_H

#include <driftkick/element.h>

#include <stddef.h>
#include <stdint.h>

enum { DK_MAX_ELEMENTS = 5000000 };

typedef struct dk_lattice dk_lattice;

/* A beam's optics at one place; pairs are for x and y. Dispersion is per unit of delta. */
typedef struct {
    double beta[2], alpha[2]; /* beta [m] is 0 where no optics is given */
    double dispersion[4];     /* of x, px, y, py */
    double orbit[DK_COORDINATES];
} dk_initial;

typedef struct {
    dk_reference reference;
    bool apertures;         /* whether they stop particles, unless a tracker is told otherwise */
    double amplitude_limit; /* a particle is lost where |x|, |px|, |y|, |py| or |delta| passes it */
    double radiation_scale; /* multiplies the mean energy loss: another code's constant over ours */
    dk_initial initial;     /* at the start of a line, where its file gives that */
} dk_lattice_def;

/* An electron of unknown energy at its true speed, apertures on, limit 1, scale 1. */
DK_API dk_lattice_def dk_lattice_def_default(void);

/* On DK_OK the caller owns *out and frees it with dk_lattice_destroy; otherwise it is NULL. */
DK_API dk_status dk_lattice_create(const dk_lattice_def *def, dk_lattice **out);
DK_API void dk_lattice_destroy(dk_lattice **lattice);

/* An independent lattice with the same def, elements, notes and live variables. It costs a few
 * nanoseconds an element. Several threads may copy one lattice at once. */
DK_API dk_status dk_lattice_copy(const dk_lattice *lattice, dk_lattice **out);

/* All that a copy has, as bytes that this and later releases can unpack on any machine. They hold
 * the text of the lattice's files if it has variables. *size becomes their number; if that is more
 * than `capacity`, `bytes` holds nothing of use, and may be NULL. Unpacking opens no file. */
DK_API dk_status dk_lattice_pack(const dk_lattice *lattice, void *bytes, size_t capacity,
                                 size_t *size);
DK_API dk_status dk_lattice_unpack(const void *bytes, size_t size, dk_lattice **out);

typedef struct {
    const char *sequence; /* the sequence, line or variable; NULL for the file's own choice */
    int periods;          /* copies of the stored cell in a turn; 0 for the file's periodicity */
    double mass,
        charge;    /* of the particle [eV, e], which then has its true speed; 0 for the file's */
    double energy; /* total, at the start [eV]; 0 for the file's */
    const char *format;   /* as docs/lattice-files.md names it; NULL to tell from the file */
    bool skip_collective; /* read wakes, space charge and CSR as switched off, not as an error */
} dk_read_def;

/* Read a lattice in any format of docs/lattice-files.md, gzipped or not. The contents say which it
 * is. def may be NULL. Ownership is as for dk_lattice_create. */
DK_API dk_status dk_lattice_read(const char *path, const dk_read_def *def, dk_lattice **out);

/* Several MAD or elegant files, as if one called them in this order. */
DK_API dk_status dk_lattice_read_files(const char *const *paths, size_t count,
                                       const dk_read_def *def, dk_lattice **out);

/* As if the file `name` held these bytes, which are not gzipped. */
DK_API dk_status dk_lattice_read_text(const char *name, const char *text, size_t size,
                                      const dk_read_def *def, dk_lattice **out);

/* The file's variables, whose names have the letter-case rules of its format. Setting one changes
 * the fields that depend on it, as if the file ended with that assignment. Edits of other fields
 * stay, as do insertions and removals, and an edit of a strength or a kick as an offset; where they
 * cannot, it fails. On failure nothing changes. */
DK_API dk_status dk_lattice_get_variable(dk_lattice *lattice, const char *name, double *value);
DK_API dk_status dk_lattice_set_variable(dk_lattice *lattice, const char *name, double value);

/* Borrowed; NULL past the last. */
DK_API const char *dk_lattice_variable_name(const dk_lattice *lattice, size_t index);

/* The files that the reader took besides those that it was given, such as by CALL. Borrowed; NULL
 * past the last. */
DK_API const char *dk_lattice_called_file(const dk_lattice *lattice, size_t index);

/* What the reader would have the user know; NULL past the last note. */
DK_API const char *dk_lattice_note(const dk_lattice *lattice, size_t index);

DK_API dk_lattice_def dk_lattice_get_def(const dk_lattice *lattice);
DK_API dk_status dk_lattice_set_def(dk_lattice *lattice, const dk_lattice_def *def);

/* A number that grows with every change of the elements or the def. */
DK_API uint64_t dk_lattice_revision(const dk_lattice *lattice);

DK_API size_t dk_lattice_count(const dk_lattice *lattice);
DK_API double dk_lattice_length(const dk_lattice *lattice); /* [m] */

/* The reference particle at an element's entrance, or past the last; its time grows with index. */
DK_API dk_reference dk_lattice_reference_at(const dk_lattice *lattice, size_t index);

/* Whether the bends add up to whole turns or the survey closes, to 1%, and the changes of the
 * reference energy come to less than a tenth of it. */
DK_API bool dk_lattice_is_ring(const dk_lattice *lattice);

/* Borrowed until the lattice next changes; NULL past the end. name is never NULL. */
DK_API const dk_element *dk_lattice_element(const dk_lattice *lattice, size_t index);

/* The first element at or after `from` whose name matches a shell pattern such as "BPM*", in any
 * letter case; dk_lattice_count if there is none. */
DK_API size_t dk_lattice_find(const dk_lattice *lattice, const char *pattern, size_t from);

/* These check and copy the element; on failure the lattice is unchanged.
 * Trackers notice a change at their next call, and redo only the stretch around it. */
DK_API dk_status dk_lattice_append(dk_lattice *lattice, const dk_element *element);
DK_API dk_status dk_lattice_replace(dk_lattice *lattice, size_t index, const dk_element *element);

/* Put `count` elements in place of the `removed` ones from `index` on; either number may be 0.
 * They may be borrowed from any lattice, and follow no variables. */
DK_API dk_status dk_lattice_splice(dk_lattice *lattice, size_t index, size_t removed,
                                   const dk_element *const *elements, size_t count);

/* Set normal[order] and skew[order] of one magnet, raising its order if need be. */
DK_API dk_status dk_lattice_set_strength(dk_lattice *lattice, size_t index, int order,
                                         double normal, double skew);

#endif
