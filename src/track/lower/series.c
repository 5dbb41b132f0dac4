#include "track/lower/series.h"

#include "device/clones.h"
#include "device/maths.h"

enum { TERMS = DK_SERIES_TERMS, COLUMNS = 3 };

/* The rows that hold the position's and the slope's factors of q, t and 1, and of their products.
 */
static const dk_linear_row position[COLUMNS] = {DK_ROW_QQ, DK_ROW_QT, DK_ROW_Q1};
static const dk_linear_row slope[COLUMNS] = {DK_ROW_TQ, DK_ROW_TT, DK_ROW_T1};
static const dk_linear_row path[COLUMNS][COLUMNS] = {
    {DK_ROW_PATH_QQ, DK_ROW_PATH_QT, DK_ROW_PATH_Q},
    {DK_ROW_PATH_QT, DK_ROW_PATH_TT, DK_ROW_PATH_T},
    {DK_ROW_PATH_Q, DK_ROW_PATH_T, DK_ROW_PATH_1}};

static int columns_of(const dk_series_plane *plane)
{
    return plane->affine ? COLUMNS : COLUMNS - 1;
}

/* sum += factor a */
static void add_scaled(dk_series *restrict sum, double factor, const dk_series *restrict a)
{
    for (int n = 0; n < TERMS; n++)
        sum->c[n] += factor * a->c[n];
}

/* sum += factor a b, four terms at a time. */
static void add_product(dk_series *restrict sum, double factor, const dk_series *a,
                        const dk_series *b)
{
    dk_four sums[TERMS / 4];
    DK_UNROLL
    for (int n = 0; n < TERMS; n += 4)
        sums[n / 4] = *(const dk_four *)&sum->c[n];
    DK_UNROLL
    for (int i = 0; i < TERMS; i++) {
        const double term = factor * a->c[i];
        if (term == 0)
            continue;
        DK_UNROLL
        for (int n = i - i % 4; n < TERMS; n += 4) {
            const double *c = b->c;
            const int k = n - i; /* from -3 */
            sums[n / 4] += term * (k >= 0 ? *(const dk_four *)&c[k]
                                          : (dk_four){0, k < -1 ? 0 : c[k + 1],
                                                      k < -2 ? 0 : c[k + 2], c[k + 3]});
        }
    }
    DK_UNROLL
    for (int n = 0; n < TERMS; n += 4)
        *(dk_four *)&sum->c[n] = sums[n / 4];
}

dk_series_map dk_series_identity(bool narrow)
{
    dk_series_map map = {.narrow = narrow};
    for (int i = 0; i < 2; i++)
        map.plane[i].row[DK_ROW_QQ].c[0] = map.plane[i].row[DK_ROW_TT].c[0] = 1;
    return map;
}

/* q += length t;  path += length t^2 / 2 */
DK_WITH_AVX static void drift_plane(dk_series_plane *plane, double length)
{
    dk_series *row = plane->row;
    for (int i = 0; i < columns_of(plane); i++) {
        add_scaled(&row[position[i]], length, &row[slope[i]]);
        for (int k = i; k < columns_of(plane); k++)
            add_product(&row[path[i][k]], i == k ? length / 2 : length, &row[slope[i]],
                        &row[slope[k]]);
    }
}

void dk_series_drift(dk_series_map *map, double length)
{
    for (int i = 0; i < 2 && length != 0; i++)
        drift_plane(&map->plane[i], length);
}

/* t += factor focus q */
static void focus_plane(dk_series_plane *plane, double factor, const dk_series *focus)
{
    for (int i = 0; i < columns_of(plane); i++)
        add_product(&plane->row[slope[i]], factor, focus, &plane->row[position[i]]);
}

