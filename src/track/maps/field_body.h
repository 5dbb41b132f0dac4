/* Bodies that need the field itself at each kick: those that radiate, and AT's curved ("E2") bend,
 * whose drifts and kicks keep the terms in h x. The steps are those of body.h. */
#ifndef DK_TRACK_MAPS_FIELD_BODY_H
#define DK_TRACK_MAPS_FIELD_BODY_H

#include "track/maps/drift.h"
#include "track/maps/radiation.h"

/* H = (1 + h x) (px^2 + py^2) u / 2, to the order that AT keeps. */
DK_INLINE dk_particle dk_curved_drift_map(dk_particle p, double length, double h)
{
    const double half_angle = 0.5 * h * length;
    const real tx = p.px * p.u, ty = p.py * p.u, across = dk_fma(tx, tx, ty * ty);
    const real arc = dk_fma(h, p.x, 1.0) * length;
    p.x = dk_fma(arc, tx, dk_fma(0.5 * half_angle * length, dk_fma(tx, tx, -ty * ty), p.x));
    p.y = dk_fma(arc * ty, dk_fma(half_angle, p.px, 1.0), p.y);
    p.px = dk_fma(-half_angle, dk_fma(tx, p.px, ty * p.py), p.px);
    p.path = dk_fma(0.5 * arc, across, p.path);
    return p;
}

/* What Maxwell's equations add to the field in a curved frame. AT keeps it only with radiation. */
DK_INLINE dk_field dk_curved_field(dk_field field, dk_particle p, double h, double k1, double k2)
{
    const double c = h * (k1 * h - k2);
    const real yy = p.y * p.y;
    field.by = dk_fma(dk_fma(c / 2, p.x, -k1 * h / 2), yy, field.by);
    field.bx = dk_fma(c / 6 * p.y, yy, field.bx);
    return field;
}

/* The factor 1 + h x of the force, with the vector potential to fourth order. */
DK_INLINE dk_field dk_curved_force(dk_field field, dk_particle p, double h, double k1, double k2)
{
    const real xx = p.x * p.x, yy = p.y * p.y;
    const real across = dk_fma(k1, dk_fma(-0.5, yy, xx), k2 * p.x * dk_fma(-4.0 / 3, yy, xx));
    const real up = dk_fma(k1, p.x, dk_fma(4.0 / 3 * k2, xx, (h * k1 / 6 - k2 / 3) * yy));
    field.by = dk_fma(h, across, field.by);
    field.bx = dk_fma(h * p.y, up, field.bx);
    return field;
}

/* A kick over `kick` metres, then a drift. With draws, the radiation fluctuates. */
DK_INLINE void dk_field_body_stage(dk_particle *p, const dk_field_body_op *body, double kick,
                                   double drift, bool curved, bool fluctuates, const dk_draw *draws)
{
    const dk_complex *c = (const dk_complex *)(body + 1);
    const double h = body->h;
    dk_field fields[DK_WIDTH];
    dk_multipole_field(p, c, body->order, fields);
    DK_EACH (w) {
        dk_field field = fields[w];
        real delta = p[w].delta;
        if (!curved || body->loss != 0) {
            if (curved)
                field = dk_curved_field(field, p[w], h, c[1].re, c[2].re);
            const dk_radiator radiator = dk_radiator_of(p[w], field.by + h, field.bx, h);
            const double loss = body->loss * kick;
            p[w] = fluctuates
                       ? dk_quantum_loss_map(p[w], &radiator, loss, body->noise, draws[w].word[0])
                       : dk_mean_loss_map(p[w], &radiator, loss);
        }
        if (curved) {
            field = dk_curved_force(field, p[w], h, c[1].re, c[2].re);
            delta = p[w].delta; /* after the loss here and before it otherwise, as in AT */
        }
        p[w].px = dk_fma(kick, dk_fma(h, dk_fma(-h, p[w].x, delta), -field.by), p[w].px);
        p[w].py = dk_fma(kick, field.bx, p[w].py);
        p[w].path = dk_fma(kick * h, p[w].x, p[w].path);
        p[w] = curved ? dk_curved_drift_map(p[w], drift, h) : dk_drift_map(p[w], drift);
    }
}

/* Curved drifts do not add up exactly, so a curved body makes both halves of drift[0] itself. */
DK_INLINE void dk_field_body_pass(dk_particle *particles, const dk_field_body_op *body, int steps,
                                  const dk_identity *identity, bool curved)
{
    const double *kick = body->step.kick, inner = body->step.drift[1];
    const double outer = curved ? 0.5 * body->step.drift[0] : body->step.drift[0];
    dk_particle p[DK_WIDTH];
    dk_draw draws[DK_WIDTH];
    memset(draws, 0, sizeof draws);
    DK_EACH (w)
        p[w] = particles[w];
    DK_KEEP_LOOP
    for (int step = 0; step < steps; step++) {
        if (curved) {
            DK_EACH (w)
                p[w] = dk_curved_drift_map(p[w], outer, body->h);
        }
        if (body->noise != 0)
            dk_step_noise(draws, identity, body->element, step);
        DK_KEEP_LOOP
        for (int stage = 0; stage < 3; stage++) {
            if (stage == 1 && body->noise != 0)
                dk_field_body_stage(p, body, kick[1], inner, curved, true, draws);
            else
                dk_field_body_stage(p, body, stage == 1 ? kick[1] : kick[0],
                                    stage == 2 ? outer : inner, curved, false, draws);
        }
    }
    DK_EACH (w)
        particles[w] = dk_with_delta(p[w], p[w].delta);
}

DK_HEAVY void dk_radiating_body_pass(dk_particle *p, const dk_field_body_op *body, int steps,
                                     const dk_identity *identity)
{
    dk_field_body_pass(p, body, steps, identity, false);
}

DK_HEAVY void dk_curved_body_pass(dk_particle *p, const dk_field_body_op *body, int steps,
                                  const dk_identity *identity)
{
    dk_field_body_pass(p, body, steps, identity, true);
}

#endif
