/* AT's pass methods as our elements. A pass method decides which attributes count, so we read
 * those that it reads, whatever the element's class. dk_at_attribute_name lists them all. */
#include "base/constants.h"
#include "base/error.h"
#include "lattice/formats/at_draft.h"

#include <string.h>
#include <strings.h>

dk_status dk_at_note_once(const at_draft *d, const char *what)
{
    dk_lattice *lattice = d->reader->source->lattice;
    const char *note = NULL;
    for (size_t i = 0; (note = dk_lattice_note(lattice, i)); i++)
        if (strncmp(note, what, strlen(what)) == 0)
            return DK_OK;
    return dk_lattice_add_note(lattice, "%s (first in element %zu, %.80s)", what, d->index,
                               d->element.name);
}

dk_status dk_at_number(const at_draft *d, const char *name, double *value)
{
    return dk_at_numbers(d->record, name, value, 1);
}

static dk_status required(const at_draft *d, const char *name, double *values, int count)
{
    if (!dk_at_has(d->record, name))
        return DK_FAIL(DK_BAD_INPUT, "its PassMethod needs %s", name);
    return dk_at_numbers(d->record, name, values, count);
}

bool dk_at_is_class(const at_draft *d, const char *first, const char *second)
{
    return strcasecmp(d->class_name, first) == 0 || strcasecmp(d->class_name, second) == 0;
}

/* Up to `room` numbers, and zeros after them. */
dk_status dk_at_list(const at_draft *d, const char *name, double *values, int room, int *count)
{
    *count = d->record.access->numbers(d->record.node, name, NULL, 0);
    if (*count > room)
        return DK_FAIL(DK_BAD_INPUT, "%s has %d numbers; the limit is %d", name, *count, room);
    memset(values, 0, (size_t)room * sizeof *values);
    return dk_at_numbers(d->record, name, values, *count > 0 ? *count : 1);
}

/* The identity if it is absent. */
static dk_status read_matrix(const at_draft *d, const char *name, double matrix[6][6])
{
    double columns[36] = {[0] = 1, [7] = 1, [14] = 1, [21] = 1, [28] = 1, [35] = 1};
    DK_TRY(dk_at_numbers(d->record, name, columns, 36));
    for (int i = 0; i < 36; i++)
        matrix[i % 6][i / 6] = columns[i];
    dk_matrix_from_at(matrix);
    return DK_OK;
}

static dk_status read_frame(at_draft *d, int end)
{
    const char *shift = end ? "T2" : "T1", *rotation = end ? "R2" : "R1";
    dk_frame *frame = &d->frames[end];
    if (!dk_at_has(d->record, shift) && !dk_at_has(d->record, rotation))
        return DK_OK;
    memset(frame->shift, 0, sizeof frame->shift);
    DK_TRY(dk_at_numbers(d->record, shift, frame->shift, 6));
    dk_vector_from_at(frame->shift);
    DK_TRY(read_matrix(d, rotation, frame->matrix));
    for (int i = 0; i < 36; i++)
        if (frame->matrix[i / 6][i % 6] != (i % 7 == 0) || frame->shift[i % 6] != 0)
            *(end ? &d->element.exit : &d->element.entrance) = frame;
    return DK_OK;
}

static dk_status read_aperture(at_draft *d, const char *rectangle, const char *ellipse)
{
    dk_aperture *a = &d->aperture;
    *a = dk_aperture_default();
    double limits[4] = {a->min[0], a->max[0], a->min[1], a->max[1]};
    DK_TRY(dk_at_numbers(d->record, rectangle, limits, 4));
    DK_TRY(dk_at_numbers(d->record, ellipse, a->half_axis, 2));
    if (dk_at_has(d->record, ellipse) && a->half_axis[0] == 0)
        return DK_FAIL(DK_BAD_INPUT, "%s has a half axis of 0, which no particle passes", ellipse);
    for (size_t i = 0; i < 2; i++) {
        a->min[i] = limits[2 * i];
        a->max[i] = limits[2 * i + 1];
    }
    if (dk_at_has(d->record, rectangle) || dk_at_has(d->record, ellipse))
        d->element.aperture = a;
    return DK_OK;
}

static dk_status read_corrector(at_draft *d)
{
    DK_TRY(dk_at_number(d, "FieldScaling", &d->element.field_scale));
    return required(d, "KickAngle", d->element.kick, 2);
}

