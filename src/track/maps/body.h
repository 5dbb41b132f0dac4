/* The body of a thick magnet without radiation, in fourth-order steps (Forest and Ruth) on
 *   H = (px^2 + py^2) u / 2 - h x delta + h^2 x^2 / 2 + Re sum c[n] (x + i y)^(n+1) / (n + 1).
 * Nearly all the time of tracking goes here. */
#ifndef DK_TRACK_MAPS_BODY_H
#define DK_TRACK_MAPS_BODY_H

#include "track/maps/frame.h"

/* px - i py += sum of c[n - 1] (x + i y)^n for n = 1 to order, by Horner's rule, whose last step
 * lands on the momenta: 4 FMAs an order. */
DK_INLINE void dk_body_multipoles(dk_particle *p, const dk_complex *c, int order, bool skew,
                                  bool skew_top)
{
    real re[DK_CHAINS], im[DK_CHAINS];
    const dk_complex top = dk_load_pair(c, order - 1), next = dk_load_pair(c, order - 2);
    DK_EACH_CHAIN (w) {
        const real x = p[w].x, y = p[w].y;
        re[w] = dk_fma(top.re, x, skew_top ? dk_fnma(top.im, y, next.re) : dk_real(next.re));
        im[w] = skew ? dk_fma(top.re, y, next.im) : top.re * y;
        im[w] = skew_top ? dk_fma(top.im, x, im[w]) : im[w];
    }
    DK_UNROLL_BY_3
    for (int n = order - 3; n >= 0; n--) {
        const dk_complex term = dk_load_pair(c, n);
        DK_EACH_CHAIN (w) {
            const real x = p[w].x, y = p[w].y;
            const real re_y = dk_fnma(im[w], y, term.re);
            const real im_y = skew ? dk_fma(re[w], y, term.im) : re[w] * y;
            re[w] = dk_fma(re[w], x, re_y);
            im[w] = dk_fma(im[w], x, im_y);
        }
    }
    DK_EACH_CHAIN (w) {
        p[w].px = dk_fma(re[w], p[w].x, dk_fnma(im[w], p[w].y, p[w].px));
        p[w].py = dk_fnma(im[w], p[w].x, dk_fnma(re[w], p[w].y, p[w].py));
    }
}

/* What a body works out once for each particle. Arrays of two follow dk_step. */
typedef struct {
    real reach[2];   /* drift u */
    real squares[2]; /* the sum of px^2 + py^2 over those drifts */
    real push[2];    /* kick (h delta - normal[0]) */
    real offsets[2]; /* the sum of x over those kicks */
} dk_body_state;

/* kick[k], then drift[d]. */
DK_INLINE void dk_body_stage(dk_particle *p, dk_body_state *state, const dk_body_op *body, int k,
                             int d, int order, bool skew, int dipole)
{
    const double kick = body->step.kick[k];
    DK_EACH_CHAIN (w) {
        if (dipole & DK_BENDS) {
            p[w].px = dk_fnma(kick * body->h_squared, p[w].x, p[w].px + state[w].push[k]);
            state[w].offsets[k] = state[w].offsets[k] + p[w].x;
        } else if (dipole & DK_STEERS) {
            p[w].px = p[w].px - kick * body->normal0;
        }
        if (dipole & DK_STEERS)
            p[w].py = p[w].py + kick * body->skew0;
    }
    dk_body_multipoles(p, (const dk_complex *)(body + 1) + (ptrdiff_t)k * order, order, skew,
                       skew && !DK_BODY_ROLLS(order, dipole));
    DK_EACH_CHAIN (w) {
        dk_body_state *s = &state[w];
        p[w].x = dk_fma(s->reach[d], p[w].px, p[w].x);
        p[w].y = dk_fma(s->reach[d], p[w].py, p[w].y);
        s->squares[d] = dk_fma(p[w].px, p[w].px, dk_fma(p[w].py, p[w].py, s->squares[d]));
    }
}

DK_INLINE void dk_body_pass(dk_particle *particles, const dk_body_op *body, int steps, int order,
                            bool skew, int dipole)
{
    dk_particle p[DK_CHAINS];
    dk_body_state state[DK_CHAINS];
    DK_EACH_CHAIN (w) {
        p[w] = particles[w];
        if (DK_BODY_ROLLS(order, dipole))
            p[w] = dk_roll_map(p[w], dk_real(body->roll.re), dk_real(body->roll.im), 0, 0);
        /* Without a loop over k, GCC can make vectors of the complex step's particles. */
        const double *drift = body->step.drift, *kick = body->step.kick;
        const real push = dk_fma(body->h, p[w].delta, -body->normal0), zero = dk_real(0.0);
        const dk_body_state start = {{drift[0] * p[w].u, drift[1] * p[w].u},
                                     {zero, zero},
                                     {kick[0] * push, kick[1] * push},
                                     {zero, zero}};
        state[w] = start;
    }
    int step = 0;
    DK_KEEP_LOOP
    do {
        dk_body_stage(p, state, body, 0, 1, order, skew, dipole);
        dk_body_stage(p, state, body, 1, 1, order, skew, dipole);
        dk_body_stage(p, state, body, 0, 0, order, skew, dipole);
    } while (++step < steps);
    DK_EACH_CHAIN (w) {
        const dk_body_state *s = &state[w];
        const real sum = dk_fma(s->reach[0], s->squares[0], s->reach[1] * s->squares[1]);
        p[w].path = dk_fma(0.5 * p[w].u, sum, p[w].path);
        if (dipole & DK_BENDS) {
            const double *kick = body->step.kick;
            const real area = dk_fma(kick[0], s->offsets[0], kick[1] * s->offsets[1]);
            p[w].path = dk_fma(body->h, area, p[w].path);
        }
        if (DK_BODY_ROLLS(order, dipole))
            p[w] = dk_roll_map(p[w], dk_real(body->roll.re), dk_real(-body->roll.im), 0, 0);
        particles[w] = p[w];
    }
}

#endif
