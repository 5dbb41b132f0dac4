#include "track/program.h"

#include "base/constants.h"
#include "base/error.h"
#include "lattice/lattice.h"
#include "track/lower/merge.h"
#include "track/lower/settings.h"
#include "track/transport/lower.h"

#include <stdlib.h>
#include <string.h>

/* Longer segments merge more; shorter ones cost less to redo, and to take again for a loss. */
enum { SEGMENT_WEIGHT = 256, FEW_SEGMENTS = 16 /* not worth waking threads for */ };

static void free_segments(dk_program *program)
{
    for (size_t i = 0; i < program->segment_count; i++)
        dk_buffer_free(&program->segments[i].code);
    free(program->segments);
    program->segments = NULL;
    program->segment_count = 0;
}

void dk_program_free(dk_program *program)
{
    free_segments(program);
    dk_lowering_free(&program->lowering);
    dk_buffer_free(&program->code);
    dk_block_free(&program->gpu_code);
}

static bool is_map2(const dk_program *program)
{
    return program->lowering.options.method == DK_MAP2;
}

/* Roughly its cost beside that of a segment's end, which slow particles make dear. */
static int weight_of(const dk_program *program, size_t index)
{
    const dk_element *e = dk_lattice_element(program->lattice, index);
    const bool empty = e->kind == DK_MARKER || e->kind == DK_DRIFT;
    return is_map2(program) ? 8 : empty ? 1 : e->length == 0 ? 2 : 8;
}

/* A monitor starts a segment, so recording there needs no stepping. Stepping through maps costs
 * less than more segments would. */
static dk_status cut_segments(dk_program *program)
{
    const size_t count = dk_lattice_count(program->lattice);
    if (count == 0)
        return DK_FAIL(DK_BAD_INPUT, "the lattice has no elements");
    free_segments(program);
    dk_buffer segments = {0};
    dk_status status = DK_OK;
    for (size_t first = 0, end = 1; first < count && status == DK_OK; first = end++) {
        for (int weight = weight_of(program, first); end < count; end++) {
            weight += weight_of(program, end);
            if (weight > SEGMENT_WEIGHT ||
                (!is_map2(program) &&
                 dk_lattice_element(program->lattice, end)->kind == DK_MONITOR))
                break;
        }
        const dk_segment segment = {.first = (int32_t)first, .count = (int32_t)(end - first)};
        status = dk_buffer_append(&segments, &segment, sizeof segment);
    }
    program->segments = (dk_segment *)segments.data;
    program->segment_count = segments.size / sizeof(dk_segment);
    program->revision = 0;
    return status;
}

static void add_info(dk_tracker_info *sum, dk_tracker_info part)
{
    sum->rf = sum->rf || part.rf;
    sum->apertures = sum->apertures || part.apertures;
    sum->radiation = part.radiation > sum->radiation ? part.radiation : sum->radiation;
}

/* Find whether the segment is stale, and if so what is in force in it. */
static void survey_segment(const dk_program *program, dk_segment *segment, const uint64_t *stamps)
{
    const dk_lowering *lowering = &program->lowering;
    const dk_setting *settings = (const dk_setting *)lowering->settings.data;
    const size_t first = (size_t)segment->first, end = first + (size_t)segment->count;
    segment->stale = false;
    for (size_t i = first; i < end; i++)
        segment->stale |= stamps[i] > program->revision || settings[i].stamp > program->revision;
    if (!segment->stale)
        return;
    segment->info = (dk_tracker_info){0};
    for (size_t i = first; i < end; i++) {
        const dk_element *element = dk_lattice_element(program->lattice, i);
        add_info(&segment->info,
                 (dk_tracker_info){.rf = dk_rf_is_on(lowering, element),
                                   .apertures = dk_aperture_is_on(lowering, element),
                                   .radiation = dk_radiation_of(lowering, element)});
    }
}

/* False without memory. */
static bool lower_segment(const dk_program *program, dk_segment *segment, dk_expansions *known,
                          dk_known_runs *runs)
{
    dk_emitter stepwise = {0}, merged = {.merge = !program->lowering.options.unmerged};
    const bool map2 = is_map2(program);
    for (int32_t i = segment->first; i < segment->first + segment->count; i++) {
        const dk_element *element = dk_lattice_element(program->lattice, (size_t)i);
        if (map2)
            dk_lower_map2(&stepwise, &program->lowering, known, element, i);
        else
            dk_lower_element(&stepwise, &program->lowering, element, i);
    }
    const dk_buffer *own = &stepwise.code;
    const dk_op *ops = (const dk_op *)own->data, *end = (const dk_op *)(own->data + own->size);
    if (!stepwise.failed && map2)
        dk_merge_map2(&merged, ops, end);
    else if (!stepwise.failed)
        dk_merge_ops(&merged, runs, ops, end);
    segment->merged_size = (uint32_t)(merged.code.size / sizeof(dk_op));
    const bool whole = !stepwise.failed && !merged.failed &&
                       dk_buffer_append(&merged.code, own->data, own->size) == DK_OK;
    dk_buffer_free(&stepwise.code);
    dk_buffer_free(&segment->code);
    segment->code = merged.code;
    if (whole)
        segment->cost = (map2 ? dk_cost_of_map2 : dk_cost_of)((const dk_op *)segment->code.data);
    return whole;
}