static dk_status read_solenoid(at_draft *d)
{
    return dk_at_number(d, "K", &d->element.solenoid);
}

static dk_status read_cavity(at_draft *d)
{
    dk_cavity *cavity = &d->element.cavity;
    DK_TRY(required(d, "Voltage", &cavity->voltage, 1));
    DK_TRY(required(d, "Frequency", &cavity->frequency, 1));
    DK_TRY(dk_at_number(d, "TimeLag", &cavity->time_lag));
    return dk_at_number(d, "PhaseLag", &cavity->phase_lag);
}

static dk_status read_locked_cavity(at_draft *d)
{
    d->element.cavity.slips = false;
    return read_cavity(d);
}

/* AT 1 has no thick form of it. */
static dk_status read_thin_corrector(at_draft *d)
{
    if (d->element.length != 0)
        return DK_FAIL(DK_BAD_INPUT, "ThinCorrectorPass has a length; use CorrectorPass");
    return read_corrector(d);
}

/* px and py gain Voltages / energy times the sine of a cavity's phase. */
static dk_status read_crab_cavity(at_draft *d)
{
    dk_element *e = &d->element;
    dk_reference reference = d->reader->source->def.reference;
    double voltages[2], lag = 0, noise[2] = {0, 0};
    dk_read_def_apply(&d->reader->source->options, &reference);
    DK_TRY(reference.energy == 0 ? required(d, "Energy", &reference.energy, 1) : DK_OK);
    DK_TRY(required(d, "Voltages", voltages, 2));
    DK_TRY(required(d, "Frequency", &e->cavity.frequency, 1));
    DK_TRY(dk_at_number(d, "TimeLag", &e->cavity.time_lag));
    DK_TRY(dk_at_number(d, "PhaseLag", &lag));
    DK_TRY(dk_at_number(d, "SigPhi", &noise[0]));
    DK_TRY(dk_at_number(d, "SigVV", &noise[1]));
    if (noise[0] != 0 || noise[1] != 0)
        return DK_FAIL(DK_BAD_INPUT,
                       "the noise of SigPhi and SigVV is not supported; set them to 0");
    d->normal[0] = voltages[0] / reference.energy;
    d->skew[0] = voltages[1] / reference.energy;
    d->phases[0] = DK_PI / 2 - lag;
    d->phases[1] = -DK_PI / 2 - lag;
    e->normal = d->normal;
    e->skew = d->skew;
    e->normal_phase = &d->phases[0];
    e->skew_phase = &d->phases[1];
    e->cavity.slips = true;
    return DK_OK;
}

static dk_status read_collective(at_draft *d)
{
    if (d->reader->in_memory)
        return DK_FAIL(DK_BAD_INPUT, "its wake or beam loading is a collective effect, which "
                                     "Driftkick does not have; give it another PassMethod");
    DK_TRY(dk_refuse_collective(&d->reader->source->options, "its wake or beam loading"));
    DK_TRY(dk_at_note_once(d, "wakes and beam loading are switched off"));
    return d->element.kind == DK_CAVITY ? read_cavity(d) : DK_OK;
}

static dk_status read_matrix66(at_draft *d)
{
    d->element.matrix = d->matrix[0];
    return read_matrix(d, "M66", d->matrix);
}

/* Tijk acts on what M66 has made, so ours is M' T M for each coordinate. */
static dk_status read_matrix_and_tensor(at_draft *d)
{
    double columns[216];
    DK_TRY(read_matrix66(d));
    DK_TRY(required(d, "Tijk", columns, 216));
    memset(d->tensor, 0, sizeof d->tensor);
    for (int i = 0; i < 6; i++) {
        double form[6][6];
        for (int n = 0; n < 36; n++)
            form[n % 6][n / 6] =
                i == DK_ZETA ? -columns[5 + 6 * n] : columns[(i == DK_DELTA ? 4 : i) + 6 * n];
        dk_matrix_from_at(form);
        for (int n = 0; n < 36 * 36; n++) {
            const int j = n % 6, k = n / 6 % 6, a = n / 36 % 6, b = n / 216;
            d->tensor[i][j][k] += (form[a][b] + form[b][a]) / 2 * d->matrix[a][j] * d->matrix[b][k];
        }
    }
    d->element.tensor = d->tensor[0][0];
    return DK_OK;
}

