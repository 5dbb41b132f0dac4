#define DK_COMPLEX_STEP
#include "track/tangents.h"

#include "device/clones.h"
#include "track/interpret.h"

#define STEP 0x1p-200 /* its square is lost beside any coordinate, and is far from underflow */

enum { GROUP = 4, MOST = 2 * GROUP };

/* A group of particles by parts, in which a compiler finds vectors. */
typedef struct {
    double re[GROUP], im[GROUP];
} parts;

#define FIELDS(X) X(x) X(px) X(y) X(py) X(delta) X(u) X(path)
#define DECLARE(field) parts field;
#define SPLIT(field) g.field.re[k] = __real__ p[k].field, g.field.im[k] = __imag__ p[k].field;
#define JOIN(field) p[k].field = __builtin_complex(g.field.re[k], g.field.im[k]);
#define GET(field) one.field = __builtin_complex(g->field.re[k], g->field.im[k]);
#define PUT(field) g->field.re[k] = __real__ one.field, g->field.im[k] = __imag__ one.field;

typedef struct {
    FIELDS(DECLARE)
} group;

DK_INLINE void pass_one(group *restrict g, int k, const dk_op *restrict op, int order, bool skew,
                        int dipole)
{
    dk_particle one = {0};
    FIELDS(GET)
    dk_body_pass(&one, DK_CONSTANTS(dk_body_op, op), op->argument, order, skew, dipole);
    FIELDS(PUT)
}

#define PASS_GROUP(order, skew, dipole)               \
    case DK_OP_BODY_##order##_##skew##_##dipole:      \
        for (int k = 0; k < GROUP; k++)               \
            pass_one(&g, k, op, order, skew, dipole); \
        break;

/* Bodies take nearly all the time, so the tangents go through them as the lanes of a vector. */
DK_WITH_AVX static void pass_body(dk_particle p[GROUP], const dk_op *op)
{
    group g;
    for (int k = 0; k < GROUP; k++) {
        FIELDS(SPLIT)
    }
    switch (op->code) {
        DK_BODY_VARIANTS(PASS_GROUP)
    default:
        break;
    }
    for (int k = 0; k < GROUP; k++) {
        FIELDS(JOIN)
    }
}

static void pass_op(dk_particle *p, int count, const dk_op *op)
{
    const dk_bits id = 0;
    dk_mask flagged = false;
    const int code = op->code == DK_OP_END ? DK_OP_CLOCK : op->code;
    const bool body = code > DK_OP_BODY && code <= DK_OP_LAST_BODY;
    for (int i = 0; i < count && op->drifts; i++)
        p[i] = dk_drift_map(p[i], op->drift);
    for (int i = 0; i < count && body; i += GROUP)
        pass_body(p + i, op);
    for (int i = 0; i < count && !body; i++)
        dk_run_op(&p[i], &flagged, op, code, op->argument, (dk_identity){.id = &id}, true);
}

const dk_op *dk_pass_tangents(const dk_op *ops, double z[DK_COORDINATES],
                              double (*tangents)[DK_COORDINATES], int count)
{
    dk_particle p[MOST] = {0};
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < DK_COORDINATES; c++)
            *dk_coordinate_of(&p[i], c) = __builtin_complex(z[c], STEP * tangents[i][c]);
        p[i] = dk_with_delta(p[i], p[i].delta);
    }
    for (bool ended = false; !ended; ops += ops->size) {
        pass_op(p, count, ops);
        ended = ops->code == DK_OP_END;
    }
    for (int c = 0; c < DK_COORDINATES; c++) {
        for (int i = 0; i < count; i++)
            tangents[i][c] = __imag__ * dk_coordinate_of(&p[i], c) * (1 / STEP);
        const double value = dk_value(*dk_coordinate_of(&p[count - 1], c));
        z[c] = fabs(value) < STEP ? 0 : value; /* what the step's square leaves of a zero */
    }
    return ops;
}
