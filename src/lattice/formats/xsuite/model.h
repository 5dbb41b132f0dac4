/* What is kept of an Xsuite file: its elements and particles as records of attributes, any of which
 * may follow an expression, and the chosen line. */
#ifndef DK_LATTICE_FORMATS_XSUITE_MODEL_H
#define DK_LATTICE_FORMATS_XSUITE_MODEL_H

#include "base/error.h"
#include "lattice/recipe.h"

/* X(code, name). Those up to XS_LAST_DERIVED follow from others, or do not bear on tracking.
 * An exit's comes straight after the entrance's, and a higher order's after a lower's. */
/* clang-format off */
#define XS_FIELDS(X)                                                                               \
    X(CLASS, "_class__") X(PARENT_NAME, "parent_name") X(ORDER, "order") X(K_ORDER, "k_order")     \
    X(KL_ORDER, "kl_order") X(INV_FACTORIAL, "inv_factorial_order") X(EXTRA, "extra")              \
    X(PROTOTYPE, "prototype") X(APERTURE, "name_associated_aperture") X(DUMMY, "dummy")            \
    X(X_NORMAL, "x_normal") X(Y_NORMAL, "y_normal") X(RESCALE, "resc_fac") X(SVG, "svg")           \
    X(RECORD, "internal_record_id") X(R21, "r21") X(R43, "r43") X(TAN_ANGLE, "tan_angle")          \
    X(PIPE, "installed_pipe_name") X(LAST_DERIVED, "a_b_squ")                                      \
    X(KNL, "knl") X(KSL, "ksl") X(KNL_REL, "knl_rel") X(KSL_REL, "ksl_rel")                        \
    X(K0, "k0") X(K1, "k1") X(K2, "k2") X(K3, "k3") X(K0S, "k0s") X(K1S, "k1s") X(K2S, "k2s")      \
    X(K3S, "k3s") X(K0_FROM_H, "k0_from_h") X(H, "h") X(ANGLE, "angle") X(HXL, "hxl")              \
    X(HYL, "hyl") X(BAL, "bal") X(LENGTH, "length") X(ISTHICK, "isthick")                          \
    X(MAIN_ORDER, "main_order") X(MAIN_IS_SKEW, "main_is_skew") X(MODEL, "model")                  \
    X(INTEGRATOR, "integrator") X(MAGNET_KICKS, "num_multipole_kicks") X(RF_KICKS, "num_kicks")    \
    X(RADIATION, "radiation_flag") X(DELTA_TAPER, "delta_taper")                                   \
    X(LENGTH_STRAIGHT, "length_straight") X(RBEND_MODEL, "rbend_model")                            \
    X(SAGITTA, "rbend_compensate_sagitta") X(RBEND_SHIFT, "rbend_shift")                           \
    X(ANGLE_DIFF, "rbend_angle_diff")                                                              \
    X(ENTRY_ACTIVE, "edge_entry_active") X(EXIT_ACTIVE, "edge_exit_active")                        \
    X(ENTRY_MODEL, "edge_entry_model") X(EXIT_MODEL, "edge_exit_model")                            \
    X(ENTRY_ANGLE, "edge_entry_angle") X(EXIT_ANGLE, "edge_exit_angle")                            \
    X(ENTRY_FDOWN, "edge_entry_angle_fdown") X(EXIT_FDOWN, "edge_exit_angle_fdown")                \
    X(ENTRY_FINT, "edge_entry_fint") X(EXIT_FINT, "edge_exit_fint")                                \
    X(ENTRY_HGAP, "edge_entry_hgap") X(EXIT_HGAP, "edge_exit_hgap")                                \
    X(K, "k") X(E1, "e1") X(E1_FD, "e1_fd") X(FINT, "fint") X(HGAP, "hgap") X(SIDE, "side")        \
    X(KN, "kn") X(KS, "ks") X(IS_EXIT, "is_exit") X(HALF_GAP, "half_gap")                          \
    X(FACE_ANGLE, "face_angle") X(FACE_FDOWN, "face_angle_feed_down")                              \
    X(FRINGE_INTEGRAL, "fringe_integral")                                                          \
    X(WEIGHT, "weight") X(SLICE_OFFSET, "slice_offset")                                            \
    X(SHIFT_X, "shift_x") X(SHIFT_Y, "shift_y") X(SHIFT_S, "shift_s") X(ROT_Y, "rot_y_rad")        \
    X(ROT_X, "rot_x_rad") X(ROLL, "rot_s_rad_no_frame") X(ROT_S, "rot_s_rad")                      \
    X(ROT_ANCHOR, "rot_shift_anchor") X(SIN_ROT_S, "sin_rot_s") X(COS_ROT_S, "cos_rot_s")          \
    X(DX, "dx") X(DY, "dy") X(DS, "ds") X(THETA, "theta") X(PHI, "phi") X(PSI, "psi")              \
    X(ANCHOR, "anchor") X(TILT, "tilt") X(SEQ, "seq") X(SIN_ANGLE, "sin_angle")                    \
    X(COS_ANGLE, "cos_angle") X(SIN_Z, "sin_z") X(COS_Z, "cos_z") X(DZETA, "dzeta")                \
    X(SHIFT_ZETA, "shift_zeta") X(DELTA_P0C, "Delta_p0c")                                          \
    X(X0, "x0") X(Y0, "y0") X(KS_PROFILE, "ks_profile") X(KSI, "ksi")                              \
    X(MULT_SHIFT_X, "mult_shift_x") X(MULT_SHIFT_Y, "mult_shift_y")                                \
    X(MULT_ROT_X, "mult_rot_x_rad") X(MULT_ROT_Y, "mult_rot_y_rad")                                \
    X(VOLTAGE, "voltage") X(CRAB_VOLTAGE, "crab_voltage") X(FREQUENCY, "frequency")                \
    X(HARMONIC, "harmonic") X(LAG, "lag") X(PHASE, "phase") X(LAG_TAPER, "lag_taper")              \
    X(PHASE_TAPER, "phase_taper") X(ABSOLUTE_TIME, "absolute_time") X(PN, "pn") X(PS, "ps")        \
    X(PHASE_N, "phase_n") X(PHASE_S, "phase_s")                                                    \
    X(M0, "m0") X(M1, "m1") X(R, "R") X(T, "T")                                                    \
    X(MIN_X, "min_x") X(MIN_Y, "min_y") X(MAX_X, "max_x") X(MAX_Y, "max_y") X(A, "a") X(B, "b")    \
    X(A_SQU, "a_squ") X(B_SQU, "b_squ") X(X_VERTICES, "x_vertices") X(Y_VERTICES, "y_vertices")    \
    X(CURRENT, "current") X(KNLL, "knll") X(VOLT, "volt")                                          \
    X(MASS0, "mass0") X(Q0, "q0") X(P0C, "p0c") X(ENERGY0, "energy0")                              \
    X(KINETIC_ENERGY0, "kinetic_energy0") X(GAMMA0, "gamma0") X(CHI, "chi")
