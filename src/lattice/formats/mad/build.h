/* From a program that has run to a lattice. */
#ifndef DK_LATTICE_FORMATS_MAD_BUILD_H
#define DK_LATTICE_FORMATS_MAD_BUILD_H

#include "lattice/formats/mad/model.h"

/* The build and the revision of a dk_recipe, for the model's chosen sequence. */
dk_status dk_mad_build(void *model, const dk_read_def *options, dk_lattice *lattice);
bool dk_mad_revise(void *model, const dk_read_def *options, dk_lattice *scratch,
                   dk_lattice *lattice);

#endif
