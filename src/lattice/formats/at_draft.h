/* An AT element on its way to being ours. */
#ifndef DK_LATTICE_FORMATS_AT_DRAFT_H
#define DK_LATTICE_FORMATS_AT_DRAFT_H

#include "lattice/formats/at.h"

/* An element with room for all that it may point to. */
typedef struct {
    dk_at_reader *reader;
    dk_at_record record;
    size_t index;
    const char *class_name;
    dk_element element;
    double normal[DK_MAX_ORDER + 1], skew[DK_MAX_ORDER + 1], integrals[10], matrix[6][6];
    double phases[2], tensor[6][6][6];
    dk_straight_body body;
    dk_frame frames[2];
    dk_aperture aperture;
} at_draft;

dk_status dk_at_note_once(const at_draft *d, const char *what);
dk_status dk_at_number(const at_draft *d, const char *name, double *value);
bool dk_at_is_class(const at_draft *d, const char *first, const char *second);
dk_status dk_at_list(const at_draft *d, const char *name, double *values, int room, int *count);

/* One for each family of pass methods. */
dk_status dk_at_read_straight(at_draft *d);
dk_status dk_at_read_bend(at_draft *d);
dk_status dk_at_read_thin(at_draft *d);
dk_status dk_at_read_exact_straight(at_draft *d);
dk_status dk_at_read_exact_sector(at_draft *d);
dk_status dk_at_read_exact_rect(at_draft *d);
dk_status dk_at_read_exact_rectangular(at_draft *d);
dk_status dk_at_read_hamiltonian(at_draft *d);

#endif
