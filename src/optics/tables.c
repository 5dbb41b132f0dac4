/* The twiss, survey and lattice tables, with MAD-X's names, units and conventions. */
#include "optics/optics.h"

#include "base/constants.h"
#include "device/maths.h"
#include "io/convention.h"
#include "io/sheet.h"
#include "lattice/element.h"
#include "optics/knobs.h"

enum { LISTED_ORDERS = 4 };

typedef struct {
    const char *name;
    double value;
} cell;

static void add_cells(dk_sheet *sheet, const cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        dk_sheet_number(sheet, cells[i].name, cells[i].value);
}

static const char *keyword_of(const dk_element *e)
{
    static const char *const by_kind[] = {
        [DK_MARKER] = "MARKER",           [DK_MONITOR] = "MONITOR",  [DK_DRIFT] = "DRIFT",
        [DK_THIN_MAGNET] = "MULTIPOLE",   [DK_CORRECTOR] = "KICKER", [DK_SOLENOID] = "SOLENOID",
        [DK_CAVITY] = "RFCAVITY",         [DK_MATRIX] = "MATRIX",    [DK_PATCH] = "CHANGEREF",
        [DK_RF_MULTIPOLE] = "RFMULTIPOLE"};
    static const char *const by_order[] = {"KICKER", "QUADRUPOLE", "SEXTUPOLE", "OCTUPOLE"};
    if (e->kind != DK_MAGNET)
        return by_kind[e->kind];
    return e->angle != 0 ? "SBEND" : by_order[dk_main_order(e)];
}

/* A row is at an element's exit, and the first is that of a marker at the start. */
static dk_element element_of_row(const dk_lattice *lattice, size_t row)
{
    return row > 0 ? *dk_lattice_element(lattice, row - 1)
                   : dk_element_default(DK_MARKER, "$START", 0);
}

static void start_row(dk_sheet *sheet, const dk_element *e, double s)
{
    dk_sheet_text(sheet, "name", e->name);
    dk_sheet_text(sheet, "keyword", keyword_of(e));
    dk_sheet_number(sheet, "s", s);
    dk_sheet_number(sheet, "l", e->length);
}

/* MAD-X's cavity gives V sin(2 pi lag + omega t), where ours gives V sin(phase - omega t). */
static void add_strengths(dk_sheet *sheet, const dk_element *e, double beta)
{
    static const char *const names[LISTED_ORDERS][2] = {
        {"k0l", "k0sl"}, {"k1l", "k1sl"}, {"k2l", "k2sl"}, {"k3l", "k3sl"}};
    double factor = e->kind == DK_MAGNET ? e->length : 1;
    for (int n = 0; n < LISTED_ORDERS; n++) {
        factor *= n > 0 ? n : 1;
        dk_sheet_number(sheet, names[n][0],
                        factor * dk_element_normal(e, n) + (n == 0 ? e->angle : 0));
        dk_sheet_number(sheet, names[n][1], factor * dk_element_skew(e, n));
    }
    const dk_cavity *rf = &e->cavity;
    const double phase =
        rf->phase_lag / (2 * DK_PI) + rf->frequency * rf->time_lag / (beta * DK_LIGHT_SPEED);
    const cell cells[] = {{"angle", e->angle},
                          {"tilt", e->tilt},
                          {"e1", e->faces[0].angle},
                          {"e2", e->faces[1].angle},
                          {"hgap", e->gap / 2},
                          {"fint", e->faces[0].fringe_integral},
                          {"fintx", e->faces[1].fringe_integral},
                          {"hkick", e->kick[0]},
                          {"vkick", e->kick[1]},
                          {"ksi", e->solenoid * (e->length != 0 ? e->length : e->thin_length)},
                          {"volt", rf->voltage / 1e6},
                          {"freq", rf->frequency / 1e6},
                          {"lag", rf->voltage != 0 ? 0.5 - phase : 0}};
    add_cells(sheet, cells, DK_COUNT_OF(cells));
}

