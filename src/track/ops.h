/* The program that the kernels run: a flat list of operations, each followed by its constants.
 * Throughout, u = 1 / (1 + delta), and a pair of numbers is for x, then y. */
#ifndef DK_TRACK_OPS_H
#define DK_TRACK_OPS_H

#include <stdint.h>

/* Everything starts on 16 bytes, so that a GPU loads two constants at a time. Linear
 * operations are compared as bytes, so `spare` members fill their gaps with zeros. */
#define DK_PACKET __attribute__((aligned(16)))

typedef struct DK_PACKET {
    uint8_t code;     /* dk_opcode */
    uint8_t drifts;   /* whether an expanded drift comes before the operation */
    uint16_t size;    /* with its constants, in units of this header */
    int32_t argument; /* its meaning is beside each code */
    double drift;     /* [m] */
} dk_op;

#define DK_CONSTANTS(type, op) ((const type *)((op) + 1))

/* What a magnet's body does beyond the terms of order 1 and up. */
enum { DK_BENDS = 1 /* h and normal[0] */, DK_STEERS = 2 /* normal[0] and skew[0] */ };

/* Bodies with unrolled kicks, cheapest first: X(order, has skew terms, dipole terms). */
#define DK_BODY_ORDERS(X, dipole) \
    X(2, 0, dipole) X(2, 1, dipole) X(3, 0, dipole) X(3, 1, dipole) X(5, 1, dipole)
#define DK_BODY_VARIANTS(X) DK_BODY_ORDERS(X, 0) DK_BODY_ORDERS(X, 1) DK_BODY_ORDERS(X, 2)

/* The longest straight bodies work in rolled axes, in which their top term has no skew part. */
#define DK_BODY_ROLLS(order, dipole) ((order) == 5 && !((dipole)&DK_BENDS))

/* Merged linear maps, cheapest first: X(terms a polynomial, planes with a constant part). */
#define DK_LINEAR_TERMS(X, affine) \
    X(3, affine) X(4, affine) X(5, affine) X(6, affine) X(7, affine) X(8, affine) X(10, affine)
#define DK_LINEAR_VARIANTS(X) DK_LINEAR_TERMS(X, 0) DK_LINEAR_TERMS(X, 1) X(6, 2) X(10, 2)

#define DK_BODY_CODE(order, skew, dipole) DK_OP_BODY_##order##_##skew##_##dipole,
#define DK_LINEAR_CODE(terms, affine) DK_OP_LINEAR_##terms##_##affine,

typedef enum {
    DK_OP_END,         /* dk_clock_op; the last of an element or a segment */
    DK_OP_CLOCK,       /* dk_clock_op */
    DK_OP_DRIFT,       /* nothing but the header's */
    DK_OP_EXACT_DRIFT, /* dk_scalar_op: the length */
    DK_OP_RECTANGLE,   /* dk_rectangle_op */
    DK_OP_OVAL,        /* dk_oval_op; the exponent */
    DK_OP_RACETRACK,   /* dk_racetrack_op; the exponent */
    DK_OP_POLYGON,     /* a dk_side_op for each side; their number */
    DK_OP_FRAME,       /* dk_frame_op */
    DK_OP_MATRIX,      /* dk_matrix_op */
    DK_OP_RESCALE,   /* dk_scalar_op: the old reference momentum over the new; whether it enters */
    DK_OP_REFERENCE, /* dk_reference_op */
    DK_OP_PATCH,     /* dk_patch_op */
    DK_OP_SECTOR,    /* dk_sector_op; a dk_sector_form */
    DK_OP_KINEMATIC, /* dk_kinematic_op; a dk_kinematic_form */
    DK_OP_DIPOLE_FRINGE,    /* dk_dipole_fringe_op; whether it is PTC's */
    DK_OP_MULTIPOLE_FRINGE, /* the coefficients of two polynomials; the order */
    DK_OP_KICK,             /* the coefficients of a field, from order 0 up; the order */
    DK_OP_CURVED_KICK,      /* dk_curved_kick_op; the order */
    DK_OP_RADIATE,          /* dk_radiate_op; the order */
    DK_OP_EDGE,             /* dk_edge_op, of which the angles are not used */
    DK_OP_FRINGED_EDGE,
    DK_OP_QUAD_FRINGE,  /* dk_scalar_op: +- normal[1] / 12 */
    DK_OP_SOFT_FRINGE,  /* dk_soft_fringe_op */
    DK_OP_CORRECTOR,    /* dk_corrector_op */
    DK_OP_THIN,         /* dk_thin_op; the order */
    DK_OP_SOLENOID,     /* dk_solenoid_op; a dk_solenoid_form */
    DK_OP_CAVITY,       /* dk_cavity_op */
    DK_OP_EXACT_LINEAR, /* dk_exact_linear_op; the number of doublings */
    DK_OP_CURVED_FACE,  /* dk_curved_face_op */
    DK_OP_STRUCTURE,    /* dk_structure_op */
    DK_OP_RF_MULTIPOLE, /* dk_rf_multipole_op */
    DK_OP_TAYLOR,       /* dk_taylor_op */
    DK_OP_CURVED_BODY,  /* dk_field_body_op; the number of steps, as for every body */
    DK_OP_RADIATING_BODY,
    DK_OP_SEXTUPOLE, /* dk_sextupole_op */
    DK_OP_BODY,      /* dk_body_op of any order, with all dipole terms */
    /* clang-format off */
    DK_BODY_VARIANTS(DK_BODY_CODE)
    DK_OP_LAST_BODY = DK_OP_BODY_5_1_2,
    DK_LINEAR_VARIANTS(DK_LINEAR_CODE) /* polynomials, as dk_linear_row lists them */
    /* clang-format on */
} dk_opcode;

