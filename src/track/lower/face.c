#include "track/lower/face.h"

#include "device/maths.h"
#include "lattice/element.h"
#include "track/lower/field.h"

/* How much less the vertical plane sees of the face's angle [rad]. */
static double fringe_angle(const dk_element *magnet, const dk_face *face, double h)
{
    const dk_angle e = dk_sincos(face->angle + face->feed_down);
    return h * magnet->gap * face->fringe_integral * (1 + e.sin * e.sin) / e.cos;
}

static void emit_edge(dk_emitter *out, const dk_element *magnet, double h, bool exit)
{
    if (h == 0)
        return;
    const dk_face *face = &magnet->faces[exit];
    const double psi = fringe_angle(magnet, face, h), focus = h * dk_tan(face->angle);
    const bool fringed = psi != 0 || face->edge == DK_EDGE_THOMX;
    dk_edge_op edge = {.angle = face->angle, .angle_u = -psi};
    edge.x_focus[face->edge == DK_EDGE_TRACKCPP] = focus;
    edge.y_focus[face->edge == DK_EDGE_TRACKCPP || face->edge == DK_EDGE_SOLEIL] =
        fringed ? h : focus;
    if (face->edge == DK_EDGE_THOMX) {
        edge.angle -= psi;
        edge.angle_u = 0;
        edge.angle_px = exit ? -1 : 1;
    }
    if (fringed || focus != 0)
        DK_EMIT(out, fringed ? DK_OP_FRINGED_EDGE : DK_OP_EDGE, 0, edge);
}

/* The thin lens, or with `fringe_alone` what psi adds to it. */
static void emit_linear_edge(dk_emitter *out, const dk_element *magnet, const dk_face *face,
                             double h, bool fringe_alone)
{
    const double focus = h * dk_tan(face->angle);
    const double psi = fringe_angle(magnet, face, h);
    const bool chromatic = face->edge == DK_EDGE_ELEGANT && psi != 0;
    const double vertical = chromatic ? 0 : h * dk_tan(face->angle + face->feed_down - psi);
    const dk_edge_op edge = {.x_focus = {fringe_alone ? 0 : focus},
                             .y_focus = {fringe_alone ? vertical - focus : vertical}};
    if (edge.x_focus[0] != 0 || edge.y_focus[0] != 0)
        DK_EMIT(out, DK_OP_EDGE, 0, edge);
    const dk_edge_op lens = {.y_focus = {h}, .angle = face->angle, .angle_u = -psi};
    if (chromatic)
        DK_EMIT(out, DK_OP_FRINGED_EDGE, 0, lens);
}

/* The term in x^2 that a gradient and a curved face add to px. */
static double face_sextupole(const dk_element *magnet, const dk_face *face, double h)
{
    const double t = dk_tan(face->angle), secant = 1 / dk_sincos(face->angle).cos;
    return h / 2 * face->curvature * secant * secant * secant + dk_element_normal(magnet, 1) * t;
}

/* TRANSPORT's coefficients for a pole face, as AT's E2 bend has them. */
static void emit_curved_face(dk_emitter *out, const dk_element *magnet, double h, bool exit)
{
    const dk_face *face = &magnet->faces[exit];
    const double t = dk_tan(face->angle), secant = 1 / dk_sincos(face->angle).cos;
    const double reduced = dk_tan(face->angle - fringe_angle(magnet, face, h));
    const double sextupole = face_sextupole(magnet, face, h);
    const double g = h * h * t / 2, half = exit ? -h / 2 : h / 2;
    const dk_curved_face_op op = {
        .focus = {h * t, h * reduced},
        .t111 = -half * t * t,
        .t133 = half * secant * secant,
        .t211 = sextupole - (exit ? g * t * t : 0),
        .t233 = -sextupole + g * (exit ? -reduced * reduced : reduced * reduced + secant * secant),
        .t413 = -sextupole + (exit ? g * secant * secant : 0)};
    DK_EMIT(out, DK_OP_CURVED_FACE, 0, op);
}

