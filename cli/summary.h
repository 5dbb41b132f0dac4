/* What a run of `track` did, for people and as JSON. */
#ifndef DK_CLI_SUMMARY_H
#define DK_CLI_SUMMARY_H

#include "command.h"

typedef struct {
    const char *path, *device;
    const dk_lattice *lattice;
    dk_tracker_info info;
    int threads;
    int32_t turns;
    size_t particles;
    dk_moments moments; /* of the survivors */
    double seconds;     /* of tracking */
} track_summary;

/* On standard error. */
void print_summary(const track_summary *summary);
void print_summary_json(const track_summary *summary);

#endif
