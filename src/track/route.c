#include "track/route.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    dk_route *route;
    const dk_program *program;
    bool *watched; /* for each element and the end; NULL if nothing is */
} planner;

static dk_place place_at(const dk_lattice *lattice, size_t element, double s)
{
    const dk_element *found = dk_lattice_element(lattice, element);
    return (dk_place){.element = element, .name = found ? found->name : "end", .s = s};
}

static double length_between(const dk_lattice *lattice, size_t from, size_t to, double s)
{
    for (size_t i = from; i < to && i < dk_lattice_count(lattice); i++)
        s += dk_lattice_element(lattice, i)->length;
    return s;
}

dk_place dk_place_of(const dk_lattice *lattice, size_t element, int32_t turn)
{
    dk_place place = place_at(lattice, element, length_between(lattice, 0, element, 0));
    place.turn = turn;
    return place;
}

static int32_t monitor_count(const dk_route *route)
{
    return (int32_t)(route->monitors.size / sizeof(int32_t));
}

static dk_status add_monitor(const planner *p, int32_t element)
{
    dk_route *route = p->route;
    const dk_lattice *lattice = p->program->lattice;
    const int32_t count = monitor_count(route);
    dk_place from = {0};
    if (count > 0 && ((const int32_t *)route->monitors.data)[count - 1] < element)
        from = ((const dk_place *)route->places.data)[count - 1];
    const size_t index = (size_t)element;
    const dk_place place =
        place_at(lattice, index, length_between(lattice, from.element, index, from.s));
    DK_TRY(dk_buffer_append(&route->places, &place, sizeof place));
    return dk_buffer_append(&route->monitors, &element, sizeof element);
}

/* A leg of no elements is there for the monitor at its place. */
static dk_status add_leg(const planner *p, dk_leg leg)
{
    leg.monitor = monitor_count(p->route);
    for (int32_t i = leg.first; p->watched && (i == leg.first || i < leg.first + leg.count); i++)
        if (p->watched[i])
            DK_TRY(add_monitor(p, i));
    leg.monitor_end = monitor_count(p->route);
    if (leg.count == 0 && leg.monitor == leg.monitor_end)
        return DK_OK;
    return dk_buffer_append(&p->route->legs, &leg, sizeof leg);
}

/* Where an element's own operations start. */
static uint32_t find_ops(const dk_segment *segment, int32_t element)
{
    const dk_op *ops = (const dk_op *)segment->code.data;
    uint32_t at = segment->merged_size;
    for (int32_t ended = segment->first; ended < element; at += ops[at].size)
        ended += ops[at].code == DK_OP_END;
    return segment->offset + at;
}

/* Elements from `from` up to `to`; with `closed`, a monitor at `to` as well. */
static dk_status add_span(const planner *p, size_t from, size_t to, int32_t lap, bool closed)
{
    for (size_t i = 0; i < p->program->segment_count; i++) {
        const dk_segment *segment = &p->program->segments[i];
        const int32_t limit = segment->first + segment->count;
        const int32_t first = segment->first > (int32_t)from ? segment->first : (int32_t)from;
        const int32_t count = (limit < (int32_t)to ? limit : (int32_t)to) - first;
        if (count > 0)
            DK_TRY(add_leg(
                p, (dk_leg){.merged = segment->offset,
                            .merged_size = count == segment->count ? segment->merged_size : 0,
                            .stepwise = find_ops(segment, first),
                            .first = first,
                            .count = count,
                            .lap = lap}));
    }
    return closed ? add_leg(p, (dk_leg){.first = (int32_t)to, .lap = lap}) : DK_OK;
}

static dk_status add_spans(const planner *p, size_t start, size_t end)
{
    const size_t count = dk_lattice_count(p->program->lattice);
    const bool full = end == DK_FULL_TURN, wraps = full || end <= start;
    p->route->passes_end = wraps || end == count;
    DK_TRY(add_span(p, start, wraps ? count : end, 0, true));
    return wraps ? add_span(p, 0, full ? start : end, 1, !full && end != start) : DK_OK;
}

static dk_status plan(dk_route *route, const dk_program *program, const dk_run *run, size_t end)
{
    planner p = {route, program, NULL};
    route->legs.size = route->monitors.size = route->places.size = 0;
    if (run->monitor_count > 0) {
        p.watched = calloc(dk_lattice_count(program->lattice) + 1, sizeof *p.watched);
        if (!p.watched)
            return DK_OUT_OF_MEMORY();
        for (size_t i = 0; i < run->monitor_count; i++)
            p.watched[run->monitors[i]] = true;
    }
    const dk_status status = add_spans(&p, run->start, end);
    free(p.watched);
    return status;
}

dk_status dk_route_plan(dk_route *route, const dk_program *program, const dk_run *run, size_t end)
{
    const size_t size = run->monitor_count * sizeof *run->monitors;
    if (route->revision == program->revision && route->start == run->start && route->end == end &&
        route->asked.size == size &&
        (size == 0 || memcmp(route->asked.data, run->monitors, size) == 0))
        return DK_OK;
    route->revision = route->asked.size = 0;
    DK_TRY(plan(route, program, run, end));
    DK_TRY(dk_buffer_append(&route->asked, run->monitors, size));
    route->revision = program->revision;
    route->start = run->start;
    route->end = end;
    return DK_OK;
}

void dk_route_free(dk_route *route)
{
    dk_buffer_free(&route->asked);
    dk_buffer_free(&route->legs);
    dk_buffer_free(&route->monitors);
    dk_buffer_free(&route->places);
    dk_block_free(&route->gpu_legs);
    dk_block_free(&route->gpu_monitors);
}

dk_status dk_route_send(dk_route *route, dk_side side, dk_launch *launch)
{
    const void *legs = NULL, *monitors = NULL;
    DK_TRY(dk_block_mirror(&route->gpu_legs, side, route->legs.data, route->legs.size, &legs));
    DK_TRY(dk_block_mirror(&route->gpu_monitors, side, route->monitors.data, route->monitors.size,
                           &monitors));
    launch->legs = legs;
    launch->leg_count = (int32_t)(route->legs.size / sizeof(dk_leg));
    launch->monitors = monitors;
    launch->monitor_count = monitor_count(route);
    return DK_OK;
}