/* The steps of maps/body.h for t' = u (h delta + force - focus q), where u delta = -v. */
DK_WITH_AVX static void step_plane(dk_series_plane *plane, const dk_step *step, int steps, double h,
                                   double force, double focus)
{
    const dk_series u = {{1, 1}}, push = {{force, force - h}};
    plane->affine = plane->affine || h != 0 || force != 0;
    for (int stage = 0; stage < 3 * steps; stage++) {
        const double kick = step->kick[stage % 3 == 1];
        focus_plane(plane, -kick * focus, &u);
        add_scaled(&plane->row[DK_ROW_T1], kick, &push);
        for (int i = 0; i < COLUMNS && h != 0; i++)
            add_scaled(&plane->row[path[i][2]], kick * h, &plane->row[position[i]]);
        drift_plane(plane, step->drift[stage % 3 != 2]);
    }
}

/* Stumpff's function c_k of z (1 + v): the sum of (-z)^n (1 + v)^n / (2 n + k)!, by Horner's rule.
 */
static dk_series stumpff_series(double z, int k)
{
    int last = 0;
    for (double term = 1; last < TERMS || term > 1e-19; last++)
        term *= 2 * fabs(z) / ((2 * last + 1) * (2 * last + 2));
    dk_series f = {{1}};
    for (int n = last; n > 0; n--) {
        const double ratio = -z / ((2 * n + k) * (2 * n + k - 1));
        for (int i = TERMS - 1; i > 0; i--)
            f.c[i] = ratio * (f.c[i] + f.c[i - 1]);
        f.c[0] = ratio * f.c[0] + 1;
    }
    dk_series scaled = {0};
    add_scaled(&scaled, dk_inverse_factorial(k), &f);
    return scaled;
}

/* The solution of maps/exact_linear.h, in which a = t' at the start. */
DK_WITH_AVX static void solve_plane(dk_series_plane *plane, double l, double h, double force,
                                    double focus)
{
    const dk_series u = {{1, 1}}, push = {{force, force - h}};
    dk_series c[4], by_tt = {{l / 4}}, by_ta = {0}, by_aa = {0};
    for (int k = 0; k < 4; k++)
        c[k] = stumpff_series(focus * l * l, k);
    add_product(&by_tt, l / 4, &c[0], &c[1]);
    add_product(&by_ta, l * l / 2, &c[1], &c[1]);
    add_product(&by_aa, l * l * l / 4, &c[0], &c[3]);
    add_scaled(&by_aa, l * l * l / 4, &c[2]);

    plane->affine = plane->affine || h != 0 || force != 0;
    dk_series *row = plane->row, t[COLUMNS], a[COLUMNS] = {[2] = push};
    for (int i = 0; i < columns_of(plane); i++) {
        t[i] = row[slope[i]];
        add_product(&a[i], -focus, &u, &row[position[i]]);
    }
    for (int i = 0; i < columns_of(plane); i++) {
        dk_series times_t = {0}, times_a = {0};
        add_product(&times_t, 1, &t[i], &by_tt);
        add_product(&times_t, 1, &a[i], &by_ta);
        add_product(&times_a, 1, &a[i], &by_aa);
        for (int k = 0; k < columns_of(plane); k++) {
            add_product(&row[path[i][k]], 1, &t[k], &times_t);
            add_product(&row[path[i][k]], 1, &a[k], &times_a);
        }
        if (h != 0) {
            add_scaled(&row[path[i][2]], h * l, &row[position[i]]);
            add_product(&row[path[i][2]], h * l * l, &t[i], &c[2]);
            add_product(&row[path[i][2]], h * l * l * l, &a[i], &c[3]);
        }
        add_product(&row[position[i]], l, &t[i], &c[1]);
        add_product(&row[position[i]], l * l, &a[i], &c[2]);
        row[slope[i]] = (dk_series){0};
        add_product(&row[slope[i]], 1, &t[i], &c[0]);
        add_product(&row[slope[i]], l, &a[i], &c[1]);
    }
}