/* clang-format on */

#define XS_FIELD_CODE(code, name) XS_##code,
enum { XS_FIELDS(XS_FIELD_CODE) XS_FIELD_COUNT };

/* Classes that are built alike, in the order of their builders. Bends end at XS_MAGNET. */
typedef enum {
    XS_BEND,
    XS_RBEND,
    XS_MAGNET,
    XS_QUADRUPOLE,
    XS_SEXTUPOLE,
    XS_OCTUPOLE,
    XS_MULTIPOLE,
    XS_DIPOLE_EDGE,
    XS_MAGNET_EDGE,
    XS_MULTIPOLE_EDGE,
    XS_WEDGE,
    XS_SOLENOID,
    XS_OLD_SOLENOID,
    XS_CAVITY,
    XS_CRAB_CAVITY,
    XS_RF_MULTIPOLE,
    XS_DRIFT,
    XS_EXACT_DRIFT,
    XS_MARKER,
    XS_MONITOR,
    XS_TRANSLATION,
    XS_ROTATION,
    XS_S_ROTATION,
    XS_X_ROTATION,
    XS_Y_ROTATION,
    XS_MISALIGNMENT,
    XS_NEW_ENERGY,
    XS_DELAY,
    XS_FIRST_ORDER_MAP,
    XS_SECOND_ORDER_MAP,
    XS_LIMIT,
    XS_RECT_ELLIPSE,
    XS_RACETRACK,
    XS_REPLICA,
    XS_SLICE,
    XS_PARTICLE,
    XS_IDLE, /* one that we lack, but that does nothing without its strength */
    XS_COLLECTIVE,
    XS_LACKED
} xs_kind;

/* What a slice takes of its parent. A gap is a drift between thin slices. */
typedef enum { XS_WHOLE, XS_THICK, XS_GAP, XS_THIN, XS_ENTRY, XS_EXIT } xs_part;

