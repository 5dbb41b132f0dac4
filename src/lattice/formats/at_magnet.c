/* The attributes of AT's magnets. */
#include "base/error.h"
#include "device/maths.h"
#include "lattice/formats/at_draft.h"

static dk_status read_polynomials(at_draft *d)
{
    dk_element *e = &d->element;
    int normals = 0, skews = 0;
    double k = 0;
    DK_TRY(dk_at_list(d, "PolynomB", d->normal, DK_MAX_ORDER + 1, &normals));
    DK_TRY(dk_at_list(d, "PolynomA", d->skew, DK_MAX_ORDER + 1, &skews));
    DK_TRY(dk_at_number(d, "K", &k));
    if (normals <= 0) {
        d->normal[1] = k;
        normals = 2;
    } else if (k != 0 && k != d->normal[1]) {
        DK_TRY(dk_at_note_once(d, "as in AT, PolynomB counts where K differs from it"));
    }
    const int stored = (normals > skews ? normals : skews) - 1;
    e->normal = d->normal;
    e->skew = d->skew;
    e->order = e->model == DK_MAGNET_LINEAR ? 1 : stored;
    if (e->model == DK_MAGNET_LINEAR)
        return DK_OK;
    DK_TRY(dk_at_integer(d->record, "MaxOrder", &e->order));
    for (int n = stored; n > e->order && n > 0; n--)
        if (d->normal[n] != 0 || d->skew[n] != 0)
            DK_TRY(dk_at_note_once(d, "as in AT, terms beyond MaxOrder are left out"));
    DK_TRY(dk_at_numbers(d->record, "KickAngle", e->kick, 2));
    return dk_at_number(d, "FieldScaling", &e->field_scale);
}

static dk_status read_quad_fringes(at_draft *d)
{
    const bool soft = dk_at_has(d->record, "fringeIntM0") && dk_at_has(d->record, "fringeIntP0");
    for (int end = 0; end < 2; end++) {
        int method = 0;
        DK_TRY(dk_at_integer(d->record, end ? "FringeQuadExit" : "FringeQuadEntrance", &method));
        d->element.faces[end].quad_fringe = method == 0           ? DK_QUAD_FRINGE_OFF
                                            : method == 2 && soft ? DK_QUAD_FRINGE_SOFT
                                                                  : DK_QUAD_FRINGE_HARD;
    }
    if (!soft)
        return DK_OK;
    d->element.quad_fringe_integrals = d->integrals;
    DK_TRY(dk_at_numbers(d->record, "fringeIntM0", d->integrals, 5));
    return dk_at_numbers(d->record, "fringeIntP0", d->integrals + 5, 5);
}

static dk_status read_face(at_draft *d, int end)
{
    dk_face *face = &d->element.faces[end];
    DK_TRY(dk_at_number(d, end ? "ExitAngle" : "EntranceAngle", &face->angle));
    DK_TRY(dk_at_number(d, end ? "FringeInt2" : "FringeInt1", &face->fringe_integral));
    if (d->element.model == DK_MAGNET_CURVED)
        return dk_at_number(d, end ? "H2" : "H1", &face->curvature);
    int method = 1;
    if (d->element.model == DK_MAGNET_DRIFT_KICK)
        DK_TRY(dk_at_integer(d->record, end ? "FringeBendExit" : "FringeBendEntrance", &method));
    face->edge = method == 2 ? DK_EDGE_SOLEIL : method == 3 ? DK_EDGE_THOMX : DK_EDGE_BROWN;
    if (method == 0)
        face->fringe_integral = 0;
    return DK_OK;
}

dk_status dk_at_read_straight(at_draft *d)
{
    dk_element *e = &d->element;
    /* pyAT's enable_6d makes only dipoles and quadrupoles radiate. */
    e->radiation_exempt =
        !dk_at_is_class(d, "Quadrupole", "quad") && !dk_at_is_class(d, "Dipole", "Bend");
    DK_TRY(read_polynomials(d));
    if (e->model != DK_MAGNET_LINEAR)
        DK_TRY(dk_at_integer(d->record, "NumIntSteps", &e->steps));
    return e->model == DK_MAGNET_DRIFT_KICK ? read_quad_fringes(d) : DK_OK;
}

