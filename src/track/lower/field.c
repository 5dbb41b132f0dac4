#include "track/lower/field.h"

#include "base/constants.h"
#include "device/maths.h"
#include "lattice/element.h"

static void find_order(dk_multipoles *f, int top)
{
    f->order = 0;
    f->skew = false;
    for (int n = 0; n <= top; n++) {
        f->skew = f->skew || (n > 0 && f->c[n].im != 0);
        if (f->c[n].re != 0 || f->c[n].im != 0)
            f->order = n;
    }
}

void dk_multipoles_of(dk_multipoles *f, const dk_element *magnet)
{
    const bool thin = magnet->kind == DK_THIN_MAGNET;
    const bool has_skew = thin || magnet->model != DK_MAGNET_CURVED;
    double kick[2] = {magnet->kick[0], magnet->kick[1]};
    for (int i = 0; i < 2 && !thin; i++)
        kick[i] = kick[i] != 0 ? dk_sincos(kick[i]).sin / magnet->length : 0;
    for (int n = 0; n <= magnet->order || n <= DK_PADDED_ORDER; n++) {
        f->c[n].re = dk_element_normal(magnet, n) - (n == 0 ? kick[0] : 0);
        f->c[n].im = has_skew ? dk_element_skew(magnet, n) + (n == 0 ? kick[1] : 0) : 0;
    }
    find_order(f, magnet->order);
}

void dk_multipoles_roll(dk_multipoles *f, double angle)
{
    for (int n = 0; n <= f->order; n++) {
        const dk_angle a = dk_sincos((n + 1) * angle);
        const dk_complex c = f->c[n];
        f->c[n] = (dk_complex){c.re * a.cos - c.im * a.sin, c.re * a.sin + c.im * a.cos};
    }
    find_order(f, f->order);
}

void dk_emit_kick(dk_emitter *out, const dk_multipoles *f, dk_curved_kick_op terms, double length)
{
    dk_complex c[DK_MAX_ORDER + 1];
    int order = -1;
    for (int n = 0; n <= f->order; n++) {
        c[n] = (dk_complex){length * f->c[n].re, length * f->c[n].im};
        order = c[n].re != 0 || c[n].im != 0 ? n : order;
    }
    const dk_curved_kick_op op = {.angle = {length * terms.angle[0], length * terms.angle[1]},
                                  .focus = {length * terms.focus[0], length * terms.focus[1]},
                                  .cubic = length * terms.cubic};
    const bool curved = op.angle[0] != 0 || op.angle[1] != 0 || op.focus[0] != 0 ||
                        op.focus[1] != 0 || op.cubic != 0;
    if (curved)
        dk_emit_with_pairs(out, DK_OP_CURVED_KICK, order > 0 ? order : 0, &op, sizeof op, c,
                           order > 0 ? order + 1 : 1);
    else if (order >= 0)
        dk_emit_with_pairs(out, DK_OP_KICK, order, NULL, 0, c, order + 1);
}

void dk_emit_linear(dk_emitter *out, dk_exact_linear_op op)
{
    const double focus = fmax(op.h * op.h + fabs(op.focus[1]), fabs(op.focus[0]));
    int doublings = 0;
    for (op.shrink = 1; doublings < 32 && focus * op.length * op.length * op.shrink > 0.5;
         doublings++)
        op.shrink /= 4;
    if (op.length != 0 && (focus != 0 || op.force[0] != 0 || op.force[1] != 0))
        DK_EMIT(out, DK_OP_EXACT_LINEAR, doublings, op);
    else
        dk_emit_drift(out, op.length);
}

static void emit_turn(dk_emitter *out, dk_sector_op op, double angle)
{
    const dk_angle a = dk_sincos(angle);
    op.cos = a.cos;
    op.sin = a.sin;
    op.diameter = 2 / op.field;
    const bool weak =
        fabs(op.field) * (fabs(op.ahead) + 0.2 * fabs(op.sin)) < 0.066; /* x < 0.2 m */
    DK_EMIT(out, DK_OP_SECTOR,
            op.field == 0 ? DK_NO_FIELD
            : weak        ? DK_WEAK_FIELD
                          : DK_ANY_FIELD,
            op);
}

void dk_emit_sector(dk_emitter *out, double length, double h, double field, double kick)
{
    if (h == 0 && field == 0 && kick == 0) {
        if (length != 0)
            dk_emit_scalar(out, DK_OP_EXACT_DRIFT, length);
        return;
    }
    /* The map holds for less than half a turn. */
    const int parts = (int)fmin(ceil(fmax(fabs(h * length), 1)), DK_MAX_STEPS);
    const dk_patch arc = dk_patch_arc(length / parts, h * length / parts, 0);
    dk_sector_op op = {
        .ahead = arc.shift[2], .aside = -arc.shift[0], .length = length / parts, .field = field};
    for (int i = 0; i < parts; i++) {
        op.kick = i + 1 == parts ? kick : 0;
        emit_turn(out, op, h * op.length);
    }
}

void dk_emit_wedge(dk_emitter *out, double angle, double field)
{
    if (angle != 0)
        emit_turn(out, (dk_sector_op){.field = field}, angle);
}

void dk_emit_kinematic(dk_emitter *out, double length, double h, dk_kinematic_form in_a_bend)
{
    const double angle = h * length;
    const dk_kinematic_op op = {length, angle, 1 + angle * angle, 1 / (1 + angle * angle)};
    if (length != 0)
        DK_EMIT(out, DK_OP_KINEMATIC, (int)(h != 0 ? in_a_bend : DK_STRAIGHT), op);
}

/* With the classical radius r and the reduced Compton wavelength l of the particle, a metre of
 * field B takes (2/3) r gamma^3 B^2 from delta and adds 55 / (24 sqrt 3) r l gamma^5 |B|^3 to its
 * variance (Sands, The Physics of Electron Storage Rings). */
dk_radiance dk_radiance_of(const dk_job *job)
{
    const dk_radiation radiation = dk_radiation_of(job->lowering, job->element);
    dk_radiance radiance = {0};
    if (radiation == DK_RADIATION_OFF)
        return radiance;
    const dk_reference *r = &job->reference;
    const double radius = DK_ELECTRON_RADIUS * r->charge * r->charge * (DK_ELECTRON_MASS / r->mass);
    const double gamma = r->energy / r->mass, beta = dk_reference_beta(r);
    const double power = radius * gamma * gamma * gamma;
    radiance.loss = 2.0 / 3 * power * beta * beta * job->lowering->lattice.radiation_scale;
    if (radiation == DK_RADIATION_QUANTUM)
        radiance.variance =
            12 * 55 / (24 * sqrt(3.0)) * power * DK_HBAR_C / r->mass * gamma * gamma;
    return radiance;
}

void dk_emit_radiation(dk_job *job, const dk_multipoles *f, dk_radiate_op op, int draw)
{
    const dk_radiance radiance = dk_radiance_of(job);
    if (radiance.loss == 0 || (op.length == 0 && op.wedge == 0))
        return;
    op.loss = radiance.loss;
    op.noise = sqrt(radiance.variance * op.noise);
    op.element = job->index;
    op.draw = draw;
    dk_emit_with_pairs(job->out, DK_OP_RADIATE, f->order, &op, sizeof op, f->c, f->order + 1);
}