/* The matrix before or after the hard edge, from the integrals I0, I1, I2, I3 and Lambda2 of that
 * side. The two planes' terms in k^2 differ after it; they do so in AT. */
static void emit_soft_fringe(dk_emitter *out, const dk_element *magnet, bool exit, bool after)
{
    const double *integral = magnet->quad_fringe_integrals + (exit == after ? 5 : 0);
    const double k = dk_element_normal(magnet, 1), sign = exit ? 1 : -1, kk = sign * k * k;
    const double x_second = after ? integral[0] * integral[2] / 2 : -2 * integral[3] / 3;
    const double y_second = after ? 2 * x_second : x_second;
    const double first = sign * k * integral[1], reach = sign * k * integral[2];
    const dk_soft_fringe_op op = {
        .j1 = {{first, kk * x_second}, {-first, kk * y_second}},
        .j2 = {reach, -reach},
        .j3 = kk * (integral[4] + (after ? -integral[0] * integral[1] : integral[2]))};
    DK_EMIT(out, DK_OP_SOFT_FRINGE, 0, op);
}

static void emit_quad_fringe(dk_emitter *out, const dk_element *magnet, bool exit)
{
    const dk_quad_fringe model = magnet->faces[exit].quad_fringe;
    const double k = dk_element_normal(magnet, 1);
    if ((model != DK_QUAD_FRINGE_HARD && model != DK_QUAD_FRINGE_SOFT) || k == 0)
        return;
    if (model == DK_QUAD_FRINGE_SOFT)
        emit_soft_fringe(out, magnet, exit, false);
    dk_emit_scalar(out, DK_OP_QUAD_FRINGE, exit ? -k / 12 : k / 12);
    if (model == DK_QUAD_FRINGE_SOFT)
        emit_soft_fringe(out, magnet, exit, true);
}

/* The term c z^n gives a = -+c z^(n+1) / (4 (n + 2)) and b = a (n + 3) / (n + 1). */
static void emit_multipole_fringe(dk_emitter *out, const dk_element *magnet, bool exit)
{
    const dk_quad_fringe model = magnet->faces[exit].quad_fringe;
    if (model < DK_QUAD_FRINGE_ALL)
        return;
    dk_multipoles f;
    dk_multipoles_of(&f, magnet);
    if (model == DK_QUAD_FRINGE_ALL) /* AT keeps the skew dipole */
        f.c[0] = (dk_complex){0, magnet->faces[exit].edge == DK_EDGE_AT ? f.c[0].im : 0};
    dk_complex c[2 * (DK_MAX_ORDER + 1)];
    for (int n = 0; n <= f.order; n++) {
        const double a = (exit ? 0.25 : -0.25) / (n + 2);
        const double b = a * (n + 3) / (n + 1);
        c[n] = (dk_complex){a * f.c[n].re, a * f.c[n].im};
        c[f.order + 1 + n] = (dk_complex){b * f.c[n].re, b * f.c[n].im};
    }
    if (f.order > 0 || f.c[0].re != 0 || f.c[0].im != 0)
        dk_emit_with_pairs(out, DK_OP_MULTIPOLE_FRINGE, f.order, NULL, 0, c, 2 * (f.order + 1));
}

static void emit_dipole_fringe(dk_emitter *out, const dk_element *magnet, double h, bool exit)
{
    const dk_face *face = &magnet->faces[exit];
    const double field = exit ? -h : h;
    const double reach = dk_face_is_transport(face) ? 0 : magnet->gap * face->fringe_integral;
    const bool ptc = face->edge == DK_EDGE_PTC;
    const dk_dipole_fringe_op op = {field, field * reach,
                                    ptc && reach > 2e-9 ? h * h / (36 * reach) : 0};
    if (h != 0 && face->edge != DK_EDGE_WEDGE)
        DK_EMIT(out, DK_OP_DIPOLE_FRINGE, ptc, op);
}