/* tan(angle + rate v), from f' = rate (1 + f^2). */
static dk_series tangent_series(double angle, double rate)
{
    dk_series f = {{dk_tan(angle)}};
    for (int n = 0; n + 1 < TERMS; n++) {
        double square = n == 0;
        for (int i = 0; i <= n; i++)
            square += f.c[i] * f.c[n - i];
        f.c[n + 1] = rate * square / (n + 1);
    }
    return f;
}

/* (focus[0] + focus[1] u) u */
static dk_series edge_series(const double focus[2])
{
    return (dk_series){{focus[0] + focus[1], focus[0] + 2 * focus[1], focus[1]}};
}

static void apply_edge(dk_series_map *map, const dk_edge_op *edge, bool fringed)
{
    const dk_series horizontal = edge_series(edge->x_focus), plain = edge_series(edge->y_focus);
    const dk_series tangent =
        fringed ? tangent_series(edge->angle + edge->angle_u, edge->angle_u) : (dk_series){{1}};
    dk_series vertical = {0};
    add_product(&vertical, 1, &plain, &tangent);
    focus_plane(&map->plane[0], 1, &horizontal);
    focus_plane(&map->plane[1], -1, &vertical);
}

/* A kick's terms in h, and its field. */
static const dk_complex *parts_of_kick(const dk_op *op, dk_curved_kick_op *terms)
{
    const bool curved = op->code == DK_OP_CURVED_KICK;
    *terms = curved ? *DK_CONSTANTS(dk_curved_kick_op, op) : (dk_curved_kick_op){0};
    return (const dk_complex *)(DK_CONSTANTS(dk_curved_kick_op, op) + curved);
}

/* t += u (angle delta + force - focus q);  path += angle q */
static void kick_plane(dk_series_plane *plane, double angle, double force, double focus)
{
    const dk_series u = {{1, 1}}, push = {{force, force - angle}};
    plane->affine = plane->affine || angle != 0 || force != 0;
    focus_plane(plane, -focus, &u);
    add_scaled(&plane->row[DK_ROW_T1], 1, &push);
    for (int i = 0; i < COLUMNS && angle != 0; i++)
        add_scaled(&plane->row[path[i][2]], angle, &plane->row[position[i]]);
}

static void apply_kick(dk_series_map *map, const dk_op *op)
{
    dk_curved_kick_op terms;
    const dk_complex *c = parts_of_kick(op, &terms);
    const double gradient = op->argument > 0 ? c[1].re : 0;
    kick_plane(&map->plane[0], terms.angle[0], -c[0].re, terms.focus[0] + gradient);
    kick_plane(&map->plane[1], terms.angle[1], c[0].im, terms.focus[1] - gradient);
}

static bool is_kick(const dk_op *op)
{
    return op->code == DK_OP_KICK || op->code == DK_OP_CURVED_KICK;
}

bool dk_op_is_body(const dk_op *op)
{
    return op->code == DK_OP_EXACT_LINEAR ||
           (op->code >= DK_OP_BODY && op->code <= DK_OP_LAST_BODY);
}

bool dk_op_is_linear(const dk_op *op)
{
    if (is_kick(op)) {
        dk_curved_kick_op terms;
        const dk_complex *c = parts_of_kick(op, &terms);
        return terms.cubic == 0 && (op->argument == 0 || (op->argument == 1 && c[1].im == 0));
    }
    if (op->code == DK_OP_EDGE || op->code == DK_OP_FRINGED_EDGE)
        return DK_CONSTANTS(dk_edge_op, op)->angle_px == 0;
    if (op->code == DK_OP_EXACT_LINEAR) /* a stronger one would not converge */
        return DK_CONSTANTS(dk_exact_linear_op, op)->merges && op->argument <= 2;
    return dk_op_is_body(op) && DK_CONSTANTS(dk_body_op, op)->linear;
}

