/* Gauss's quadrature along each magnet. The optics inside is that after a shortened copy of it. */
#include "optics/radiation.h"

#include "base/error.h"
#include "device/maths.h"
#include "lattice/element.h"

enum { NODES = 4, MAX_PANELS = 64 };

#define JUST_INSIDE 1e-9 /* of the length */

static const double nodes[NODES] = {0.06943184420297371, 0.33000947820757187, 0.6699905217924281,
                                    0.9305681557970263};
static const double weights[NODES] = {0.17392742256872693, 0.32607257743127307, 0.32607257743127307,
                                      0.17392742256872693};

typedef struct {
    const dk_optics *optics;
    dk_radiation_sums *sums;
    dk_emitter scratch;
    size_t index;
    dk_element magnet;
    double length; /* that it has or stands for [m] */
} walk;

typedef struct {
    double orbit[DK_COORDINATES], dispersion[DK_COORDINATES];
    dk_matrix modes;
} inside;

dk_radiance dk_ring_radiance(const dk_optics *optics)
{
    const dk_lowering lowering = {.options = {.radiation = DK_ON, .quantum = true},
                                  .lattice = optics->lowering.lattice};
    const dk_element magnet = dk_element_default(DK_MAGNET, "", 1);
    dk_radiance radiance = dk_radiance_of(&(dk_job){
        .lowering = &lowering, .element = &magnet, .reference = lowering.lattice.reference});
    radiance.variance /= 12;
    return radiance;
}

static dk_element front_of(const dk_element *magnet, double share)
{
    dk_element e = *magnet;
    e.length *= share;
    e.angle *= share;
    e.vertical_angle *= share;
    e.thin_length *= share;
    e.kick[0] *= share;
    e.kick[1] *= share;
    e.steps = (int)ceil(e.steps * share);
    e.faces[1] = (dk_face){.edge = e.faces[1].edge};
    e.exit = NULL;
    return e;
}

static inside look_inside(walk *w, double share)
{
    const dk_station *station = &w->optics->stations[w->index];
    const dk_view *view = &w->optics->views[w->index];
    const dk_element front = front_of(&w->magnet, share);
    inside at = {.dispersion[DK_DELTA] = 1, .modes = view->modes};
    memcpy(at.orbit, station->orbit, sizeof at.orbit);
    memcpy(at.dispersion, view->dispersion, sizeof view->dispersion);
    w->scratch.code.size = 0;
    dk_optics_emit(&w->scratch, w->optics, &front, w->index);
    if (w->scratch.failed)
        return at;
    const dk_matrix jacobian = dk_jacobian((const dk_op *)w->scratch.code.data, at.orbit);
    at.modes = dk_matrix_product(&jacobian, &at.modes);
    dk_matrix_apply(&jacobian, false, at.dispersion);
    return at;
}

/* The part of the dispersion that lies in one mode: its x and y in the magnet's frame. Returns the
 * square of its normalised amplitude, which is the function H. */
static double project(const inside *at, int mode, double tilt, double part[2])
{
    const double(*m)[DK_COORDINATES] = at->modes.at, *d = at->dispersion;
    const int j = 2 * mode;
    const double action = dk_matrix_action(&at->modes, mode);
    double a = 0, b = 0;
    for (int q = 0; q < DK_TRANSVERSE; q += 2) {
        a += (d[q] * m[q + 1][j + 1] - d[q + 1] * m[q][j + 1]) / action;
        b += (m[q][j] * d[q + 1] - m[q + 1][j] * d[q]) / action;
    }
    const double x = a * m[DK_X][j] + b * m[DK_X][j + 1], y = a * m[DK_Y][j] + b * m[DK_Y][j + 1];
    const dk_angle roll = dk_sincos(tilt);
    part[0] = x * roll.cos + y * roll.sin;
    part[1] = y * roll.cos - x * roll.sin;
    return (a * a + b * b) * action;
}