/* What a gradient does in the wedge between a face and the plane square to the orbit. */
static void emit_gradient_wedge(dk_emitter *out, const dk_element *magnet, const dk_face *face,
                                double h)
{
    const double k = dk_element_normal(magnet, 1);
    const dk_complex c[3] = {
        [2] = {.re = dk_face_is_transport(face) ? -face_sextupole(magnet, face, h) : 0}};
    const dk_curved_kick_op wedge = {.cubic = -k * face->angle};
    if (c[2].re != 0)
        dk_emit_with_pairs(out, DK_OP_KICK, 2, NULL, 0, c, 3);
    else if (face->edge == DK_EDGE_PTC && face->quad_fringe >= DK_QUAD_FRINGE_ALL &&
             wedge.cubic != 0)
        dk_emit_with_pairs(out, DK_OP_CURVED_KICK, 0, &wedge, sizeof wedge, c, 1);
}

/* An orbit at x has less path in the field than the sector gives it, by x tan(angle). */
static void emit_wedge_radiation(dk_job *job, const dk_face *face)
{
    if (job->element->model < DK_MAGNET_PARAXIAL || job->element->length == 0)
        return;
    dk_multipoles f;
    dk_multipoles_of(&f, job->element);
    const dk_radiate_op op = {.h = dk_element_curvature(job->element),
                              .wedge = -dk_tan(face->angle)};
    dk_emit_radiation(job, &f, op, 0);
}

/* In the order in which a particle meets them on its way in. */
typedef enum {
    TURN,
    DIPOLE,
    MULTIPOLES,
    GRADIENT,
    WEDGE,
    SEXTUPOLE,
    LENS,
    RADIATION,
    QUADRUPOLE,
    PARTS
} part;

static void emit_part(dk_job *job, part which, double h, bool exit)
{
    const dk_element *magnet = job->element;
    const dk_face *face = &magnet->faces[exit];
    const bool mad = dk_face_is_transport(face), curved = magnet->model == DK_MAGNET_CURVED;
    const bool paraxial = mad && job->splitting.steps > 0 && !job->splitting.exact;
    const bool exact = face->edge >= DK_EDGE_WEDGE && !paraxial && !curved;
    const bool turns = exact && (h != 0 || face->quad_fringe >= DK_QUAD_FRINGE_ALL);
    if ((which == TURN || which == WEDGE) && turns)
        dk_emit_wedge(job->out, which == TURN ? face->angle : -face->angle, which == TURN ? 0 : h);
    else if (which == DIPOLE && exact)
        emit_dipole_fringe(job->out, magnet, h, exit);
    else if (which == MULTIPOLES)
        emit_multipole_fringe(job->out, magnet, exit);
    else if (which == (mad ? SEXTUPOLE : GRADIENT) && face->edge >= DK_EDGE_WEDGE && !curved)
        emit_gradient_wedge(job->out, magnet, face, h);
    else if (which == LENS && curved)
        emit_curved_face(job->out, magnet, h, exit);
    else if (which == LENS && (mad || face->edge == DK_EDGE_LINEAR))
        emit_linear_edge(job->out, magnet, face, h, exact);
    else if (which == LENS && !exact)
        emit_edge(job->out, magnet, h, exit);
    else if (which == RADIATION && face->angle != 0 && face->edge != DK_EDGE_AT)
        emit_wedge_radiation(job, face);
    else if (which == QUADRUPOLE)
        emit_quad_fringe(job->out, magnet, exit);
}

void dk_lower_face(dk_job *job, bool exit)
{
    const double h = dk_element_curvature(job->element) + job->element->faces[exit].excess;
    for (part i = 0; i < PARTS; i++)
        emit_part(job, exit ? PARTS - 1 - i : i, h, exit);
}
