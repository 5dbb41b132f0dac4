/* Synchrotron radiation. A photon leaves along the orbit, so the slopes do not change. */
#ifndef DK_TRACK_MAPS_RADIATION_H
#define DK_TRACK_MAPS_RADIATION_H

#include "device/random.h"
#include "track/maps/particle.h"

/* What keys the particles' random numbers on this turn. */
typedef struct {
    uint64_t seed;
    int32_t turn;
    dk_bits id[DK_WIDTH];
} dk_identity;

/* The field across the velocity, B^2 = bending / speed, and the path a unit of s. */
typedef struct {
    real tx, ty, bending, speed, path;
} dk_radiator;

/* For the whole field, curvature included. */
DK_INLINE dk_radiator dk_radiator_of(dk_particle p, real by, real bx, double h)
{
    dk_radiator e;
    e.tx = p.px * p.u;
    e.ty = p.py * p.u;
    const real stretch = dk_fma(h, p.x, 1.0), along = stretch * stretch;
    const real across = dk_fma(e.tx, e.tx, e.ty * e.ty), twist = dk_fma(bx, e.ty, -by * e.tx);
    e.bending = dk_fma(dk_fma(by, by, bx * bx), along, twist * twist);
    e.speed = along + across;
    e.path = dk_fma(0.5, across, stretch);
    return e;
}

DK_INLINE dk_particle dk_radiate(dk_particle p, const dk_radiator *e, real energy)
{
    p.delta = p.delta - energy;
    p.px = dk_fma(-energy, e->tx, p.px);
    p.py = dk_fma(-energy, e->ty, p.py);
    return p;
}

/* delta -= loss (1 + delta)^2 B^2 path. One division gives both B^2 and the new u, which is then
 * good to round-off only. */
DK_INLINE dk_particle dk_mean_loss_map(dk_particle p, const dk_radiator *e, double loss)
{
    const real momentum = 1.0 + p.delta;
    const real lost = (loss * momentum) * (momentum * e->path) * e->bending; /* times speed */
    const real kept = dk_fma(momentum, e->speed, -lost);
    const real inverse = 1.0 / (e->speed * kept);
    p = dk_radiate(p, e, lost * kept * inverse);
    p.u = e->speed * e->speed * inverse;
    return p;
}

/* The same loss, plus the fluctuation of a whole step: noise (1 + delta)^2 sqrt(|B|^3 path) times
 * a uniform number. Thousands of steps a damping time make their sum Gaussian. */
DK_INLINE dk_particle dk_quantum_loss_map(dk_particle p, const dk_radiator *e, double loss,
                                          double noise, dk_bits word)
{
    const real momentum = 1.0 + p.delta, b_squared = e->bending / e->speed;
    const real mean = b_squared * e->path;
    const real spread = dk_sqrt(dk_abs(mean) * dk_sqrt(b_squared)) * dk_uniform(word);
    p = dk_radiate(p, e, momentum * momentum * dk_fma(loss, mean, noise * spread));
    return dk_with_delta(p, p.delta);
}

/* The random word of each particle for a step. One draw serves four steps. */
DK_INLINE void dk_step_noise(dk_draw *draws, const dk_identity *identity, int element, int step)
{
    const dk_draw_key key = {identity->seed, (uint32_t)identity->turn, (uint32_t)element,
                             (uint32_t)step / 4};
    DK_EACH (w) {
        if (step % 4 == 0) {
            draws[w] = dk_random(key, identity->id[w]);
        } else {
            draws[w].word[0] = draws[w].word[1];
            draws[w].word[1] = draws[w].word[2];
            draws[w].word[2] = draws[w].word[3];
        }
    }
}

#endif
