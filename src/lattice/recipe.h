/* What keeps a file's variables live: its reader's model, which can build the lattice again. */
#ifndef DK_LATTICE_RECIPE_H
#define DK_LATTICE_RECIPE_H

#include "lattice/expression/variables.h"
#include "lattice/lattice.h"

typedef struct {
    void *model;
    dk_variables *variables; /* inside the model */

    /* Set the def of an empty lattice, and append all elements and notes, from the variables'
     * present values. `options` has no texts. Messages name the file. */
    dk_status (*build)(void *model, const dk_read_def *options, dk_lattice *lattice);
    void (*destroy)(void *model);

    /* May be NULL. While the variables' trace is current, bring `lattice`, a copy of the last
     * build, up to date, by building only the elements that change, in the empty `scratch`. False
     * if it takes a new build after all. It may take the reference energy to be the same
     * everywhere. */
    bool (*revise)(void *model, const dk_read_def *options, dk_lattice *scratch,
                   dk_lattice *lattice);
} dk_recipe;

/* Build an empty lattice by a recipe, which it takes over even on failure. */
dk_status dk_lattice_follow(dk_lattice *lattice, dk_recipe recipe, const dk_read_def *options);

/* Put the particle and energy that the user gave over the file's. That is done to every lattice
 * once it is built; a format whose strengths depend on them does it sooner too. */
void dk_read_def_apply(const dk_read_def *options, dk_reference *reference);

#endif
