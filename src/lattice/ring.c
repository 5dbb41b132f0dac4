/* How far a lattice bends, and whether it closes. */
#include "base/constants.h"
#include "device/maths.h"
#include "lattice/lattice.h"

#include <math.h>

double dk_lattice_angle(const dk_lattice *lattice)
{
    double angle = 0;
    for (size_t i = 0; i < dk_lattice_count(lattice); i++) {
        const dk_element *e = dk_lattice_element(lattice, i);
        if (e->angle != 0 && (e->kind == DK_MAGNET || e->model != DK_MAGNET_DRIFT_KICK))
            angle += e->angle * dk_sincos(e->tilt).cos;
    }
    return angle;
}

/* As in a figure of eight, or a ring that stands upright. */
static bool survey_closes(const dk_lattice *lattice)
{
    dk_patch end = dk_patch_arc(0, 0, 0);
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        end = dk_patch_then(end, dk_element_geometry(dk_lattice_element(lattice, i)));
    const double gap = fmax(fmax(fabs(end.shift[0]), fabs(end.shift[1])), fabs(end.shift[2]));
    return gap < 0.01 * dk_lattice_length(lattice) && end.rotation[2][2] > 0.998;
}

bool dk_lattice_is_ring(const dk_lattice *lattice)
{
    double gained = 0, bent = 0;
    for (size_t i = 0; i < dk_lattice_count(lattice); i++) {
        gained += fabs(dk_lattice_element(lattice, i)->energy_change);
        bent += fabs(dk_lattice_element(lattice, i)->angle);
    }
    if (gained > 0.1 * dk_lattice_get_def(lattice).reference.energy || bent < DK_PI)
        return false;
    const double turns = fabs(dk_lattice_angle(lattice)) / (2 * DK_PI);
    return (turns > 0.5 && fabs(turns - round(turns)) < 0.01) || survey_closes(lattice);
}