/* I4 sums what dispersion adds to the square of the field, and to the path in it. */
static void add_integrals(walk *w, const inside *at, double share)
{
    const dk_element *e = &w->magnet;
    const double ds = share * w->length, per_metre = e->kind == DK_MAGNET ? 1 : 1 / w->length;
    const double by = e->angle / w->length, bx = e->vertical_angle / w->length;
    const double k = dk_element_normal(e, 1) * per_metre, skew = dk_element_skew(e, 1) * per_metre;
    const double square = by * by + bx * bx, cube = square * sqrt(square);
    w->sums->i2 += square * ds;
    w->sums->i3 += cube * ds;
    for (int mode = 0; mode < 2; mode++) {
        double d[2];
        w->sums->i5[mode] += cube * project(at, mode, e->tilt, d) * ds;
        const double path = by * d[0] - bx * d[1];
        const double along = by * (k * d[0] - skew * d[1]) + bx * (k * d[1] + skew * d[0]);
        w->sums->i1 += path * ds;
        w->sums->i4[mode] += (square * path + 2 * along) * ds;
    }
}

static void add_faces(walk *w)
{
    const double h = w->magnet.angle / w->length;
    for (int end = 0; end < 2 && h != 0; end++) {
        const double angle = w->magnet.faces[end].angle;
        if (angle == 0)
            continue;
        const inside at = look_inside(w, end ? 1 : JUST_INSIDE);
        for (int mode = 0; mode < 2; mode++) {
            double d[2];
            (void)project(&at, mode, w->magnet.tilt, d);
            w->sums->i4[mode] -= h * h * dk_tan(angle) * d[0];
        }
    }
}

/* A photon changes delta, and leaves the slopes as they are. */
static void add_diffusion(walk *w, const inside *at, double variance)
{
    const double u = 1 / (1 + at->orbit[DK_DELTA]);
    dk_matrix kick = {
        {[DK_PX] = {at->orbit[DK_PX] * u}, [DK_PY] = {at->orbit[DK_PY] * u}, [DK_DELTA] = {1}}};
    (void)dk_matrix_divide(&at->modes, &kick);
    for (int i = 0; i < DK_COORDINATES; i++)
        for (int j = 0; j < DK_COORDINATES; j++)
            w->sums->diffusion.at[i][j] += variance * kick.at[i][0] * kick.at[j][0];
}

/* That the magnet adds to delta, with the rms field that its map's loss shows. */
static double variance_of(const walk *w)
{
    const dk_optics *o = w->optics;
    if (dk_radiation_of(&o->lowering, &w->magnet) == DK_RADIATION_OFF)
        return 0;
    const dk_radiance radiance = dk_ring_radiance(o);
    const dk_station *station = &o->stations[w->index];
    const double before = station->orbit[DK_DELTA], after = station->exit[DK_DELTA];
    const double square = fabs((before - after) / (radiance.loss * w->length));
    return radiance.variance * square * sqrt(square * (1 + before) * (1 + after)) * fabs(w->length);
}

static void add_magnet(walk *w)
{
    const dk_element *e = &w->magnet;
    const double variance = variance_of(w);
    if (variance == 0 && e->angle == 0 && e->vertical_angle == 0)
        return;
    const double phase =
        sqrt(e->angle * e->angle + fabs(dk_element_normal(e, 1)) * e->length * e->length);
    const int panels = (int)fmin(MAX_PANELS, 1 + phase);
    for (int i = 0; i < panels * NODES; i++) {
        const int panel = i / NODES, node = i % NODES;
        const inside at = look_inside(w, (panel + nodes[node]) / panels);
        add_integrals(w, &at, weights[node] / panels);
        if (variance != 0)
            add_diffusion(w, &at, variance * weights[node] / panels);
    }
    add_faces(w);
}

dk_status dk_sum_radiation(const dk_optics *optics, dk_radiation_sums *sums)
{
    walk w = {.optics = optics, .sums = sums};
    *sums = (dk_radiation_sums){0};
    for (; w.index < optics->count; w.index++) {
        const dk_element *e = dk_lattice_element(optics->lattice, w.index);
        w.length = e->kind == DK_MAGNET        ? e->length
                   : e->kind == DK_THIN_MAGNET ? e->thin_length
                                               : 0;
        if (w.length == 0)
            continue;
        w.magnet = *e;
        w.magnet.straight_body = NULL; /* a sector with these faces has nearly its optics */
        for (int end = 0; end < 2 && e->straight_body; end++)
            w.magnet.faces[end].angle += e->straight_body->angle[end];
        add_magnet(&w);
    }
    dk_buffer_free(&w.scratch.code);
    return w.scratch.failed ? DK_OUT_OF_MEMORY() : DK_OK;
}
