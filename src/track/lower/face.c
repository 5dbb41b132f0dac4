#include "track/lower/face.h"

#include "device/maths.h"
#include "lattice/element.h"

/* How much less the vertical plane sees of the face's angle [rad]. */
static double fringe_angle(const dk_element *magnet, const dk_face *face, double h)
{
    const dk_angle e = dk_sincos(face->angle);
    return h * magnet->gap * face->fringe_integral * (1 + e.sin * e.sin) / e.cos;
}

static void emit_edge(dk_emitter *out, const dk_element *magnet, double h, bool exit)
{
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
    if (h != 0 && (fringed || focus != 0))
        DK_EMIT(out, fringed ? DK_OP_FRINGED_EDGE : DK_OP_EDGE, 0, edge);
}

/* TRANSPORT's coefficients for a pole face, as AT's E2 bend has them. */
static void emit_curved_face(dk_emitter *out, const dk_element *magnet, double h, bool exit)
{
    const dk_face *face = &magnet->faces[exit];
    const double t = dk_tan(face->angle), secant = 1 / dk_sincos(face->angle).cos;
    const double reduced = dk_tan(face->angle - fringe_angle(magnet, face, h));
    const double sextupole =
        h / 2 * face->curvature * secant * secant * secant + dk_element_normal(magnet, 1) * t;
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
    if (model == DK_QUAD_FRINGE_OFF || k == 0)
        return;
    if (model == DK_QUAD_FRINGE_SOFT)
        emit_soft_fringe(out, magnet, exit, false);
    dk_emit_scalar(out, DK_OP_QUAD_FRINGE, exit ? -k / 12 : k / 12);
    if (model == DK_QUAD_FRINGE_SOFT)
        emit_soft_fringe(out, magnet, exit, true);
}

void dk_lower_face(dk_emitter *out, const dk_element *magnet, double h, bool exit)
{
    if (exit)
        emit_quad_fringe(out, magnet, true);
    if (magnet->model == DK_MAGNET_CURVED)
        emit_curved_face(out, magnet, h, exit);
    else
        emit_edge(out, magnet, h, exit);
    if (!exit)
        emit_quad_fringe(out, magnet, false);
}