typedef struct DK_PACKET {
    double re, im;
} dk_complex;

typedef struct DK_PACKET {
    double value;
} dk_scalar_op;

typedef struct DK_PACKET {
    double length;   /* of the reference orbit since the last clock [m] */
    double slowness; /* 1 / gamma0^2; 0 at light speed */
} dk_clock_op;

typedef struct DK_PACKET {
    double min[2], max[2];
} dk_rectangle_op;

typedef struct DK_PACKET {
    double scale[2], offset[2]; /* the oval is the unit one in x scale + offset */
} dk_oval_op;

typedef struct DK_PACKET {
    dk_oval_op oval;
    double flat[2]; /* in the oval's units */
} dk_racetrack_op;

typedef struct DK_PACKET {
    double x, y, end_y, slope; /* slope = dx / dy */
} dk_side_op;

typedef struct DK_PACKET {
    double momentum,
        speed; /* the old reference particle's over the new, and the new over the old */
} dk_reference_op;

typedef struct DK_PACKET {
    double axes[3][3], shift[3]; /* the new axes by rows, and the new origin */
    double length;
} dk_patch_op;

/* A weak field turns an orbit by less than 0.2 rad, even at a third of the reference momentum. */
typedef enum { DK_NO_FIELD, DK_WEAK_FIELD, DK_ANY_FIELD } dk_sector_form;

typedef struct DK_PACKET {
    double cos, sin;        /* of the angle between the planes */
    double ahead, aside;    /* sin / h and (1 - cos) / h [m] */
    double length, kick;    /* without a field, px then loses the kick */
    double field, diameter; /* diameter = 2 / field */
} dk_sector_op;

typedef enum { DK_STRAIGHT, DK_AT_OLD_MOMENTA, DK_AT_NEW_MOMENTA } dk_kinematic_form;

typedef struct DK_PACKET {
    double length, angle;
    double stretch, shrink; /* 1 + angle^2, and its inverse */
} dk_kinematic_op;

typedef struct DK_PACKET {
    double field, gap_angle, quartic; /* gap_angle = field gap fringe_integral */
} dk_dipole_fringe_op;

/* Followed by the field's coefficients, from order 0 up. Beyond their kick,
 *   px += angle[0] delta - focus[0] x - cubic (x^2 - y^2 / 2),
 *   py += angle[1] delta - focus[1] y + cubic x y. */
typedef struct DK_PACKET {
    double angle[2], focus[2], cubic, spare;
} dk_curved_kick_op;

/* Followed by the field's coefficients. The path in it is length (1 + h x + ...) + wedge x. */
typedef struct DK_PACKET {
    double h, length, wedge;
    double loss, noise; /* as in dk_field_body_op */
    int32_t element, draw;
} dk_radiate_op;

typedef struct DK_PACKET {
    double cos, sin; /* of a roll, which comes before the shift */
    double shift[2];
} dk_frame_op;

typedef struct DK_PACKET {
    double matrix[6][6], shift[6]; /* z <- matrix z + shift */
} dk_matrix_op;

/* px += x (x_focus[0] + x_focus[1] u);  py -= y (y_focus[0] + y_focus[1] u) f, where f is 1 or,
 * for a fringed edge, tan(angle + (angle_u + angle_px px) u). */