/* AT divides by the length, and gives NaN. What stays finite in the limit is the change of
 * direction, with its dispersion. */
static dk_status make_thin_bend(at_draft *d)
{
    dk_element *e = &d->element;
    if (e->faces[0].angle != 0 || e->faces[1].angle != 0)
        return DK_FAIL(DK_BAD_INPUT, "a bend of zero length would focus infinitely at its faces; "
                                     "give it a length, or no EntranceAngle and ExitAngle");
    const dk_element thick = *e;
    *e = dk_element_default(DK_THIN_MAGNET, thick.name, 0);
    e->model = DK_MAGNET_PARAXIAL;
    e->angle = thick.angle;
    e->entrance = thick.entrance;
    e->exit = thick.exit;
    e->aperture = thick.aperture;
    return dk_at_note_once(
        d, "a bend of zero length, for which AT gives NaN, turns the orbit and makes "
           "dispersion, but does not focus");
}

dk_status dk_at_read_bend(at_draft *d)
{
    dk_element *e = &d->element;
    DK_TRY(dk_at_read_straight(d));
    e->radiation_exempt = dk_at_is_class(d, "Multipole", "Sextupole");
    DK_TRY(dk_at_number(d, "BendingAngle", &e->angle));
    DK_TRY(dk_at_number(d, "FullGap", &e->gap));
    if (e->model == DK_MAGNET_LINEAR)
        DK_TRY(dk_at_number(d, "ByError", &e->dipole_error));
    DK_TRY(read_face(d, 0));
    DK_TRY(read_face(d, 1));
    return e->length == 0 && e->angle != 0 ? make_thin_bend(d) : DK_OK;
}

dk_status dk_at_read_thin(at_draft *d)
{
    double angles[2];
    int count = 0;
    DK_TRY(dk_at_list(d, "BendingAngle", angles, 2, &count));
    d->element.angle = angles[0];
    d->element.vertical_angle = angles[1];
    return read_polynomials(d);
}

/* The hard edges of an exact pass method. */
static dk_status read_hard_edges(at_draft *d, dk_quad_fringe model)
{
    for (int end = 0; end < 2; end++) {
        int method = 0;
        DK_TRY(dk_at_integer(d->record, end ? "FringeQuadExit" : "FringeQuadEntrance", &method));
        d->element.faces[end].quad_fringe = method ? model : DK_QUAD_FRINGE_OFF;
    }
    return DK_OK;
}

dk_status dk_at_read_exact_straight(at_draft *d)
{
    DK_TRY(dk_at_read_straight(d));
    d->element.integrator.flat_field = true;
    if (d->element.steps < 1)
        return DK_FAIL(DK_BAD_INPUT, "NumIntSteps is %d; it must be positive", d->element.steps);
    return read_hard_edges(d, DK_QUAD_FRINGE_WITH_DIPOLES);
}

/* AT takes no steps through a pure dipole, for which one step is the same. */
dk_status dk_at_read_exact_sector(at_draft *d)
{
    dk_element *e = &d->element;
    double reach = 0; /* the gap times the fringe integral [m] */
    DK_TRY(dk_at_read_bend(d));
    if (e->kind != DK_MAGNET)
        return DK_OK;
    DK_TRY(dk_at_number(d, "gK", &reach));
    if (reach == 0 && e->gap * (e->faces[0].fringe_integral + e->faces[1].fringe_integral) != 0)
        DK_TRY(dk_at_note_once(d, "as in AT, exact bends take gK, and not FullGap and FringeInt1"));
    e->gap = reach != 0 ? 2 * reach : e->gap;
    e->steps += e->steps == 0;
    e->integrator = (dk_integrator){.flow = DK_FLOW_BEND,
                                    .dipole = e->length != 0 ? e->angle / e->length : 0,
                                    .flat_field = true};
    for (int end = 0; end < 2; end++) {
        int fringe = 1;
        DK_TRY(dk_at_integer(d->record, end ? "FringeBendExit" : "FringeBendEntrance", &fringe));
        e->faces[end].edge = fringe ? DK_EDGE_AT : DK_EDGE_WEDGE;
        e->faces[end].fringe_integral = reach != 0 ? 0.5 : 0;
    }
    return read_hard_edges(d, DK_QUAD_FRINGE_ALL);
}