/* d delta / d pt, which is c over the particle's own speed. */
static double per_pt(double beta, double delta)
{
    return sqrt(1 + (1 / (beta * beta) - 1) / ((1 + delta) * (1 + delta)));
}

static void add_twiss(dk_sheet *sheet, dk_twiss t, double beta)
{
    double *z = t.orbit, *d = t.dispersion;
    const double scale = per_pt(beta, z[DK_DELTA]);
    dk_convention_export(DK_CONVENTION_MADX, beta, &z[DK_ZETA], &z[DK_DELTA]);
    /* clang-format off */
    const cell cells[] = {
        {"betx", t.beta[0]}, {"alfx", t.alpha[0]}, {"mux", t.phase[0]},
        {"bety", t.beta[1]}, {"alfy", t.alpha[1]}, {"muy", t.phase[1]},
        {"x", z[0]}, {"px", z[1]}, {"y", z[2]}, {"py", z[3]}, {"t", z[4]}, {"pt", z[5]},
        {"dx", d[0] * scale}, {"dpx", d[1] * scale}, {"dy", d[2] * scale}, {"dpy", d[3] * scale},
        {"r11", t.coupling[0][0]}, {"r12", t.coupling[0][1]},
        {"r21", t.coupling[1][0]}, {"r22", t.coupling[1][1]},
        {"beta11", t.ripken_beta[0][0]}, {"beta12", t.ripken_beta[0][1]},
        {"beta21", t.ripken_beta[1][0]}, {"beta22", t.ripken_beta[1][1]},
        {"alfa11", t.ripken_alpha[0][0]}, {"alfa12", t.ripken_alpha[0][1]},
        {"alfa21", t.ripken_alpha[1][0]}, {"alfa22", t.ripken_alpha[1][1]},
        {"gama11", t.ripken_gamma[0][0]}, {"gama12", t.ripken_gamma[0][1]},
        {"gama21", t.ripken_gamma[1][0]}, {"gama22", t.ripken_gamma[1][1]},
        {"energy", t.energy / 1e9}};
    /* clang-format on */
    add_cells(sheet, cells, DK_COUNT_OF(cells));
}

static void add_summary(dk_sheet *sheet, const dk_optics *o)
{
    const dk_optics_summary *s = &o->summary;
    const dk_reference *r = &o->lowering.lattice.reference;
    const double beta = dk_reference_beta(r), scale = per_pt(beta, o->stations->orbit[DK_DELTA]);
    /* clang-format off */
    const cell cells[] = {
        {"PC", beta * r->energy / 1e9}, {"GAMMA", r->energy / r->mass}, {"LENGTH", s->length},
        {"ALFA", s->momentum_compaction},
        {"GAMMATR", isnan(s->gamma_transition) ? 0 : s->gamma_transition},
        {"Q1", s->tune[0]}, {"Q2", s->tune[1]}, {"QS", s->tune[2]},
        {"DQ1", s->chromaticity[0] * scale}, {"DQ2", s->chromaticity[1] * scale},
        {"BETXMAX", s->beta_max[0]}, {"BETYMAX", s->beta_max[1]},
        {"DXMAX", s->dispersion_max[0] * scale}, {"DYMAX", s->dispersion_max[1] * scale},
        {"XCOMAX", s->orbit_max[0]}, {"YCOMAX", s->orbit_max[1]},
        {"XCORMS", s->orbit_rms[0]}, {"YCORMS", s->orbit_rms[1]}};
    /* clang-format on */
    for (size_t i = 0; i < DK_COUNT_OF(cells); i++)
        dk_sheet_parameter(sheet, cells[i].name, cells[i].value);
}