typedef struct DK_PACKET {
    double x_focus[2], y_focus[2];
    double angle, angle_u, angle_px, spare;
} dk_edge_op;

/* In each plane, J1 = (j1[0] + j1[1] u) u, J2 = j2 u and J3 = j3 u^2. */
typedef struct DK_PACKET {
    double j1[2][2], j2[2], j3;
} dk_soft_fringe_op;

typedef struct DK_PACKET {
    double half_kick[2];
    double length, path; /* path = length |kick|^2 / 24 */
} dk_corrector_op;

/* Followed by the field's coefficients, from order 0 up. */
typedef struct DK_PACKET {
    double angle[2];
} dk_thin_op;

typedef enum { DK_SOLENOID_EXPANDED, DK_SOLENOID_EXACT, DK_SOLENOID_THIN } dk_solenoid_form;

typedef struct DK_PACKET {
    double length, half_strength, inverse_half_strength;
} dk_solenoid_op;

/* The energy gain over p0 c is amplitude sin(wave_number zeta + phase + slip turn). */
typedef struct DK_PACKET {
    double amplitude, wave_number, phase, slip;
    double mass_squared; /* (m c / p0)^2; 0 at light speed */
} dk_cavity_op;

typedef struct DK_PACKET {
    double length, h, focus[2], dipole_error;
    double shrink; /* 4^-doublings */
    double force[2];
    int32_t squares_flipped, cross_swapped; /* the slips of dk_path_model */
    int32_t merges;                         /* not if it has slips or a dipole_error */
    int32_t spare;
} dk_exact_linear_op;

/* The second-order map of a pole face; txyz is the TRANSPORT coefficient T_xyz. */
typedef struct DK_PACKET {
    double focus[2], t111, t133, t211, t233, t413;
} dk_curved_face_op;

/* One fourth-order step is: kick[0], drift[1], kick[1], drift[1], kick[0], drift[0].
 * drift[0] joins two steps, so half of it goes before a body and minus half after. */
typedef struct {
    double drift[2], kick[2]; /* [m] */
} dk_step;

/* Followed by -kick[k] (normal[n] + i skew[n]) for n = 1 to order, first for k = 0, then k = 1. */
typedef struct DK_PACKET {
    dk_step step;
    double h, h_squared, normal0, skew0;
    double gradient, spare; /* normal[1] */
    dk_complex roll;        /* cos and sin, for DK_BODY_ROLLS; the field is that in those axes */
    int32_t order;
    int32_t linear; /* no terms but h, the dipoles and the gradient */
    int64_t spare_end;
} dk_body_op;

typedef struct DK_PACKET {
    dk_step step;
    double strength, inverse_strength; /* strength = -kick[0] normal[2] */
    double ratio;                      /* kick[1] / kick[0] */
} dk_sextupole_op;

/* Followed by the field's coefficients, from order 0 up to at least 1, or 2 in a curved body. */
typedef struct DK_PACKET {
    dk_step step;
    double h;
    double loss;  /* the mean of delta falls by loss B^2 ds [m] */
    double noise; /* the variance of delta in a step is noise^2 |B|^3 / 12; 0 for none */
    int32_t order, element;
} dk_field_body_op;

/* One plane of a merged linear map, in the position q and the slope t = p u:
 *   q += QQ q + QT t + Q1;  t += TQ q + TT t + T1;
 *   path += PATH_QQ q^2 + PATH_QT q t + PATH_TT t^2 + PATH_Q q + PATH_T t + PATH_1.
 * Each entry is a polynomial in v = u - 1, stored from the constant up. */
typedef enum {
    DK_ROW_QQ,
    DK_ROW_QT,
    DK_ROW_TQ,
    DK_ROW_TT,
    DK_ROW_PATH_QQ,
    DK_ROW_PATH_QT,
    DK_ROW_PATH_TT,
    DK_HOMOGENEOUS_ROWS,
    DK_ROW_Q1 = DK_HOMOGENEOUS_ROWS,
    DK_ROW_T1,
    DK_ROW_PATH_Q,
    DK_ROW_PATH_T,
    DK_ROW_PATH_1,
    DK_AFFINE_ROWS
} dk_linear_row;

/* The polynomials hold to round-off for |v| up to this: -7.7% < delta < 9.1%, or about 1.5% if the
 * operation's argument says that it is narrow. */
#define DK_LINEAR_RANGE(narrow) ((narrow) ? 1.0 / 64 : 1.0 / 12)

#endif
