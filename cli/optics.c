#include "optics_options.h"
#include "optics_summary.h"
#include "progress.h"
#include "values.h"

#include <math.h>
#include <string.h>

#define OPTIONS(X)                                                                  \
    X(OUTPUT, "output", "FILE", "or -o: the twiss table, .tfs or .csv")             \
    X(SURVEY, "survey", "FILE", "a table of the positions and directions in space") \
    X(MAPS, "maps", NULL,                                                           \
      "in place of the twiss table: R and T, for each element and accumulated")     \
    X(DELTA, "delta", "NUMBER", "the relative momentum offset (0)")                 \
    X(DEVICE, "device", "NAME", "as for track, but optics always runs on the CPU")  \
    X(THREADS, "threads", "N", "likewise: it takes one")                            \
    X(JSON, "json", NULL, "print the summary as JSON")

enum { OPTIONS(OPTION_CODE) OPTION_COUNT };
static const option_row rows[] = {OPTIONS(OPTION_ROW)};

static const char usage[] =
    "Usage: driftkick optics LATTICE... [OPTIONS]\n\n"
    "The closed orbit, Twiss functions, tunes, chromaticity and equilibrium of a ring, or the\n"
    "optics along a line. A ring is 4D unless --rf on or --radiation mean is given.\n";

typedef struct {
    lattice_options files;
    optics_options start;
    fit_options fit;
    dk_tracker_def physics;
    const char *outputs[SURVEY + 1];
    double delta;
    bool json, maps;
    dk_lattice *lattice;
    dk_optics *optics;
} optics_job;

static int set_option(void *into, int row, char *text)
{
    optics_job *job = into;
    if (row == DELTA)
        return parse_number("delta", text, &job->delta);
    if (row == DEVICE || row == THREADS)
        return row == THREADS ? parse_int("threads", text, 1, &(int){0}) : 0;
    if (row == JSON || row == MAPS)
        *(row == JSON ? &job->json : &job->maps) = true;
    else
        job->outputs[row] = text;
    return 0;
}

static bool uses_standard_output(const optics_job *job)
{
    for (size_t i = 0; i < COUNT_OF(job->outputs); i++)
        if (job->outputs[i] && strcmp(job->outputs[i], "-") == 0)
            return true;
    return false;
}

static int report(const optics_job *job)
{
    optics_report r = {.path = job->files.files[0],
                       .lattice = job->lattice,
                       .fit = &job->fit,
                       .optics = dk_optics_get_summary(job->optics)};
    TRY(check(dk_optics_get_twiss(job->optics, 0, &r.start)));
    TRY(check(dk_optics_get_twiss(job->optics, dk_lattice_count(job->lattice), &r.end)));
    dk_equilibrium equilibrium;
    if (r.optics.periodic && (r.optics.radiation || dk_lattice_has_electrons(job->lattice))) {
        const dk_status status = dk_optics_get_equilibrium(job->optics, &equilibrium);
        TRY(check(status == DK_BAD_INPUT ? DK_OK : status)); /* it has no bends */
        r.equilibrium = status == DK_OK ? &equilibrium : NULL;
    }
    if (job->json)
        print_optics_json(&r);
    else
        print_optics(&r);
    return 0;
}

static int note_coarse_steps(const optics_job *job)
{
    dk_step_error error;
    TRY(check(dk_optics_get_step_error(job->optics, &error)));
    if (fmax(fabs(error.tune[0]), fabs(error.tune[1])) > 1e-5)
        say("note: %s: the file's integrators leave the tunes %.2g and %.2g from their converged "
            "values, most of all in element %zu (%s); --tolerance 1e-8 replaces them",
            job->files.files[0], error.tune[0], error.tune[1], error.element,
            dk_lattice_element(job->lattice, error.element)->name);
    return 0;
}

static int write_table(const optics_job *job, const dk_optics_def *def)
{
    discard_on_signal(job->outputs[OUTPUT]);
    if (!job->maps)
        return check(dk_optics_write(job->optics, job->outputs[OUTPUT]));
    dk_transport_def about = {.physics = def->physics};
    dk_twiss start;
    if (job->optics)
        TRY(check(dk_optics_get_twiss(job->optics, 0, &start)));
    else
        about.physics.rf = job->physics.rf;
    memcpy(about.orbit, job->optics ? start.orbit : def->initial.orbit, sizeof about.orbit);
    return check(dk_transport_write(job->lattice, &about, job->outputs[OUTPUT]));
}

/* A survey needs no optics, and nor do the maps of a line. */
static bool needs_optics(const optics_job *job, const dk_optics_def *def)
{
    if (job->json || !job->maps)
        return job->json || job->outputs[OUTPUT] || !job->outputs[SURVEY];
    return def->initial.beta[0] != 0 || job->start.periodic || dk_lattice_is_ring(job->lattice);
}

static int run_job(optics_job *job)
{
    if (job->maps && !job->outputs[OUTPUT])
        job->outputs[OUTPUT] = "-";
    for (size_t i = 0; i < COUNT_OF(job->outputs); i++)
        TRY(check_distinct(&job->files, job->outputs[i], job->outputs, i));
    if (job->json && uses_standard_output(job))
        return BAD_INPUT("--json and a table cannot share standard output; give -o FILE");
    TRY(load_lattice(&job->files, &job->lattice));
    dk_optics_def def = choose_optics(&job->start, &job->physics, job->lattice);
    def.initial.orbit[DK_DELTA] += job->delta;
    TRY(fit_lattice(&job->files, &job->fit, &def, job->lattice));
    if (needs_optics(job, &def))
        TRY(create_optics(&job->files, &job->start, job->lattice, &def, &job->optics));
    if (job->optics && !job->files.quiet)
        TRY(note_coarse_steps(job));
    if (job->outputs[OUTPUT])
        TRY(write_table(job, &def));
    if (job->outputs[SURVEY]) {
        discard_on_signal(job->outputs[SURVEY]);
        TRY(check(dk_survey_write(job->lattice, job->outputs[SURVEY])));
    }
    const bool shown = job->json || (!job->files.quiet && !uses_standard_output(job));
    return job->optics && shown ? report(job) : 0;
}

int run_optics(int argc, char **argv)
{
    optics_job job = {0};
    const option_group groups[] = {{rows, OPTION_COUNT, set_option, &job},
                                   initial_options(&job.start),
                                   fit_group(&job.fit),
                                   physics_options(&job.physics)};
    TRY(parse_options(argc, argv, usage, groups, COUNT_OF(groups), &job.files));
    const int code = job.files.help ? 0 : run_job(&job);
    dk_optics_destroy(&job.optics);
    dk_lattice_destroy(&job.lattice);
    return code;
}