static dk_status list_twiss(dk_sheet *sheet, const dk_optics *optics)
{
    dk_reference reference = optics->lowering.lattice.reference;
    add_summary(sheet, optics);
    for (size_t row = 0; row <= optics->count && sheet->status == DK_OK; row++) {
        const dk_element element = element_of_row(optics->lattice, row);
        dk_twiss twiss;
        (void)dk_optics_get_twiss(optics, row, &twiss);
        reference.energy = twiss.energy;
        start_row(sheet, &element, twiss.s);
        add_twiss(sheet, twiss, dk_reference_beta(&reference));
        add_strengths(sheet, &element, dk_reference_beta(&reference));
        dk_sheet_end_row(sheet);
    }
    return dk_sheet_close(sheet);
}

dk_status dk_optics_write(const dk_optics *optics, const char *path)
{
    const dk_reference reference = optics->lowering.lattice.reference;
    dk_sheet sheet;
    dk_sheet_open(&sheet, path, "TWISS", &reference);
    return list_twiss(&sheet, optics);
}

dk_status dk_optics_table(const dk_optics *optics, dk_table **out)
{
    const dk_reference reference = optics->lowering.lattice.reference;
    dk_sheet sheet;
    dk_sheet_open_table(&sheet, out, "twiss", &reference);
    return list_twiss(&sheet, optics);
}

void dk_survey(const dk_lattice *lattice, dk_patch *places)
{
    places[0] = dk_patch_arc(0, 0, 0);
    for (size_t i = 0; i < dk_lattice_count(lattice); i++)
        places[i + 1] =
            dk_patch_then(places[i], dk_element_geometry(dk_lattice_element(lattice, i)));
}

static dk_status list_survey(dk_sheet *sheet, const dk_lattice *lattice)
{
    dk_patch place = dk_patch_arc(0, 0, 0);
    double s = 0, angles[3] = {0};
    for (size_t row = 0; row <= dk_lattice_count(lattice) && sheet->status == DK_OK; row++) {
        const dk_element e = element_of_row(lattice, row);
        double found[3];
        place = dk_patch_then(place, dk_element_geometry(&e));
        dk_patch_angles(&place, found);
        for (int i = 0; i < 3; i++) /* without jumps of a whole turn */
            angles[i] = found[i] + 2 * DK_PI * dk_round((angles[i] - found[i]) / (2 * DK_PI));
        const cell cells[] = {{"angle", e.angle},    {"tilt", e.tilt},      {"x", place.shift[0]},
                              {"y", place.shift[1]}, {"z", place.shift[2]}, {"theta", angles[0]},
                              {"phi", angles[1]},    {"psi", angles[2]}};
        start_row(sheet, &e, s += e.length);
        add_cells(sheet, cells, DK_COUNT_OF(cells));
        dk_sheet_end_row(sheet);
    }
    return dk_sheet_close(sheet);
}

dk_status dk_survey_write(const dk_lattice *lattice, const char *path)
{
    const dk_reference reference = dk_lattice_get_def(lattice).reference;
    dk_sheet sheet;
    dk_sheet_open(&sheet, path, "SURVEY", &reference);
    return list_survey(&sheet, lattice);
}

dk_status dk_survey_table(const dk_lattice *lattice, dk_table **out)
{
    const dk_reference reference = dk_lattice_get_def(lattice).reference;
    dk_sheet sheet;
    dk_sheet_open_table(&sheet, out, "survey", &reference);
    return list_survey(&sheet, lattice);
}

dk_status dk_lattice_table(const dk_lattice *lattice, dk_table **out)
{
    dk_reference reference = dk_lattice_get_def(lattice).reference;
    double s = 0;
    dk_sheet sheet;
    dk_sheet_open_table(&sheet, out, "lattice", &reference);
    for (size_t i = 0; i < dk_lattice_count(lattice) && sheet.status == DK_OK; i++) {
        const dk_element *e = dk_lattice_element(lattice, i);
        reference.energy += e->energy_change;
        start_row(&sheet, e, s += e->length);
        add_strengths(&sheet, e, dk_reference_beta(&reference));
        dk_sheet_end_row(&sheet);
    }
    return dk_sheet_close(&sheet);
}
