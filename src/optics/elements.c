/* The lattice as operations, element by element, and their derivatives. */
#include "optics/optics.h"

#include "base/error.h"
#include "track/kernels.h"
#include "track/lower/settings.h"
#include "track/tangents.h"

#include <math.h>
#include <string.h>

/* Then even a cavity that changes the reference energy is off. */
static bool is_coasting(const dk_optics *optics)
{
    return optics->summary.periodic && optics->lowering.options.rf == DK_OFF;
}

void dk_optics_emit(dk_emitter *out, const dk_optics *optics, const dk_element *element,
                    size_t index)
{
    const bool coasts = is_coasting(optics);
    dk_element calm;
    if (element->radiation == DK_RADIATION_QUANTUM || (coasts && element->energy_change != 0)) {
        calm = *element;
        calm.radiation = calm.radiation == DK_RADIATION_OFF ? DK_RADIATION_OFF : DK_RADIATION_MEAN;
        calm.energy_change = coasts ? 0 : calm.energy_change;
        element = &calm;
    }
    dk_lower_element(out, &optics->lowering, element, (int)index);
}

/* A clock comes before any operation that reads zeta. */
static bool reads_zeta(const dk_op *op)
{
    while (op->code != DK_OP_END && op->code != DK_OP_CLOCK)
        op += op->size;
    return op->code == DK_OP_CLOCK;
}

static dk_design *add_design(dk_optics *optics, dk_emitter *out, size_t index)
{
    const dk_element *e = dk_lattice_element(optics->lattice, index);
    const size_t code = out->code.size;
    dk_optics_emit(out, optics, e, index);
    optics->summary.rf |= dk_rf_is_on(&optics->lowering, e) && !is_coasting(optics);
    optics->summary.radiation |= dk_radiation_of(&optics->lowering, e) != DK_RADIATION_OFF;
    dk_design *design = &optics->designs[optics->design_count++];
    *design = (dk_design){.code = code,
                          .size = out->code.size - code,
                          .length = e->length,
                          .rough_advance = {dk_rough_advance(e, 0), dk_rough_advance(e, 1)}};
    design->reads_zeta = !out->failed && reads_zeta((const dk_op *)(out->code.data + code));
    return design;
}

dk_status dk_optics_lower(dk_optics *optics, dk_tracker_def physics)
{
    physics.apertures = DK_OFF;
    physics.method = DK_SYMPLECTIC;
    physics.quantum = false;
    dk_lowering_free(&optics->lowering);
    optics->lowering = (dk_lowering){.options = physics};
    DK_TRY(dk_lowering_update(&optics->lowering, optics->lattice, 1));
    dk_emitter out = {.code = optics->code};
    out.code.size = 0;
    optics->summary.rf = optics->summary.radiation = false;
    optics->design_count = 0;
    const dk_setting *settings = (const dk_setting *)optics->lowering.settings.data;
    dk_station *stations = optics->stations;
    for (size_t i = 0; i < optics->count; i++) {
        const size_t twin = settings[i].twin;
        const bool known =
            twin != i && dk_splittings_equal(settings[twin].splitting, settings[i].splitting);
        stations[i].design = known ? stations[twin].design : add_design(optics, &out, i);
        stations[i + 1].s = stations[i].s + stations[i].design->length;
    }
    optics->code = out.code;
    return out.failed ? DK_OUT_OF_MEMORY() : DK_OK;
}

const dk_op *dk_optics_ops(const dk_optics *optics, size_t index)
{
    return (const dk_op *)(optics->code.data + optics->stations[index].design->code);
}

double dk_radiated(const dk_optics *optics)
{
    double loss = 0;
    for (size_t i = 0; i < optics->count; i++) {
        const dk_element *e = dk_lattice_element(optics->lattice, i);
        if (dk_radiation_of(&optics->lowering, e) == DK_RADIATION_OFF)
            continue;
        double z[DK_COORDINATES];
        memcpy(z, optics->stations[i].orbit, sizeof z);
        dk_host_pass(dk_optics_ops(optics, i), &z, 1);
        loss += optics->stations[i].orbit[DK_DELTA] - z[DK_DELTA];
    }
    return loss;
}

/* Whether each operation keeps the relative precision of coordinates, however small they are. */
static bool scales(const dk_op *op)
{
    for (; op->code != DK_OP_END; op += op->size)
        if (op->code != DK_OP_DRIFT && op->code != DK_OP_EDGE && op->code != DK_OP_FRINGED_EDGE &&
            op->code != DK_OP_QUAD_FRINGE && op->code != DK_OP_SEXTUPOLE &&
            (op->code < DK_OP_BODY || op->code > DK_OP_LAST_BODY))
            return false;
    return true;
}

