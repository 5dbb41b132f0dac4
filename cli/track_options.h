#ifndef DK_CLI_TRACK_OPTIONS_H
#define DK_CLI_TRACK_OPTIONS_H

#include "command.h"

enum { MAX_MONITOR_OPTIONS = 256 };

/* Texts point into argv. Those that need the lattice are parsed once it has been read. */
typedef struct {
    const char *lattice, *particles;
    const char *outputs[3]; /* by dk_content; NULL if not wanted */
    const char *start, *end;
    char *particle, *monitors[MAX_MONITOR_OPTIONS];
    int monitor_options;
    double energy;  /* 0 for the file's */
    int first_turn; /* -1 for the particle file's */
    bool shaped;    /* whether --sigma or --mean was given */
    dk_read_def read;
    dk_bunch_def bunch;
    dk_context_def context;
    dk_tracker_def tracker;
    dk_run run;
    bool json, quiet, help;
} track_options;

int parse_track_options(int argc, char **argv, track_options *options);
void print_track_help(void);

#endif
