#include "track/lower/magnet.h"

#include "device/maths.h"
#include "lattice/element.h"
#include "track/lower/face.h"
#include "track/lower/splitting.h"

dk_step dk_fourth_order_step(double length)
{
    const double outer = 1 / (2 - 1.25992104989487316477); /* 1 / (2 - 2^(1/3)) */
    return (dk_step){.drift = {outer * length, (0.5 - outer / 2) * length},
                     .kick = {outer * length, (1 - 2 * outer) * length}};
}

static bool has_dipole(const dk_multipoles *f)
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

/* In two halves, lest the loss take sides. */
static void emit_thin_radiation(dk_job *job, const dk_multipoles *integrated, int half)
{
    const dk_element *magnet = job->element;
    const double length = magnet->thin_length;
    if (dk_radiance_of(job).loss == 0)
        return;
    dk_multipoles f = *integrated;
    f.c[0].im += magnet->vertical_angle;
    for (int n = 0; n <= f.order; n++)
        f.c[n] = (dk_complex){f.c[n].re / length, f.c[n].im / length};
    const dk_radiate_op op = {
        .h = magnet->angle / length, .length = length / 2, .noise = fabs(length) / 2};
    dk_emit_radiation(job, &f, op, half);
}

void dk_lower_thin_magnet(dk_job *job)
{
    const dk_element *magnet = job->element;
    dk_multipoles f;
    dk_multipoles_of(&f, magnet);
    const dk_thin_op thin = {{magnet->angle, magnet->vertical_angle}};
    const double per_metre = magnet->thin_length != 0 ? 1 / magnet->thin_length : 0;
    const double h[2] = {thin.angle[0] * per_metre, thin.angle[1] * per_metre};
    const double curved = !magnet->integrator.flat_field;
    const dk_curved_kick_op terms = {.angle = {thin.angle[0], -thin.angle[1]},
                                     .focus = {h[0] * (thin.angle[0] + curved * f.c[0].re),
                                               h[1] * (thin.angle[1] + curved * f.c[0].im)},
                                     .cubic = curved * h[0] * f.c[1].re};
    emit_thin_radiation(job, &f, 0);
    if (magnet->model != DK_MAGNET_DRIFT_KICK)
        dk_emit_kick(job->out, &f, terms, 1);
    else if (f.order > 0 || has_dipole(&f) || thin.angle[0] != 0 || thin.angle[1] != 0)
        dk_emit_with_pairs(job->out, DK_OP_THIN, f.order, &thin, sizeof thin, f.c, f.order + 1);
    emit_thin_radiation(job, &f, 1);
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

/* Roll the field so that c[order] is real, and return the roll. Taking sin p from a phase p
 * converges as its cube. */
static dk_complex roll_field(dk_multipoles *f, int order)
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
    dk_multipoles_roll(f, angle);
    return turned((dk_complex){1, 0}, angle);
}

static void emit_body(dk_emitter *out, dk_multipoles *f, dk_step step, int steps, double h)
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
    const dk_body_op body = {.step = step,
                             .h = h,
                             .h_squared = h * h,
                             .normal0 = f->c[0].re,
                             .skew0 = f->c[0].im,
                             .gradient = f->c[1].re,
                             .roll = roll,
                             .order = order,
                             .linear = f->order <= 1 && !f->skew};
    dk_complex kicks[2 * DK_MAX_ORDER];
    for (int k = 0; k < 2; k++)
        for (int n = 1; n <= order; n++)
            kicks[k * order + n - 1] =
                (dk_complex){-step.kick[k] * f->c[n].re, -step.kick[k] * f->c[n].im};
    dk_emit_with_pairs(out, code, steps, &body, sizeof body, kicks, 2 * order);
}

static void emit_exact_linear(dk_emitter *out, const dk_element *magnet)
{
    const double h = dk_element_curvature(magnet), k = dk_element_normal(magnet, 1);
    dk_emit_linear(
        out, (dk_exact_linear_op){.length = magnet->length,
                                  .h = h,
                                  .focus = {h * h + k, -k},
                                  .dipole_error = magnet->dipole_error,
                                  .squares_flipped = magnet->path == DK_PATH_AT_QUADRUPOLE && k < 0,
                                  .cross_swapped = magnet->path == DK_PATH_AT_BEND});
}

void dk_lower_steps(dk_job *job, int steps)
{
    const dk_element *magnet = job->element;
    dk_emitter *out = job->out;
    const double length = magnet->length, h = dk_element_curvature(magnet);
    dk_multipoles f;
    dk_multipoles_of(&f, magnet);
    const dk_step step = dk_fourth_order_step(length / steps);
    const bool curved = magnet->model == DK_MAGNET_CURVED;
    const dk_radiance radiance = dk_radiance_of(job);
    const dk_field_body_op body = {.step = step,
                                   .h = h,
                                   .loss = radiance.loss,
                                   .noise = sqrt(radiance.variance * fabs(length / steps)),
                                   .order = f.order > 1 + curved ? f.order : 1 + curved,
                                   .element = job->index};
    if (h == 0 && f.order == 0 && (body.loss == 0 || !has_dipole(&f))) {
        /* The steps follow a parabola exactly. */
        dk_lower_corrector(out, length, -length * f.c[0].re, length * f.c[0].im);
    } else if (curved) {
        dk_emit_with_pairs(out, DK_OP_CURVED_BODY, steps, &body, sizeof body, f.c, body.order + 1);
    } else {
        dk_emit_drift(out, step.drift[0] / 2);
        if (body.loss != 0)
            dk_emit_with_pairs(out, DK_OP_RADIATING_BODY, steps, &body, sizeof body, f.c,
                               body.order + 1);
        else
            emit_body(out, &f, step, steps, h);
        dk_emit_drift(out, -step.drift[0] / 2);
    }
}

/* A straight body's faces cross its axis, but AT's cross the orbit. */
static void emit_face_and_offset(dk_job *job, bool exit)
{
    const dk_straight_body *body = job->element->straight_body;
    const dk_frame_op shift = {1, 0, {!body ? 0 : exit ? -body->offset[1] : body->offset[0], 0}};
    const bool face_first = exit != (job->element->faces[exit].edge == DK_EDGE_AT);
    if (face_first)
        dk_lower_face(job, exit);
    if (shift.shift[0] != 0)
        DK_EMIT(job->out, DK_OP_FRAME, 0, shift);
    if (!face_first)
        dk_lower_face(job, exit);
}

void dk_lower_magnet(dk_job *job)
{
    const dk_element *magnet = job->element;
    const dk_straight_body *straight = magnet->straight_body;
    if (straight)
        dk_emit_wedge(job->out, straight->angle[0], 0);
    emit_face_and_offset(job, false);
    if (magnet->model == DK_MAGNET_LINEAR)
        emit_exact_linear(job->out, magnet);
    else if (job->splitting.steps > 0 && magnet->length != 0)
        dk_lower_split_body(job);
    else if (magnet->model >= DK_MAGNET_PARAXIAL && magnet->length != 0)
        dk_lower_stated_body(job);
    else if (magnet->length != 0)
        dk_lower_steps(job, magnet->steps);
    emit_face_and_offset(job, true);
    if (straight) {
        /* A sector that goes nowhere, but takes the reference particle's path for what it is. */
        const dk_sector_op delay = {.cos = 1,
                                    .length = magnet->length + straight->path - straight->length};
        DK_EMIT(job->out, DK_OP_SECTOR, DK_NO_FIELD, delay);
        dk_emit_wedge(job->out, straight->angle[1], 0);
    }
}
