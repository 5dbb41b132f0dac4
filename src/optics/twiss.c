/* The modes along the lattice, and the Twiss functions that describe them. */
#include "optics/optics.h"

#include "base/constants.h"
#include "base/error.h"
#include "device/maths.h"
#include "lattice/element.h"

#define MIN_SHARE 1e-9 /* of a mode's action in its own plane, for Edwards and Teng's form */

/* A matrix gives the phase advance but for whole turns. This is within half a turn of it: inside a
 * magnet, the phase passes each multiple of pi together with that of the magnet's own oscillation.
 */
static double rough_advance(const dk_element *e, int plane)
{
    if (e->kind == DK_MATRIX && e->length >= 0)
        return e->length > 0 ? 0.499 : 0.25;
    if (e->length == 0)
        return 0;
    const double h = e->angle / e->length, k = e->kind == DK_MAGNET ? dk_element_normal(e, 1) : 0;
    const bool upright = e->tilt == 0 || fabs(dk_sincos(e->tilt).cos) > sqrt(0.5);
    const double focus = (upright == (plane == 0) ? h * h + k : -k) + e->solenoid * e->solenoid / 4;
    const double half_turns = focus > 0 ? floor(sqrt(focus) * fabs(e->length) / DK_PI) : 0;
    return copysign(half_turns / 2 + 0.25, e->length);
}

/* The rows that show a mode: those of its own plane, unless it has moved to the other. */
static int plane_of(const dk_matrix *modes, int mode)
{
    return dk_matrix_area(modes, mode, mode) > MIN_SHARE * dk_matrix_action(modes, mode) ? mode
                                                                                         : 1 - mode;
}

double dk_phase_of(const dk_matrix *modes, int mode)
{
    const int q = 2 * plane_of(modes, mode), column = 2 * mode;
    return dk_atan2(modes->at[q][column + 1], modes->at[q][column]) / (2 * DK_PI);
}

/* The point of the third mode's plane that has zeta = 0 and delta = 1. */
static void set_dispersion(dk_station *station, const dk_matrix *modes)
{
    const double(*w)[DK_COORDINATES] = modes->at;
    for (int c = 0; c < DK_TRANSVERSE; c++)
        station->dispersion[c] =
            (w[c][DK_DELTA] * w[DK_ZETA][DK_ZETA] - w[c][DK_ZETA] * w[DK_ZETA][DK_DELTA]) /
            dk_matrix_area(modes, 2, 2);
}

/* It stays per unit of the local delta, which acceleration shrinks. */
static void carry_dispersion(dk_station *station)
{
    double z[DK_COORDINATES] = {[DK_DELTA] = 1};
    memcpy(z, station->dispersion, sizeof station->dispersion);
    dk_matrix_apply(&station->matrix, z);
    for (int c = 0; c < DK_TRANSVERSE; c++)
        station[1].dispersion[c] = z[c] / z[DK_DELTA];
}

void dk_carry_modes(dk_optics *o, const dk_matrix *start)
{
    dk_matrix modes = *start;
    double signs[2] = {0, 0}; /* as half turns */
    set_dispersion(o->stations, start);
    for (size_t i = 0; i < o->count; i++) {
        dk_station *station = &o->stations[i];
        const dk_element *element = dk_lattice_element(o->lattice, i);
        const dk_matrix next = dk_matrix_product(&station->matrix, &modes);
        if (o->size == DK_COORDINATES)
            set_dispersion(station + 1, &next);
        else
            carry_dispersion(station);
        for (int mode = 0; mode < 2; mode++) {
            const int plane = plane_of(&next, mode);
            const double rough = station->phase[mode] + rough_advance(element, plane);
            const double phase = dk_phase_of(&next, mode);
            if (plane != plane_of(&modes, mode)) /* which may change its sign, but not its phase */
                signs[mode] = dk_round(2 * (rough - phase)) / 2;
            station[1].phase[mode] = phase + signs[mode] + dk_round(rough - phase - signs[mode]);
        }
        station->matrix = modes;
        modes = next;
    }
    o->stations[o->count].matrix = modes;
}

double dk_turning_angle(const dk_matrix *normalised, int mode)
{
    const int q = 2 * mode;
    const double *upper = &normalised->at[q][q], *lower = &normalised->at[q + 1][q];
    return dk_atan2(upper[1] - lower[0], upper[0] + lower[1]);
}

static double row_product(const dk_matrix *modes, int first, int second, int mode)
{
    const int j = 2 * mode;
    return modes->at[first][j] * modes->at[second][j] +
           modes->at[first][j + 1] * modes->at[second][j + 1];
}

/* The modes are g [[1, adj R], [-R, 1]] diag(A, B), where A and B have unit determinants. */
static void describe_modes(dk_twiss *t, const dk_matrix *modes)
{
    for (int mode = 0; mode < 2; mode++) {
        const double action = dk_matrix_action(modes, mode);
        for (int q = 0; q < DK_TRANSVERSE; q += 2) {
            t->ripken_beta[q / 2][mode] = row_product(modes, q, q, mode) / action;
            t->ripken_alpha[q / 2][mode] = 0 - row_product(modes, q, q + 1, mode) / action;
            t->ripken_gamma[q / 2][mode] = row_product(modes, q + 1, q + 1, mode) / action;
        }
        const int plane = plane_of(modes, mode);
        const double share = dk_matrix_area(modes, plane, mode) / action;
        t->beta[mode] = t->ripken_beta[plane][mode] / share;
        t->alpha[mode] = t->ripken_alpha[plane][mode] / share;
    }
    const int mode = plane_of(modes, 0), j = 2 * mode; /* the one that x shows */
    const double(*w)[DK_COORDINATES] = modes->at, area = dk_matrix_area(modes, 0, mode);
    for (int i = 0; i < 2; i++) {
        const double *lower = &w[DK_Y + i][j];
        t->coupling[i][0] = (lower[1] * w[DK_PX][j] - lower[0] * w[DK_PX][j + 1]) / area + 0;
        t->coupling[i][1] = (lower[0] * w[DK_X][j + 1] - lower[1] * w[DK_X][j]) / area + 0;
    }
}

dk_status dk_optics_get_twiss(const dk_optics *o, size_t element, dk_twiss *twiss)
{
    if (element > o->count)
        return DK_FAIL(DK_BAD_INPUT, "there is no element %zu: the lattice has %zu", element,
                       o->count);
    const dk_station *station = &o->stations[element];
    const dk_setting *settings = (const dk_setting *)o->lowering.settings.data;
    twiss->s = station->s;
    twiss->energy = element < o->count
                        ? settings[element].energy
                        : settings[element - 1].energy +
                              dk_lattice_element(o->lattice, element - 1)->energy_change;
    memcpy(twiss->orbit, station->orbit, sizeof twiss->orbit);
    memcpy(twiss->dispersion, station->dispersion, sizeof twiss->dispersion);
    memcpy(twiss->phase, station->phase, sizeof twiss->phase);
    describe_modes(twiss, &station->matrix);
    for (int mode = 0; mode < DK_PLANES; mode++) {
        const double scale = 1 / sqrt(dk_matrix_action(&station->matrix, mode));
        for (int c = 0; c < DK_COORDINATES; c++)
            for (int j = 2 * mode; j < 2 * mode + 2; j++)
                twiss->modes[c][j] = station->matrix.at[c][j] * scale;
    }
    return DK_OK;
}

void dk_optics_get_all_twiss(const dk_optics *optics, dk_twiss *twiss)
{
    for (size_t i = 0; i <= optics->count; i++)
        (void)dk_optics_get_twiss(optics, i, &twiss[i]);
}
