/* What the integrators that a file states do to its tunes. */
#include "optics/optics.h"

#include "base/constants.h"
#include "base/error.h"
#include "track/lower/splitting.h"

#include <math.h>
#include <stdlib.h>

/* On the axis, the converged matrix's inverse times that of the magnet's own steps. */
static dk_matrix excess_of(const dk_optics *optics, size_t index, dk_emitter *scratch)
{
    const dk_element *magnet = dk_lattice_element(optics->lattice, index);
    const dk_traits traits = dk_traits_of(magnet);
    dk_setting setting = ((const dk_setting *)optics->lowering.settings.data)[index];
    setting.splitting = dk_converged_splitting(&traits);
    dk_lowering converged = optics->lowering;
    converged.settings = (dk_buffer){.data = (char *)&setting};
    converged.options.radiation = DK_OFF;
    dk_matrix matrices[2];
    for (int own = 0; own < 2; own++) {
        double z[DK_COORDINATES] = {0};
        scratch->code.size = 0;
        dk_lower_element(scratch, &converged, magnet, 0);
        matrices[own] = scratch->failed ? dk_matrix_identity()
                                        : dk_jacobian((const dk_op *)scratch->code.data, z);
        setting.splitting.steps = 0;
    }
    return dk_matrix_divide(&matrices[0], &matrices[1]) ? matrices[1] : dk_matrix_identity();
}

dk_status dk_optics_get_step_error(const dk_optics *optics, dk_step_error *error)
{
    const dk_lowering any = {.options.tolerance = DK_DEFAULT_TOLERANCE};
    dk_matrix *excess = calloc(optics->design_count, sizeof *excess);
    if (!excess)
        return DK_OUT_OF_MEMORY();
    dk_emitter scratch = {0};
    double largest = 0;
    *error = (dk_step_error){0};
    for (size_t i = 0; i < optics->count; i++) {
        const dk_element *e = dk_lattice_element(optics->lattice, i);
        if (e->kind != DK_MAGNET || !dk_is_free(&any, e) || dk_is_free(&optics->lowering, e))
            continue;
        const dk_matrix *modes = &optics->views[i].modes;
        dk_matrix *shared = &excess[optics->stations[i].design - optics->designs];
        if (shared->at[DK_X][DK_X] == 0)
            *shared = excess_of(optics, i, &scratch);
        dk_matrix normalised = dk_matrix_product(shared, modes);
        (void)dk_matrix_divide(modes, &normalised);
        for (int mode = 0; mode < 2; mode++) {
            const double shift = dk_turning_angle(&normalised, mode) / (2 * DK_PI);
            error->tune[mode] += shift;
            error->element = fabs(shift) > largest ? i : error->element;
            largest = fmax(largest, fabs(shift));
        }
    }
    free(excess);
    dk_buffer_free(&scratch.code);
    return scratch.failed ? DK_OUT_OF_MEMORY() : DK_OK;
}
