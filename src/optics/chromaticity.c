/* Chromaticity, by central differences of 16 particles in one pass of the vector kernels: each
 * transverse mode's four points, on the orbits of two momenta. The complex step would take eight
 * passes, and the steps here leave an error of only about 1e-5. */
#include "optics/optics.h"

#include "base/constants.h"
#include "base/error.h"
#include "device/maths.h"
#include "track/kernels.h"
#include "track/lower/merge.h"

#define DELTA_STEP 0x1p-18
#define AMPLITUDE 0x1p-22 /* in normalised coordinates [m^(1/2)] */

enum { POINTS = 2 * DK_TRANSVERSE };

/* How the orbit's start moves with delta. In 6D that is as for a change of the RF frequency, which
 * is a change of the advance of zeta in a turn. */
static void find_shift(const dk_optics *o, double shift[DK_COORDINATES])
{
    for (int c = 0; c < DK_COORDINATES; c++)
        shift[c] = o->size == DK_COORDINATES ? c == DK_ZETA : o->start.at[c][DK_DELTA];
    if (o->size == DK_COORDINATES)
        (void)dk_matrix_fixed_point(&o->turn, o->size, shift);
    for (int c = 0; c < DK_COORDINATES; c++)
        shift[c] /= shift[DK_DELTA];
}

/* The phases that the modes gain, but for whole turns. In the old modes of a ring, they are its new
 * tunes to first order. */
static void find_phases(const dk_optics *o, double (*z)[DK_COORDINATES], double phases[2])
{
    dk_matrix end = {0};
    for (int c = 0; c < DK_COORDINATES; c++)
        for (int k = 0; k < DK_TRANSVERSE; k++)
            end.at[c][k] = z[k][c] - z[k + DK_TRANSVERSE][c];
    if (o->size > 0)
        (void)dk_matrix_divide(&o->start, &end);
    for (int mode = 0; mode < 2; mode++)
        phases[mode] =
            o->size > 0 ? dk_turning_angle(&end, mode) / (2 * DK_PI) : dk_phase_of(&end, mode);
}

static dk_status pass_lattice(const dk_optics *o, double (*z)[DK_COORDINATES], size_t count)
{
    dk_emitter whole = {0};
    size_t size = DK_READ_AHEAD;
    for (size_t i = 0; i < o->count; i++)
        size += o->stations[i].design->size;
    DK_TRY(dk_buffer_reserve(&whole.code, size));
    dk_merger merger = {.out = &whole};
    for (size_t i = 0; i < o->count; i++) {
        const dk_op *ops = dk_optics_ops(o, i);
        dk_merger_add(&merger, ops, ops + o->stations[i].design->size / sizeof *ops);
    }
    dk_merger_finish(&merger);
    if (!whole.failed)
        dk_host_pass((const dk_op *)whole.code.data, z, count);
    dk_buffer_free(&whole.code);
    return whole.failed ? DK_OUT_OF_MEMORY() : DK_OK;
}

dk_status dk_find_chromaticity(dk_optics *o)
{
    const dk_station *start = o->stations;
    double shift[DK_COORDINATES], z[2 * POINTS][DK_COORDINATES], above[2], below[2];
    find_shift(o, shift);
    for (int i = 0; i < 2 * POINTS; i++) {
        const double delta = i < POINTS ? DELTA_STEP : -DELTA_STEP;
        const double amplitude = i % POINTS < DK_TRANSVERSE ? AMPLITUDE : -AMPLITUDE;
        for (int c = 0; c < DK_COORDINATES; c++)
            z[i][c] =
                start->orbit[c] + delta * shift[c] + amplitude * o->start.at[c][i % DK_TRANSVERSE];
    }
    DK_TRY(pass_lattice(o, z, DK_COUNT_OF(z)));
    find_phases(o, z, above);
    find_phases(o, z + POINTS, below);
    for (int mode = 0; mode < 2; mode++) {
        const double change = above[mode] - below[mode];
        o->summary.chromaticity[mode] = (change - dk_round(change)) / (2 * DELTA_STEP);
    }
    return DK_OK;
}
