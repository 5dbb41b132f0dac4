#include "track/lower/magnet.h"

#include "base/constants.h"
#include "device/maths.h"
#include "lattice/element.h"
#include "track/lower/face.h"

enum { HIGHEST_PADDING = 5 }; /* the highest order of DK_BODY_VARIANTS */

typedef struct {
    dk_complex c[DK_MAX_ORDER + 1]; /* normal + i skew, set up to HIGHEST_PADDING at least */
    int order;                      /* of the highest term that is not 0 */
    bool skew;                      /* whether any term from order 1 up is */
} field;

dk_step dk_fourth_order_step(double length)
{
    const double outer = 1 / (2 - 1.25992104989487316477); /* 1 / (2 - 2^(1/3)) */
    return (dk_step){.drift = {outer * length, (0.5 - outer / 2) * length},
                     .kick = {outer * length, (1 - 2 * outer) * length}};
}

/* The magnet's multipoles, with the dipole fields that give px and py these kicks. */
static void read_field(field *f, const dk_element *magnet, double x_kick, double y_kick)
{
    const bool has_skew = magnet->kind == DK_THIN_MAGNET || magnet->model != DK_MAGNET_CURVED;
    f->order = 0;
    f->skew = false;
    for (int n = 0; n <= magnet->order || n <= HIGHEST_PADDING; n++) {
        f->c[n].re = dk_element_normal(magnet, n) - (n == 0 ? x_kick : 0);
        f->c[n].im = has_skew ? dk_element_skew(magnet, n) + (n == 0 ? y_kick : 0) : 0;
        f->skew = f->skew || (n > 0 && f->c[n].im != 0);
        if (f->c[n].re != 0 || f->c[n].im != 0)
            f->order = n;
    }
}

static bool has_dipole(const field *f)
{
    return f->c[0].re != 0 || f->c[0].im != 0;
}

void dk_lower_corrector(dk_emitter *out, double length, double x_kick, double y_kick)
{
    const dk_corrector_op corrector = {
        {x_kick / 2, y_kick / 2}, length, length * (x_kick * x_kick + y_kick * y_kick) / 24};
    if (x_kick != 0 || y_kick != 0)
        DK_EMIT(out, DK_OP_CORRECTOR, 0, corrector);
    else
        dk_emit_drift(out, length);
}

void dk_lower_thin_magnet(dk_emitter *out, const dk_element *magnet)
{
    field f;
    read_field(&f, magnet, magnet->kick[0], magnet->kick[1]);
    const dk_thin_op thin = {{magnet->angle, magnet->vertical_angle}};
    if (f.order > 0 || has_dipole(&f) || thin.angle[0] != 0 || thin.angle[1] != 0)
        dk_emit_with_pairs(out, DK_OP_THIN, f.order, &thin, sizeof thin, f.c, f.order + 1);
}

/* The cheapest body that has the field's terms. It may raise *order, for terms that are 0. */
static dk_opcode choose_body(int *order, bool skew, int dipole)
{
#define VARIANT(order, skew, dipole) {order, skew, dipole, DK_OP_BODY_##order##_##skew##_##dipole},
    static const struct {
        int order, skew, dipole;
        dk_opcode code;
    } variants[] = {DK_BODY_VARIANTS(VARIANT)};
#undef VARIANT
    for (size_t i = 0; i < DK_COUNT_OF(variants); i++)
        if (variants[i].dipole == dipole && variants[i].order >= *order &&
            variants[i].skew >= skew) {
            *order = variants[i].order;
            return variants[i].code;
        }
    *order = *order < 2 ? 2 : *order;
    return DK_OP_BODY;
}

static dk_complex turned(dk_complex c, double angle)
{
    const dk_angle a = dk_sincos(angle);
    return (dk_complex){c.re * a.cos - c.im * a.sin, c.re * a.sin + c.im * a.cos};
}

/* In axes rolled by t, c[n] turns by (n + 1) t. Make c[order] real, and return the roll. Taking
 * sin p from a phase p converges as its cube. */
static dk_complex roll_field(field *f, int order)
{
    const dk_complex top = f->c[order];
    if (top.im == 0)
        return (dk_complex){1, 0};
    const double scale = copysign(fmax(fabs(top.re), fabs(top.im)), top.re);
    const dk_complex c = {top.re / scale, top.im / scale};
    double angle = 0;
    for (int i = 0; i < 6; i++)
        angle -=
            turned(c, (order + 1) * angle).im / ((order + 1) * sqrt(c.re * c.re + c.im * c.im));
    for (int n = 0; n <= order; n++)
        f->c[n] = turned(f->c[n], (n + 1) * angle);
    return turned((dk_complex){1, 0}, angle);
}