static dk_status read_collimator(at_draft *d)
{
    DK_TRY(read_aperture(d, "Limits", "Axes"));
    return d->element.aperture ? DK_OK
                               : DK_FAIL(DK_BAD_INPUT, "its PassMethod needs Limits or Axes");
}

/* A drift or a marker, which may be a cavity that is switched off, or a monitor. */
static dk_status read_passive(at_draft *d)
{
    if (dk_at_has(d->record, "Voltage") && dk_at_has(d->record, "Frequency")) {
        d->element.kind = DK_CAVITY;
        d->element.cavity.slips = true;
        return read_cavity(d);
    }
    if (dk_at_is_class(d, "Monitor", "bpm") || dk_at_has(d->record, "GCR"))
        d->element.kind = DK_MONITOR;
    return DK_OK;
}

enum { FRAMES = 1, APERTURES = 2, BOTH = FRAMES | APERTURES };

typedef struct {
    const char *name;
    dk_status (*read)(at_draft *d);
    dk_element_kind kind;
    int takes; /* which of T1, R1, T2, R2 and RApertures, EApertures it reads */
    dk_drift_model drift;
    dk_magnet_model model;
    dk_path_model path;
} pass_method;

static const pass_method pass_methods[] = {
    {"IdentityPass", read_passive, DK_MARKER, BOTH, .drift = DK_DRIFT_SKIPPED},
    {"BeamMomentsPass", read_passive, DK_MONITOR, 0, .drift = DK_DRIFT_SKIPPED},
    {"SliceMomentsPass", read_passive, DK_MONITOR, 0, .drift = DK_DRIFT_SKIPPED},
    {"DriftPass", read_passive, DK_DRIFT, .takes = BOTH},
    {"ExactDriftPass", read_passive, DK_DRIFT, BOTH, .drift = DK_DRIFT_EXACT},
    {"StrMPoleSymplectic4Pass", dk_at_read_straight, DK_MAGNET, .takes = BOTH},
    {"BndMPoleSymplectic4Pass", dk_at_read_bend, DK_MAGNET, .takes = BOTH},
    {"BndMPoleSymplectic4E2Pass", dk_at_read_bend, DK_MAGNET, BOTH, .model = DK_MAGNET_CURVED},
    {"ExactMultipolePass", dk_at_read_exact_straight, DK_MAGNET, BOTH, .model = DK_MAGNET_EXACT},
    {"ExactSectorBendPass", dk_at_read_exact_sector, DK_MAGNET, BOTH, .model = DK_MAGNET_EXACT},
    {"ExactRectBendPass", dk_at_read_exact_rect, DK_MAGNET, BOTH, .model = DK_MAGNET_EXACT},
    {"ExactRectangularBendPass", dk_at_read_exact_rectangular, DK_MAGNET, BOTH,
     .model = DK_MAGNET_EXACT},
    {"ExactHamiltonianPass", dk_at_read_hamiltonian, DK_DRIFT, .takes = FRAMES},
    {"QuadLinearPass", dk_at_read_straight, DK_MAGNET, FRAMES, .model = DK_MAGNET_LINEAR,
     .path = DK_PATH_AT_QUADRUPOLE},
    {"BendLinearPass", dk_at_read_bend, DK_MAGNET, FRAMES, .model = DK_MAGNET_LINEAR,
     .path = DK_PATH_AT_BEND},
    {"ThinMPolePass", dk_at_read_thin, DK_THIN_MAGNET, BOTH, .drift = DK_DRIFT_SKIPPED},
    {"CorrectorPass", read_corrector, DK_CORRECTOR, .takes = BOTH},
    {"SolenoidLinearPass", read_solenoid, DK_SOLENOID, .takes = FRAMES},
    {"RFCavityPass", read_cavity, DK_CAVITY, .takes = 0},
    {"CavityPass", read_locked_cavity, DK_CAVITY, .takes = 0},
    {"ThinCavityPass", read_locked_cavity, DK_CAVITY, .takes = 0},
    {"ThinCorrectorPass", read_thin_corrector, DK_CORRECTOR, .takes = 0},
    {"CrabCavityPass", read_crab_cavity, DK_RF_MULTIPOLE, .takes = 0},
    {"BeamLoadingCavityPass", read_collective, DK_CAVITY, .takes = 0},
    {"WakeFieldPass", read_collective, DK_MARKER, 0, .drift = DK_DRIFT_SKIPPED},
    {"ImpedanceTablePass", read_collective, DK_MARKER, 0, .drift = DK_DRIFT_SKIPPED},
    {"MatrixTijkPass", read_matrix_and_tensor, DK_MATRIX, .takes = FRAMES},
    {"Matrix66Pass", read_matrix66, DK_MATRIX, .takes = FRAMES},
    {"AperturePass", read_collimator, DK_MARKER, 0, .drift = DK_DRIFT_SKIPPED},
    {"EAperturePass", read_collimator, DK_MARKER, 0, .drift = DK_DRIFT_SKIPPED},
};

