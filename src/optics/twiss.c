/* The modes along the lattice, and the Twiss functions that describe them. */
#include "optics/optics.h"

#include "base/constants.h"
#include "base/error.h"
#include "device/clones.h"
#include "device/maths.h"
#include "lattice/element.h"

enum { BATCH = 64 /* elements */ };

#define MIN_SHARE 1e-9 /* of a mode's action in its own plane, for Edwards and Teng's form */

/* A matrix gives the phase advance but for whole turns. This is within half a turn of it: inside a
 * magnet, the phase passes each multiple of pi together with that of the magnet's own oscillation.
 */
double dk_rough_advance(const dk_element *e, int plane)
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

/* It turns about the origin with the mode's phase. */
typedef struct {
    double x, y;
} point;

static point point_of(const dk_matrix *modes, int plane, int mode)
{
    const int q = 2 * plane, column = 2 * mode;
    return (point){modes->at[q][column], modes->at[q][column + 1]};
}

static double phase_at(point p)
{
    return dk_atan2(p.y, p.x) / (2 * DK_PI);
}

double dk_phase_of(const dk_matrix *modes, int mode)
{
    return phase_at(point_of(modes, plane_of(modes, mode), mode));
}

/* The point of the third mode's plane that has zeta = 0 and delta = 1. */
static void set_dispersion(dk_view *view)
{
    const dk_matrix *modes = &view->modes;
    const double(*w)[DK_COORDINATES] = modes->at;
    for (int c = 0; c < DK_TRANSVERSE; c++)
        view->dispersion[c] =
            (w[c][DK_DELTA] * w[DK_ZETA][DK_ZETA] - w[c][DK_ZETA] * w[DK_ZETA][DK_DELTA]) /
            dk_matrix_area(modes, 2, 2);
}

/* It stays per unit of the local delta, which acceleration shrinks. */
static void carry_dispersion(const dk_station *station, dk_view *view)
{
    double z[DK_COORDINATES] = {[DK_DELTA] = 1};
    for (int c = 0; c < DK_TRANSVERSE; c++)
        z[c] = view->dispersion[c];
    dk_carry_vector(station, z);
    for (int c = 0; c < DK_TRANSVERSE; c++)
        view[1].dispersion[c] = z[c] / z[DK_DELTA];
}

/* The phases at the exits of some elements. Found together, their long series overlap. */
typedef struct {
    size_t first, count;
    int planes[BATCH][2];
    point points[BATCH][2];
    double phases[BATCH][2];
} batch;

DK_WITH_AVX static void carry_modes(dk_optics *o, batch *b)
{
    for (size_t k = 0; k < b->count; k++) {
        const size_t i = b->first + k;
        dk_carry_matrix(&o->stations[i], &o->end);
        for (int mode = 0; mode < 2; mode++) {
            b->planes[k][mode] = plane_of(&o->end, mode);
            b->points[k][mode] = point_of(&o->end, b->planes[k][mode], mode);
        }
        if (!o->views)
            continue;
        o->views[i + 1].modes = o->end;
        if (o->size == DK_COORDINATES)
            set_dispersion(&o->views[i + 1]);
        else
            carry_dispersion(&o->stations[i], &o->views[i]);
    }
}

DK_WITH_FMA static void find_phases(batch *b)
{
    for (size_t k = 0; k < b->count; k++)
        for (int mode = 0; mode < 2; mode++)
            b->phases[k][mode] = phase_at(b->points[k][mode]);
}

/* A transverse mode's phase with its whole turns. */
typedef struct {
    int plane;
    double phase, sign; /* the sign as half a turn */
} counter;

static void count_turns(dk_optics *o, const batch *b, counter counters[2])
{
    for (size_t k = 0; k < b->count; k++)
        for (size_t mode = 0; mode < 2; mode++) {
            const size_t i = b->first + k;
            const int plane = b->planes[k][mode];
            counter *c = &counters[mode];
            const double phase = b->phases[k][mode];
            const double ahead = c->phase + o->stations[i].design->rough_advance[plane] - phase;
            if (plane != c->plane) /* which may change its sign, but not its phase */
                *c = (counter){.plane = plane, .sign = dk_round(2 * ahead) / 2};
            c->phase = phase + c->sign + dk_round(ahead - c->sign);
            if (o->views)
                o->views[i + 1].phase[mode] = c->phase;
        }
}

void dk_carry_modes(dk_optics *o)
{
    counter counters[2] = {{.plane = plane_of(&o->start, 0)}, {.plane = plane_of(&o->start, 1)}};
    o->end = o->start;
    if (o->views) {
        o->views[0] = (dk_view){.modes = o->start};
        set_dispersion(o->views);
    }
    for (batch b = {0}; b.first < o->count; b.first += BATCH) {
        b.count = o->count - b.first < BATCH ? o->count - b.first : BATCH;
        carry_modes(o, &b);
        find_phases(&b);
        count_turns(o, &b, counters);
    }
    for (int mode = 0; mode < 2; mode++)
        o->summary.tune[mode] = counters[mode].phase;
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

/* Edwards and Teng's, in the plane that shows the mode. */
static double beta_of(const dk_matrix *modes, int mode)
{
    const int plane = plane_of(modes, mode);
    const double action = dk_matrix_action(modes, mode);
    return row_product(modes, 2 * plane, 2 * plane, mode) / action /
           (dk_matrix_area(modes, plane, mode) / action);
}

static double larger(double most, double value)
{
    return value > most ? value : most;
}

void dk_find_extremes(dk_optics *o)
{
    dk_optics_summary *s = &o->summary;
    for (size_t i = 0; i <= o->count; i++)
        for (int plane = 0, q = 0; plane < 2; plane++, q += 2) {
            const dk_view *view = &o->views[i];
            const double orbit = o->stations[i].orbit[q];
            s->beta_max[plane] = larger(s->beta_max[plane], beta_of(&view->modes, plane));
            s->dispersion_max[plane] = larger(s->dispersion_max[plane], fabs(view->dispersion[q]));
            s->orbit_max[plane] = larger(s->orbit_max[plane], fabs(orbit));
            s->orbit_rms[plane] += orbit * orbit;
        }
    for (int plane = 0; plane < 2; plane++)
        s->orbit_rms[plane] = sqrt(s->orbit_rms[plane] / (double)(o->count + 1));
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
        t->beta[mode] = beta_of(modes, mode);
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
    const dk_view *view = &o->views[element];
    const dk_setting *settings = (const dk_setting *)o->lowering.settings.data;
    twiss->s = station->s;
    twiss->energy = element < o->count
                        ? settings[element].energy
                        : settings[element - 1].energy +
                              dk_lattice_element(o->lattice, element - 1)->energy_change;
    memcpy(twiss->orbit, station->orbit, sizeof twiss->orbit);
    memcpy(twiss->dispersion, view->dispersion, sizeof twiss->dispersion);
    memcpy(twiss->phase, view->phase, sizeof twiss->phase);
    describe_modes(twiss, &view->modes);
    for (int mode = 0; mode < DK_PLANES; mode++) {
        const double scale = 1 / sqrt(dk_matrix_action(&view->modes, mode));
        for (int c = 0; c < DK_COORDINATES; c++)
            for (int j = 2 * mode; j < 2 * mode + 2; j++)
                twiss->modes[c][j] = view->modes.at[c][j] * scale;
    }
    return DK_OK;
}

void dk_optics_get_all_twiss(const dk_optics *optics, dk_twiss *twiss)
{
    for (size_t i = 0; i <= optics->count; i++)
        (void)dk_optics_get_twiss(optics, i, &twiss[i]);
}