void dk_series_apply(dk_series_map *map, const dk_op *op)
{
    if (is_kick(op)) {
        apply_kick(map, op);
        return;
    }
    if (!dk_op_is_body(op)) {
        apply_edge(map, DK_CONSTANTS(dk_edge_op, op), op->code == DK_OP_FRINGED_EDGE);
        return;
    }
    if (op->code == DK_OP_EXACT_LINEAR) {
        const dk_exact_linear_op *magnet = DK_CONSTANTS(dk_exact_linear_op, op);
        for (int i = 0; i < 2; i++)
            solve_plane(&map->plane[i], magnet->length, i == 0 ? magnet->h : 0, magnet->force[i],
                        magnet->focus[i]);
        return;
    }
    const dk_body_op *body = DK_CONSTANTS(dk_body_op, op);
    step_plane(&map->plane[0], &body->step, op->argument, body->h, -body->normal0,
               body->h_squared + body->gradient);
    step_plane(&map->plane[1], &body->step, op->argument, 0, body->skew0, -body->gradient);
}

/* The fewest terms for which, at the end of the range and for coordinates of 1e-2, what is left out
 * is below 2e-18: about one rounding of those coordinates. */
static int terms_needed(const dk_series_map *map)
{
    static const double tolerance[DK_AFFINE_ROWS] = {
        [DK_ROW_QQ] = 2e-16,      [DK_ROW_QT] = 2e-16,      [DK_ROW_TQ] = 2e-16,
        [DK_ROW_TT] = 2e-16,      [DK_ROW_PATH_QQ] = 2e-14, [DK_ROW_PATH_QT] = 2e-14,
        [DK_ROW_PATH_TT] = 2e-14, [DK_ROW_Q1] = 2e-18,      [DK_ROW_T1] = 2e-18,
        [DK_ROW_PATH_Q] = 2e-16,  [DK_ROW_PATH_T] = 2e-16,  [DK_ROW_PATH_1] = 2e-18};
    double powers[TERMS] = {1};
    for (int n = 1; n < TERMS; n++)
        powers[n] = powers[n - 1] * DK_LINEAR_RANGE(map->narrow);
    for (int n = TERMS - 1; n > 0; n--)
        for (int i = 0; i < 2; i++)
            for (int row = 0; row < DK_AFFINE_ROWS; row++)
                if (!(fabs(map->plane[i].row[row].c[n]) * powers[n] <= tolerance[row]))
                    return n + 1;
    return 1;
}

typedef struct {
    int terms, affine;
    dk_opcode code;
} variant;

static const variant *choose_variant(const dk_series_map *map)
{
#define VARIANT(terms, affine) {terms, affine, DK_OP_LINEAR_##terms##_##affine},
    static const variant variants[] = {DK_LINEAR_VARIANTS(VARIANT)};
#undef VARIANT
    const int terms = terms_needed(map), affine = map->plane[1].affine ? 2 : map->plane[0].affine;
    for (size_t i = 0; i < DK_COUNT_OF(variants); i++)
        if (variants[i].affine == affine && variants[i].terms >= terms)
            return &variants[i];
    return NULL;
}

bool dk_series_converges(const dk_series_map *map)
{
    return choose_variant(map) != NULL;
}

void dk_series_emit(dk_emitter *out, const dk_series_map *map)
{
    const variant *v = choose_variant(map);
    double constants[2 * DK_AFFINE_ROWS * TERMS] = {0};
    size_t count = 0;
    for (int i = 0; i < 2; i++)
        for (int row = 0; row < (i < v->affine ? DK_AFFINE_ROWS : DK_HOMOGENEOUS_ROWS); row++)
            for (int n = 0; n < v->terms; n++)
                constants[count++] = map->plane[i].row[row].c[n] -
                                     (n == 0 && (row == DK_ROW_QQ || row == DK_ROW_TT));
    dk_emit_with_pairs(out, v->code, map->narrow, constants, (count + count % 2) * sizeof(double),
                       NULL, 0);
}