static void emit_body(dk_emitter *out, field *f, dk_step step, int steps, double h)
{
    const double strength = -step.kick[0] * f->c[2].re;
    const bool sextupole = h == 0 && f->order == 2 && !f->skew && !has_dipole(f) && f->c[1].re == 0;
    if (sextupole && fabs(strength) > 1e-30) { /* so that (px / strength)^2 cannot overflow */
        const dk_sextupole_op op = {step, strength, 1 / strength, step.kick[1] / step.kick[0]};
        DK_EMIT(out, DK_OP_SEXTUPOLE, steps, op);
        return;
    }
    const int dipole =
        h != 0 ? DK_BENDS | (f->c[0].im != 0 ? DK_STEERS : 0) : (has_dipole(f) ? DK_STEERS : 0);
    int order = f->order;
    const dk_opcode code = choose_body(&order, f->skew, dipole);
    const dk_complex roll =
        DK_BODY_ROLLS(order, dipole) ? roll_field(f, order) : (dk_complex){1, 0};
    const dk_body_op body = {
        step, h, h * h, f->c[0].re, f->c[0].im, f->c[1].re, roll, order, f->order <= 1 && !f->skew};
    dk_complex kicks[2 * DK_MAX_ORDER];
    for (int k = 0; k < 2; k++)
        for (int n = 1; n <= order; n++)
            kicks[k * order + n - 1] =
                (dk_complex){-step.kick[k] * f->c[n].re, -step.kick[k] * f->c[n].im};
    dk_emit_with_pairs(out, code, steps, &body, sizeof body, kicks, 2 * order);
}

/* With the classical radius r and the reduced Compton wavelength l of the particle, a metre of
 * field B takes (2/3) r gamma^3 B^2 from delta and adds 55 / (24 sqrt 3) r l gamma^5 |B|^3 to its
 * variance (Sands, The Physics of Electron Storage Rings). */
static void set_radiation(dk_field_body_op *body, const dk_lattice_def *lattice,
                          dk_radiation radiation, double step_length)
{
    if (radiation == DK_RADIATION_OFF)
        return;
    const dk_reference *r = &lattice->reference;
    const double radius = DK_ELECTRON_RADIUS * r->charge * r->charge * (DK_ELECTRON_MASS / r->mass);
    const double gamma = r->energy / r->mass, beta = dk_reference_beta(r);
    const double power = radius * gamma * gamma * gamma;
    body->loss = 2.0 / 3 * power * beta * beta * lattice->radiation_scale;
    if (radiation == DK_RADIATION_QUANTUM)
        body->noise = sqrt(12 * 55 / (24 * sqrt(3.0)) * power * DK_HBAR_C / r->mass * gamma *
                           gamma * fabs(step_length));
}

static void emit_exact_linear(dk_emitter *out, const dk_element *magnet, double h)
{
    const double k = dk_element_normal(magnet, 1), length = magnet->length;
    dk_exact_linear_op op = {length,
                             h,
                             {h * h + k, -k},
                             magnet->dipole_error,
                             1,
                             magnet->path == DK_PATH_AT_QUADRUPOLE && k < 0,
                             magnet->path == DK_PATH_AT_BEND};
    int doublings = 0;
    for (; doublings < 32 && (h * h + fabs(k)) * length * length * op.shrink > 0.5; doublings++)
        op.shrink /= 4;
    if (h != 0 || k != 0)
        DK_EMIT(out, DK_OP_EXACT_LINEAR, doublings, op);
    else
        dk_emit_drift(out, length);
}

static void emit_steps(dk_emitter *out, const dk_element *magnet, const dk_lattice_def *lattice,
                       dk_radiation radiation, int index)
{
    const double length = magnet->length, h = magnet->angle / length;
    field f;
    read_field(&f, magnet, dk_sincos(magnet->kick[0]).sin / length,
               dk_sincos(magnet->kick[1]).sin / length);
    const dk_step step = dk_fourth_order_step(length / magnet->steps);
    const bool curved = magnet->model == DK_MAGNET_CURVED;
    const int order = f.order > 1 + curved ? f.order : 1 + curved;
    dk_field_body_op body = {.step = step, .h = h, .order = order, .element = index};
    set_radiation(&body, lattice, radiation, length / magnet->steps);

    if (h == 0 && f.order == 0 && (body.loss == 0 || !has_dipole(&f))) {
        /* The steps follow a parabola exactly. */
        dk_lower_corrector(out, length, -length * f.c[0].re, length * f.c[0].im);
    } else if (curved) {
        dk_emit_with_pairs(out, DK_OP_CURVED_BODY, magnet->steps, &body, sizeof body, f.c,
                           body.order + 1);
    } else {
        dk_emit_drift(out, step.drift[0] / 2);
        if (body.loss != 0)
            dk_emit_with_pairs(out, DK_OP_RADIATING_BODY, magnet->steps, &body, sizeof body, f.c,
                               body.order + 1);
        else
            emit_body(out, &f, step, magnet->steps, h);
        dk_emit_drift(out, -step.drift[0] / 2);
    }
}

void dk_lower_magnet(dk_emitter *out, const dk_element *magnet, const dk_lattice_def *lattice,
                     dk_radiation radiation, int index)
{
    const double h = magnet->length != 0 ? magnet->angle / magnet->length : 0;
    dk_lower_face(out, magnet, h, false);
    if (magnet->model == DK_MAGNET_LINEAR)
        emit_exact_linear(out, magnet, h);
    else if (magnet->length != 0)
        emit_steps(out, magnet, lattice, radiation, index);
    dk_lower_face(out, magnet, h, true);
}