enum {
    XS_MAX_INDEX = DK_MAX_VERTICES,
    XS_MAX_ATTRIBUTES = 2500,
    XS_NONE = 0 /* of links, which count from 1 */
};

/* One number. Xsuite trusts the stored value until something that the expression uses is set. */
typedef struct {
    uint32_t field, next;
    uint16_t index;
    bool bound, stored, used;
    double value;
    dk_expression expression;
    double at_first, latest; /* its values as the file was read, and as of the revision `known` */
    uint64_t known;
    double as_built;
} xs_attribute;

typedef struct {
    xs_kind kind;
    xs_part part;
    dk_symbol class_name;
    uint32_t attributes; /* link to the first */
    uint32_t parent;     /* link to the record that it copies or slices */
    int count;
    bool placed;
    bool changed; /* between the last two builds */
} xs_record;

typedef struct {
    char *path;
    dk_variables variables;
    dk_names fields; /* the known ones first, in the order of their codes */
    dk_names class_names;
    dk_buffer classes; /* for each of those, a byte that says how it is built */
    dk_names names;    /* of the records, in their order */
    dk_buffer records, attributes;
    dk_buffer line;     /* dk_symbol, of each element's record */
    uint32_t particle;  /* link to its record */
    dk_names functions; /* piecewise linear */
    dk_buffer tables;   /* for each, a dk_buffer of x, y */
    bool exact_drifts, radiation;
    double xy_limit;
    dk_names twiss_defaults; /* those that change what Xsuite's twiss shows */

    /* Of the latest build. */
    dk_buffer ends; /* size_t, for each place in the line: the count of elements up to its end */
    double line_length;

    /* While the file is first read: receives the JSON text that a failure is about. */
    char *culprit;
} xs_model;

enum { XS_CULPRIT = DK_MAX_NAME + 64 };

/* A record that is being read. The first failure is kept, and later values mean nothing. */
typedef struct {
    xs_model *model;
    xs_record *record;
    dk_status *status;
} xs_view;

dk_status dk_xs_model_create(const char *path, xs_model **out);
void dk_xs_model_destroy(void *model);

/* Both are valid until the next is added. */
xs_record *dk_xs_record(const xs_model *model, dk_symbol symbol);
xs_attribute *dk_xs_attribute(const xs_model *model, uint32_t link);

/* Particles are kept apart from elements by a prefix to their names. */
#define XS_PARTICLE_PREFIX "\t"
dk_status dk_xs_add_record(xs_model *model, const char *name, const char *class_name,
                           dk_symbol *symbol);

/* The code of a record's attribute. Old files put '_' before some names. */
dk_status dk_xs_field(xs_model *model, const xs_record *record, const char *name, size_t length,
                      uint32_t *field);
dk_status dk_xs_add_attribute(xs_model *model, xs_record *record, xs_attribute attribute);

/* NULL if the record has none. */
xs_attribute *dk_xs_find(const xs_model *model, const xs_record *record, uint32_t field, int index);

bool dk_xs_has(xs_view view, uint32_t field);
double dk_xs_entry(xs_view view, uint32_t field, int index, double absent);
double dk_xs_get(xs_view view, uint32_t field); /* 0 if absent */

/* Whether setting a variable has changed it. */
bool dk_xs_moved(xs_view view, uint32_t field);

/* Fills the entries up to the record's last, with zeros in its gaps, and returns how many. */
int dk_xs_array(xs_view view, uint32_t field, double *values, int capacity);

/* What Xsuite works out from a bend's other attributes. */
double dk_xs_length(xs_view view);
double dk_xs_angle(xs_view view);
double dk_xs_curvature(xs_view view);
double dk_xs_k0(xs_view view);

/* The failure, with the record's name before its message. */
dk_status dk_xs_blame(xs_model *model, dk_symbol record, dk_status status);

/* One pair of "_var_manager". In a file whose lines have their own elements, `line` is the one. */
dk_status dk_xs_bind(xs_model *model, const char *line, const char *target, const char *text);

/* For dk_variables.external, and for a dk_recipe. */
dk_status dk_xs_external(void *model, uint32_t owner, uint32_t part, double *value);
dk_status dk_xs_build(void *model, const dk_read_def *options, dk_lattice *lattice);
bool dk_xs_revise(void *model, const dk_read_def *options, dk_lattice *scratch,
                  dk_lattice *lattice);

#endif