/* About an orbit of zeros, a real step can be as small as a complex one, and the vector kernels
 * take all of them at once. The last particle checks that the orbit stays there. */
static bool differentiate_on_axis(const dk_op *ops, dk_matrix *jacobian)
{
    if (!scales(ops))
        return false;
    const double step = 0x1p-200;
    double steps[DK_COORDINATES + 1][DK_COORDINATES] = {0};
    for (int c = 0; c < DK_COORDINATES; c++)
        steps[c][c] = step;
    dk_host_pass(ops, steps, DK_COUNT_OF(steps));
    for (int c = 0; c < DK_COORDINATES; c++) {
        if (steps[DK_COORDINATES][c] != 0)
            return false;
        for (int k = 0; k < DK_COORDINATES; k++)
            jacobian->at[c][k] = fabs(steps[k][c]) < step * 0x1p-100 ? 0 : steps[k][c] / step;
    }
    return true;
}

static dk_matrix differentiate(const dk_op *ops, double z[DK_COORDINATES])
{
    dk_matrix jacobian;
    static const int order[DK_COORDINATES] = {DK_X, DK_PX, DK_Y, DK_PY, DK_DELTA, DK_ZETA};
    double tangents[DK_COORDINATES][DK_COORDINATES] = {0};
    for (int k = 0; k < DK_COORDINATES; k++)
        tangents[k][order[k]] = 1;
    dk_pass_tangents(ops, z, tangents, DK_COORDINATES - !reads_zeta(ops));
    for (int c = 0; c < DK_COORDINATES; c++)
        for (int k = 0; k < DK_COORDINATES; k++)
            jacobian.at[c][order[k]] = tangents[k][c];
    return jacobian;
}

static bool is_on_axis(const double z[DK_COORDINATES])
{
    return z[DK_X] == 0 && z[DK_PX] == 0 && z[DK_Y] == 0 && z[DK_PY] == 0 && z[DK_DELTA] == 0;
}

dk_matrix dk_jacobian(const dk_op *ops, double z[DK_COORDINATES])
{
    dk_matrix jacobian;
    return is_on_axis(z) && differentiate_on_axis(ops, &jacobian) ? jacobian
                                                                  : differentiate(ops, z);
}

/* Whether its design's orbit of zeros stands for its own. */
static bool is_at_rest(const dk_station *station)
{
    return is_on_axis(station->orbit) &&
           (station->orbit[DK_ZETA] == 0 || !station->design->reads_zeta);
}

static void leave_rest(dk_station *station, const double exit[DK_COORDINATES])
{
    memcpy(station->exit, exit, sizeof station->exit);
    station->exit[DK_ZETA] += station->orbit[DK_ZETA];
}

void dk_linearise(dk_optics *optics, size_t index)
{
    dk_station *station = &optics->stations[index];
    dk_design *design = station->design;
    const dk_op *ops = dk_optics_ops(optics, index);
    if (!is_at_rest(station)) {
        memcpy(station->exit, station->orbit, sizeof station->exit);
        optics->jacobians[index] = differentiate(ops, station->exit);
        station->jacobian = &optics->jacobians[index];
        station->flat = dk_matrix_is_flat(station->jacobian);
        return;
    }
    if (!design->linearised) {
        if (differentiate_on_axis(ops, &design->jacobian))
            design->tracked = true; /* and the orbit stays */
        else
            design->jacobian = differentiate(ops, design->linearised_exit);
        design->flat = dk_matrix_is_flat(&design->jacobian);
        design->linearised = true;
    }
    leave_rest(station, design->linearised_exit);
    station->jacobian = &design->jacobian;
    station->flat = design->flat;
}

void dk_find_exit(dk_optics *optics, size_t index)
{
    dk_station *station = &optics->stations[index];
    dk_design *design = station->design;
    if (!is_at_rest(station)) {
        memcpy(station->exit, station->orbit, sizeof station->exit);
        dk_host_pass(dk_optics_ops(optics, index), &station->exit, 1);
        return;
    }
    if (!design->tracked)
        dk_host_pass(dk_optics_ops(optics, index), &design->tracked_exit, 1);
    design->tracked = true;
    leave_rest(station, design->tracked_exit);
}