static dk_status lower_stale_segments(dk_program *program, int threads)
{
    /* Their machines take less spread in momentum, and a narrower range merges more. */
    const bool hadrons = program->lowering.lattice.reference.mass > DK_PROTON_MASS / 2;
    dk_expansions known = {0};
    bool whole = true;
#pragma omp parallel reduction(&& : whole) num_threads(threads)
    {
        dk_known_runs runs = {.narrow = hadrons};
#pragma omp for schedule(dynamic, 4)
        for (size_t i = 0; i < program->segment_count; i++)
            if (program->segments[i].stale)
                whole = lower_segment(program, &program->segments[i], &known, &runs) && whole;
        dk_known_runs_free(&runs);
    }
    dk_expansions_free(&known);
    return whole ? DK_OK : DK_OUT_OF_MEMORY();
}

static void mark_unsent(dk_program *program, size_t from, size_t end)
{
    program->unsent = from < program->unsent ? from : program->unsent;
    program->unsent_end = end > program->unsent_end ? end : program->unsent_end;
}

static dk_status append_speeds(dk_program *program)
{
    const size_t count = dk_lattice_count(program->lattice);
    DK_TRY(dk_buffer_append(&program->code, NULL, (count + 1) * sizeof(double)));
    double *beta_squared = (double *)(program->code.data + program->speeds);
    for (size_t i = 0; i < count; i++) {
        const dk_speeds speeds =
            dk_speeds_of(&program->lowering, dk_lattice_element(program->lattice, i), i);
        beta_squared[i] = speeds.entrance * speeds.entrance;
        beta_squared[i + 1] = speeds.exit * speeds.exit;
    }
    mark_unsent(program, program->speeds, program->code.size);
    return DK_OK;
}

/* Lay the segments end to end, copying those that are new or have moved. */
static dk_status join_segments(dk_program *program)
{
    dk_buffer *code = &program->code;
    size_t size = 0;
    for (size_t i = 0; i < program->segment_count; i++)
        size += program->segments[i].code.size;
    if (size / sizeof(dk_op) >= UINT32_MAX)
        return DK_FAIL(DK_BAD_INPUT, "the lattice needs more than 64 GB of operations");
    code->size = 0;
    DK_TRY(dk_buffer_reserve(code, size + DK_READ_AHEAD));
    program->cost = (dk_cost){0};
    program->info = (dk_tracker_info){0};
    for (size_t i = 0; i < program->segment_count; i++) {
        dk_segment *segment = &program->segments[i];
        const size_t end = code->size + segment->code.size;
        if (segment->stale || segment->offset != code->size / sizeof(dk_op)) {
            memcpy(code->data + code->size, segment->code.data, segment->code.size);
            segment->offset = (uint32_t)(code->size / sizeof(dk_op));
            mark_unsent(program, code->size, end);
        }
        code->size = end;
        program->cost.arithmetic += segment->cost.arithmetic;
        program->cost.ops += segment->cost.ops;
        add_info(&program->info, segment->info);
    }
    if (is_map2(program))
        program->cost.arithmetic += dk_cost_of_map2_turn(&program->lowering.lattice.reference);
    program->info.error = program->lowering.error;
    program->info.operations = program->cost.arithmetic;
    DK_TRY(dk_buffer_append(code, NULL, DK_READ_AHEAD));
    program->speeds = code->size;
    return is_map2(program) ? append_speeds(program) : DK_OK;
}

dk_status dk_program_update(dk_program *program, int threads)
{
    const dk_revisions revisions = dk_lattice_revisions(program->lattice);
    if (revisions.latest == program->revision)
        return DK_OK;
    if (revisions.layout > program->revision)
        DK_TRY(cut_segments(program));
    DK_TRY(dk_lowering_update(&program->lowering, program->lattice, threads));
    size_t stale = 0;
    for (size_t i = 0; i < program->segment_count; i++) {
        survey_segment(program, &program->segments[i], revisions.element);
        stale += program->segments[i].stale;
        if (is_map2(program) && program->segments[i].info.radiation != DK_RADIATION_OFF)
            return DK_FAIL(DK_BAD_INPUT, "second-order maps do not radiate; switch the radiation "
                                         "off, or use the symplectic method");
    }
    DK_TRY(lower_stale_segments(program, stale > FEW_SEGMENTS ? threads : 1));
    DK_TRY(join_segments(program));
    program->revision = revisions.latest;
    return DK_OK;
}

static dk_status update_gpu_code(dk_program *program)
{
    const dk_buffer *code = &program->code;
    if (program->gpu_code.size < code->size) {
        mark_unsent(program, 0, code->size);
        DK_TRY(dk_block_fit(&program->gpu_code, DK_GPU, code->size + code->size / 8));
    }
    const size_t from = program->unsent;
    const size_t end = program->unsent_end < code->size ? program->unsent_end : code->size;
    if (from < end)
        DK_TRY(dk_memory_copy(DK_GPU, (char *)program->gpu_code.data + from, code->data + from,
                              end - from));
    program->unsent = SIZE_MAX;
    program->unsent_end = 0;
    return DK_OK;
}

dk_status dk_program_send(dk_program *program, dk_side side, dk_launch *launch)
{
    if (side == DK_GPU)
        DK_TRY(update_gpu_code(program));
    const char *code = side == DK_GPU ? program->gpu_code.data : program->code.data;
    launch->ops = (const dk_op *)code;
    launch->beta_squared = (const double *)(code + program->speeds);
    return DK_OK;
}