/* For a negative angle AT takes the arc's length for the chord's. */
dk_status dk_at_read_exact_rect(at_draft *d)
{
    dk_element *e = &d->element;
    DK_TRY(dk_at_read_exact_sector(d));
    if (e->kind != DK_MAGNET)
        return DK_OK;
    const double half = e->angle / 2;
    d->body = (dk_straight_body){.length = half < 1e-10 ? e->length
                                                        : e->length * dk_sincos(half).sin / half,
                                 .angle = {half, half}};
    DK_TRY(dk_at_number(d, "X0ref", &d->body.offset[0]));
    d->body.offset[1] = d->body.offset[0];
    e->faces[0].angle -= half;
    e->faces[1].angle -= half;
    e->straight_body = &d->body;
    return dk_at_number(d, "RefDZ", &d->body.path);
}

/* The same, but with the dipole in the kicks. */
dk_status dk_at_read_exact_rectangular(at_draft *d)
{
    DK_TRY(dk_at_read_exact_rect(d));
    d->element.integrator = (dk_integrator){.flat_field = true};
    return DK_OK;
}

/* A rectangular bend whose PolynomB holds its whole field, at its faces too. */
static dk_status read_hamiltonian_bend(at_draft *d)
{
    dk_element *e = &d->element;
    double reach = 0; /* the gap times the fringe integral [m] */
    DK_TRY(dk_at_number(d, "BendingAngle", &e->angle));
    DK_TRY(dk_at_number(d, "gK", &reach));
    if (e->angle == 0 || e->length == 0)
        return DK_FAIL(DK_BAD_INPUT, "a dipole, of Type 1, needs a Length and a BendingAngle");
    const double half = e->angle / 2;
    d->normal[0] -= e->angle / e->length;
    d->body = (dk_straight_body){e->length * dk_sincos(half).sin / half, .angle = {half, half}};
    e->straight_body = &d->body;
    e->gap = 2 * reach;
    for (int end = 0; end < 2; end++)
        e->faces[end] =
            (dk_face){.fringe_integral = 0.5, .edge = DK_EDGE_AT, .excess = d->normal[0]};
    return DK_OK;
}

dk_status dk_at_read_hamiltonian(at_draft *d)
{
    enum { DRIFT, DIPOLE, MULTIPOLE, MARKER };
    dk_element *e = &d->element;
    int type = -1, fringes = 0;
    DK_TRY(dk_at_integer(d->record, "Type", &type));
    DK_TRY(dk_at_integer(d->record, "MultipoleFringe", &fringes));
    if (type < DRIFT || type > MARKER)
        return DK_FAIL(DK_BAD_INPUT, "its PassMethod needs a Type from 0 to 3");
    if (type == DRIFT || type == MARKER) {
        e->drift = type == DRIFT ? DK_DRIFT_EXACT : DK_DRIFT_SKIPPED;
        return DK_OK;
    }
    e->kind = DK_MAGNET;
    e->model = DK_MAGNET_EXACT;
    DK_TRY(dk_at_read_exact_straight(d));
    e->kick[0] = e->kick[1] = 0;
    e->field_scale = 1;
    DK_TRY(type == DIPOLE ? read_hamiltonian_bend(d) : DK_OK);
    for (int end = 0; end < 2; end++)
        e->faces[end].quad_fringe = !fringes         ? DK_QUAD_FRINGE_OFF
                                    : type == DIPOLE ? DK_QUAD_FRINGE_ALL
                                                     : DK_QUAD_FRINGE_WITH_DIPOLES;
    return DK_OK;
}
