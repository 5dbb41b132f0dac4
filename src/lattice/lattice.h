/* What readers and trackers see of a lattice, beyond the public interface. */
#ifndef DK_LATTICE_LATTICE_H
#define DK_LATTICE_LATTICE_H

#include "base/buffer.h"

#include <driftkick/lattice.h>

#include <stdint.h>

dk_status dk_lattice_add_note(dk_lattice *lattice, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

dk_status dk_lattice_add_called_file(dk_lattice *lattice, const char *path);

/* Both as texts.h has them. */
dk_buffer *dk_lattice_notes(const dk_lattice *lattice);
dk_buffer *dk_lattice_called_files(const dk_lattice *lattice);

/* For each element, the index of the one that it came from in the lattice that the variables
 * build. Those that have one are in rising order. */
#define DK_NO_ORIGIN UINT32_MAX
uint32_t *dk_lattice_origins(const dk_lattice *lattice);

/* Push and put take over a checked dk_element_copy. Pushes need room reserved for them. */
dk_status dk_lattice_reserve(dk_lattice *lattice, size_t extra);
void dk_lattice_push(dk_lattice *lattice, const dk_element *copy, uint32_t origin);
void dk_lattice_put(dk_lattice *lattice, size_t index, const dk_element *copy);

/* Share an element of another lattice, in place of those at first, first + period and so on. */
void dk_lattice_put_each(dk_lattice *lattice, size_t first, size_t period,
                         const dk_element *element);

/* Splice in all the elements of `donor`, with their origins, and leave it empty. */
dk_status dk_lattice_move_in(dk_lattice *lattice, size_t index, size_t removed, dk_lattice *donor);

/* Where it keeps its live variables; that holds NULL if there are none. */
typedef struct dk_knobs dk_knobs;
dk_knobs **dk_lattice_knobs(const dk_lattice *lattice);

/* Make the lattice `periods` copies of what it holds. */
dk_status dk_lattice_repeat(dk_lattice *lattice, int periods);

/* The sum of the bends' angles, as seen from above [rad]. */
double dk_lattice_angle(const dk_lattice *lattice);

/* Every change takes the next revision number, and stamps with it what it touched. */
typedef struct {
    uint64_t latest;
    uint64_t layout;         /* the def, or the elements' number, kinds, lengths or energies */
    const uint64_t *element; /* one an element */
} dk_revisions;

dk_revisions dk_lattice_revisions(const dk_lattice *lattice);

#endif
