/* The way through a program that one turn of a run takes, with the monitors along it. */
#ifndef DK_TRACK_ROUTE_H
#define DK_TRACK_ROUTE_H

#include "track/launch.h"
#include "track/program.h"

/* All zeros is an empty route. */
typedef struct {
    dk_buffer legs;     /* dk_leg */
    dk_buffer monitors; /* int32_t elements, in the order that they are met */
    dk_buffer places;   /* dk_place of each, on turn 0 */
    bool passes_end;    /* of the lattice, so that the beam's turn count goes up */
    dk_block gpu_legs, gpu_monitors;

    /* What it was planned for, so that calls of one turn each need not plan it again. */
    uint64_t revision;
    size_t start, end;
    dk_buffer asked; /* the run's monitors */
} dk_route;

/* From run->start to `end`, which may be DK_FULL_TURN. */
dk_status dk_route_plan(dk_route *route, const dk_program *program, const dk_run *run, size_t end);
void dk_route_free(dk_route *route);

/* Fill in the launch's legs and monitors, where `side` can read them. */
dk_status dk_route_send(dk_route *route, dk_side side, dk_launch *launch);

#endif
