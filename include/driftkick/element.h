/* One element of a lattice. docs/physics.md has the map of each kind. */
#ifndef DRIFTKICK_ELEMENT_H
#define DRIFTKICK_ELEMENT_H

#include <driftkick/reference.h>

enum { DK_MAX_ORDER = 255, DK_MAX_STEPS = 10000 };

typedef enum {
    DK_MARKER,
    DK_MONITOR, /* a marker at which recording costs least */
    DK_DRIFT,
    DK_MAGNET, /* a thick multipole; a bend if it has an angle */
    DK_THIN_MAGNET,
    DK_CORRECTOR,
    DK_SOLENOID,
    DK_CAVITY,
    DK_MATRIX
} dk_element_kind;

/* How the length of a marker, monitor, drift or cavity is crossed. */
typedef enum {
    DK_DRIFT_EXPANDED,
    DK_DRIFT_EXACT,
    DK_DRIFT_SKIPPED /* counts in s, but moves nothing; a cavity that is on drifts all the same */
} dk_drift_model;

typedef enum {
    DK_MAGNET_DRIFT_KICK, /* fourth-order steps on the expanded Hamiltonian */
    DK_MAGNET_CURVED,     /* with the terms in h x, second-order faces, and no skew fields */
    DK_MAGNET_LINEAR      /* the exact matrix of the curvature and the gradient alone */
} dk_magnet_model;

/* Two of AT's linear maps have a slip in their path length, and so in zeta. */
typedef enum {
    DK_PATH_TRUE,
    DK_PATH_AT_QUADRUPOLE, /* the terms in x^2 and y^2 take the gradient without its sign */
    DK_PATH_AT_BEND        /* the vertical term in y py is taken from x px */
} dk_path_model;

typedef enum { DK_RADIATION_OFF, DK_RADIATION_MEAN, DK_RADIATION_QUANTUM } dk_radiation;

/* A pole face kicks px by x h fx and py by -y h fy. With u = 1 / (1 + delta), the face angle e
 * and psi = h gap fringe_integral (1 + sin^2 e) / cos e: */
typedef enum {
    DK_EDGE_BROWN,   /* fx = tan e,   fy = tan(e - psi u) */
    DK_EDGE_SOLEIL,  /* fx = tan e,   fy = u tan(e - psi u) */
    DK_EDGE_THOMX,   /* fx = tan e,   fy = tan(e - psi +- px u), + at the entrance */
    DK_EDGE_TRACKCPP /* fx = u tan e, fy = u tan(e - psi u) */
} dk_edge_model;

typedef enum {
    DK_QUAD_FRINGE_OFF,
    DK_QUAD_FRINGE_HARD, /* Lee-Whiting's third-order map */
    DK_QUAD_FRINGE_SOFT  /* the same between two matrices of quad_fringe_integrals */
} dk_quad_fringe;

typedef struct {
    double angle; /* [rad] */
    double fringe_integral;
    double curvature; /* of the face [1/m]; DK_MAGNET_CURVED alone */
    dk_edge_model edge;
    dk_quad_fringe quad_fringe;
} dk_face;

/* A change of coordinates z, in the order of dk_coordinate:
 * z <- matrix (z + shift) at an entrance, z <- matrix z + shift at an exit. */
typedef struct {
    double shift[6];
    double matrix[6][6];
} dk_frame;

/* A particle must lie in the rectangle, edges included, and strictly inside the oval
 *   |(x - center[0]) / half_axis[0]|^exponent + |(y - center[1]) / half_axis[1]|^exponent = 1. */
typedef struct {
    double min[2], max[2]; /* x, y [m]; infinite where there is no limit */
    double center[2];      /* [m] */
    double half_axis[2];   /* [m]; both 0 where there is no oval */
    int exponent;          /* 2 is an ellipse, 1 a rhombus; at most 64 */
    bool after_exit;       /* checked once, past the exit frame, not at both ends inside them */
} dk_aperture;

/* The kick is delta E = -|q| voltage sin(2 pi frequency (t - time_lag / (beta0 c)) - phase_lag),
 * where t = -zeta / (beta0 c) is how late the particle is. */
typedef struct {
    double voltage;   /* [V] */
    double frequency; /* [Hz] */
    double time_lag;  /* [m] */
    double phase_lag; /* [rad] */
    bool on;
    bool slips; /* t gains the mismatch of the turn and the nearest harmonic at every turn */
} dk_cavity;

/* Pointers may be NULL. The lattice copies what they point to. */
typedef struct {
    const char *name;
    dk_element_kind kind;
    double length; /* along the reference orbit [m] */
    dk_drift_model drift;

    /* (By + i Bx) / (B rho) = h + sum over n <= order of (normal[n] + i skew[n]) (x + i y)^n,
     * in 1/m^(n+1); integrated over the length for a thin magnet. h = angle / length. */
    int order;
    const double *normal, *skew;
    double angle;          /* [rad]; for a thin magnet, the dispersive kick alone */
    double vertical_angle; /* [rad]; thin magnet alone */
    double kick[2];        /* px, py added by a corrector; the deflection [rad] in a magnet */
    double field_scale;    /* multiplies every field of a magnet or corrector, h included */
    double dipole_error;   /* relative error of h; DK_MAGNET_LINEAR alone */
    dk_path_model path;    /* likewise */
    dk_magnet_model model;
    int steps; /* of the integrator; a matrix with steps > 0 is spread over a drift in as many */
    dk_radiation radiation;
    bool radiation_exempt;               /* stays off when a tracker switches radiation on */
    double gap;                          /* full pole gap [m] */
    dk_face faces[2];                    /* entrance, exit */
    const double *quad_fringe_integrals; /* 10: I0 to I3 and Lambda2 inside, then outside */

    double solenoid; /* Bs / (B rho) [1/m] */
    dk_cavity cavity;
    const double *matrix; /* 6 x 6 by rows, in the order of dk_coordinate */

    const dk_frame *entrance, *exit;
    const dk_aperture *aperture;
} dk_element;

/* An element with no field: 10 steps for a magnet; on and slipping for a cavity. */
DK_API dk_element dk_element_default(dk_element_kind kind, const char *name, double length);

/* Bends by `angle` [rad] over the arc `length` [m], with faces square to the orbit or parallel. */
DK_API dk_element dk_element_sector_bend(const char *name, double length, double angle);
DK_API dk_element dk_element_rectangular_bend(const char *name, double length, double angle);

/* An aperture that stops nothing; its exponent is 2. */
DK_API dk_aperture dk_aperture_default(void);

/* The frames of an element that is rolled about its own axis (x towards y, [rad]), and whose axis
 * is displaced by dx, dy [m] in the unrolled frame. With zeros, both are the identity. */
DK_API void dk_frames_misalign(double dx, double dy, double roll, dk_frame *entrance,
                               dk_frame *exit);

#endif