static dk_status read_with(at_draft *d, const pass_method *method, dk_radiation radiation,
                           const char *name)
{
    dk_element *e = &d->element;
    *e = dk_element_default(method->kind, name, 0);
    e->drift = method->drift;
    e->model = method->model;
    e->path = method->path;
    e->radiation = radiation;
    const bool needs_length = d->reader->in_memory && method->drift != DK_DRIFT_SKIPPED;
    DK_TRY(needs_length ? required(d, "Length", &e->length, 1)
                        : dk_at_number(d, "Length", &e->length));
    DK_TRY(read_frame(d, 0));
    DK_TRY(read_frame(d, 1));
    DK_TRY(read_aperture(d, "RApertures", "EApertures"));
    const int given = (e->entrance || e->exit ? FRAMES : 0) | (e->aperture ? APERTURES : 0);
    if (given & ~method->takes)
        DK_TRY(dk_at_note_once(d, "as in AT, some pass methods ignore misalignments or apertures"));
    if (!(method->takes & FRAMES))
        e->entrance = e->exit = NULL;
    if (!(method->takes & APERTURES))
        e->aperture = NULL;
    return method->read(d);
}

static dk_status read_element(at_draft *d, const char *name)
{
    static const char *const endings[] = {[DK_RADIATION_OFF] = "Pass",
                                          [DK_RADIATION_MEAN] = "RadPass",
                                          [DK_RADIATION_QUANTUM] = "QuantPass"};
    char method[DK_AT_TEXT];
    d->record.access->text(d->record.node, "PassMethod", method);
    for (size_t i = 0; i < DK_COUNT_OF(pass_methods); i++) {
        const pass_method *row = &pass_methods[i];
        const size_t stem = strlen(row->name) - strlen("Pass");
        const bool radiates = row->kind == DK_MAGNET && row->model != DK_MAGNET_LINEAR;
        if (strncasecmp(method, row->name, stem) != 0)
            continue;
        for (size_t radiation = 0; radiation < (radiates ? DK_COUNT_OF(endings) : 1); radiation++)
            if (strcasecmp(method + stem, endings[radiation]) == 0)
                return read_with(d, row, (dk_radiation)radiation, name);
    }
    if (strcasecmp(method, "QuantDiffPass") == 0)
        return DK_FAIL(DK_BAD_INPUT,
                       "QuantDiffPass is not supported; remove the element, and track with quantum "
                       "radiation, which excites the beam in each magnet");
    if (!*method)
        return DK_FAIL(DK_BAD_INPUT, "it has no PassMethod; is this an AT lattice?");
    return DK_FAIL(DK_BAD_INPUT,
                   "the pass method %s is unknown or not supported; "
                   "docs/at-files.md lists those that are",
                   method);
}

dk_status dk_at_put_element(dk_at_reader *reader, dk_at_record record, size_t index)
{
    char name[DK_AT_TEXT], class_name[DK_AT_TEXT];
    record.access->text(record.node, "FamName", name);
    record.access->text(record.node, "Class", class_name);
    at_draft d;
    d.reader = reader;
    d.record = record;
    d.index = index;
    d.class_name = *class_name ? class_name : name;
    dk_lattice *lattice = reader->source->lattice;
    const dk_status status = read_element(&d, name);
    if (status != DK_OK)
        return DK_FAIL_AT(status, "element %zu (%.80s)", index, name);
    return index == dk_lattice_count(lattice) ? dk_lattice_append(lattice, &d.element)
                                              : dk_lattice_replace(lattice, index, &d.element);
}
