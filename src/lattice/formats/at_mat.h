/* What the two kinds of MAT-file share. */
#ifndef DK_LATTICE_FORMATS_AT_MAT_H
#define DK_LATTICE_FORMATS_AT_MAT_H

#include "lattice/formats/at.h"

/* The lattice is the cell array that was asked for; otherwise the only one, or RING. Offer the
 * file's cell arrays until one is `named`. If the check then passes, it is the last one offered. */
typedef struct {
    const char *asked;
    char names[DK_AT_TEXT];
    int count;
    bool named;
} dk_at_variables;

void dk_at_offer_variable(dk_at_variables *variables, const char *name);
dk_status dk_at_check_variables(const dk_at_variables *variables);

/* The failure for the cell with this index. */
dk_status dk_at_not_a_structure(size_t index);

dk_status dk_read_at_mat73(dk_source *source, const char *bytes, size_t size);

#endif
