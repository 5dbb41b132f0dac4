#include "progress.h"
#include "summary.h"
#include "track_options.h"
#include "values.h"

#include <math.h>
#include <stdlib.h>

enum { WRITTEN_AT_ONCE = 1 << 18 };

typedef struct {
    track_options options;
    dk_lattice *lattice;
    dk_context *context;
    dk_tracker *tracker;
    dk_reader *reader;
    dk_beam *beam;
    dk_writer *writers[3]; /* by dk_content */
    bool *marks;
    size_t *monitors;
} track_job;

static bool is_on_route(const dk_run *run, size_t element)
{
    if (run->turns != 1 || run->end == DK_FULL_TURN)
        return true;
    return run->start < run->end ? run->start <= element && element <= run->end
                                 : run->start <= element || element <= run->end;
}

static int plan_monitors(track_job *s)
{
    track_options *o = &s->options;
    const size_t count = dk_lattice_count(s->lattice);
    s->marks = calloc(count + 1, sizeof *s->marks);
    s->monitors = calloc(count + 1, sizeof *s->monitors);
    if (!s->marks || !s->monitors) {
        say("out of memory");
        return EXIT_FAILURE;
    }
    for (int i = 0; i < o->monitor_options; i++)
        TRY(parse_elements("monitor", o->monitors[i], s->lattice, s->marks));
    if (o->monitor_options == 0)
        s->marks[o->run.turns == 1 && o->run.end != DK_FULL_TURN ? o->run.end : count] = true;
    for (size_t i = 0; i <= count; i++)
        if (s->marks[i] && is_on_route(&o->run, i))
            s->monitors[o->run.monitor_count++] = i;
    if (o->run.monitor_count == 0)
        return BAD_INPUT("--monitor names nothing between --start and --end");
    o->run.monitors = s->monitors;
    return 0;
}

static int open_particles(track_job *s)
{
    const track_options *o = &s->options;
    const dk_reader_def def = {dk_lattice_get_def(s->lattice).reference, o->context.threads};
    TRY(check(dk_reader_open(o->particles, &def, &s->reader)));
    if (*dk_reader_ignored(s->reader))
        note(&o->lattice, o->particles,
             "these columns are not used: ", dk_reader_ignored(s->reader));
    const double energy = dk_reader_origin(s->reader).energy;
    if (energy > 0 && fabs(energy - def.reference.energy) > 1e-6 * energy)
        note(&o->lattice, o->particles, "its reference energy is not the lattice's, which is used",
             "");
    return 0;
}

/* Stored particles go on from where they stopped. */
static int resume(track_job *s)
{
    const dk_origin origin = dk_reader_origin(s->reader);
    if (origin.element >= dk_lattice_count(s->lattice) ||
        fabs(dk_place_of(s->lattice, origin.element, 0).s - origin.s) > 1e-9)
        return BAD_INPUT("%s: the particles stopped at element %zu, s = %g m, of another lattice; "
                         "say with --start where they begin in this one",
                         s->options.particles, origin.element, origin.s);
    s->options.run.start = origin.element;
    return 0;
}

/* A ring's turn comes back to its start; a line's pass ends with the line. */
static int plan_run(track_job *s)
{
    track_options *o = &s->options;
    const bool ring = dk_lattice_is_ring(s->lattice);
    if (o->start)
        TRY(parse_element("start", o->start, s->lattice, &o->run.start));
    else if (s->reader)
        TRY(resume(s));
    if (o->end)
        TRY(parse_element("end", o->end, s->lattice, &o->run.end));
    else if (!ring && o->run.turns == 1)
        o->run.end = dk_lattice_count(s->lattice);
    if (!ring && o->run.turns == 1 && o->run.end <= o->run.start)
        return BAD_INPUT("the lattice is a line, so its end must come after --start");
    if (!ring && o->run.turns > 1)
        note(&o->lattice, o->lattice.files[0],
             "the bends do not close a ring; each turn is another pass", "");
    if (o->tracker.method == DK_MAP2 && o->run.turns > 1)
        note(&o->lattice, "--method map2", "it is meant for lines: its maps are not symplectic, ",
             "so amplitudes drift over many turns");
    return plan_monitors(s);
}

static int make_beam(track_job *s)
{
    track_options *o = &s->options;
    if (o->particles) {
        TRY(check(dk_beam_read(s->context, s->reader, &s->beam)));
    } else {
        TRY(shape_bunch(&o->lattice, &o->bunch, s->lattice, &o->tracker, o->run.start));
        TRY(check(dk_beam_create_bunch(s->context, &o->bunch.def, &s->beam)));
    }
    return o->first_turn >= 0 ? check(dk_beam_set_turn(s->beam, o->first_turn)) : 0;
}

static int open_writers(track_job *s)
{
    for (dk_content content = DK_CONTENT_BEAM; content <= DK_CONTENT_MOMENTS; content++) {
        const dk_writer_def def = {.content = content,
                                   .convention = s->reader ? dk_reader_convention(s->reader)
                                                           : DK_CONVENTION_DRIFTKICK,
                                   .reference = dk_lattice_get_def(s->lattice).reference,
                                   .turn_length = dk_lattice_length(s->lattice),
                                   .threads = s->options.context.threads};
        if (s->options.outputs[content])
            TRY(check(dk_writer_open(s->options.outputs[content], &def, &s->writers[content])));
    }
    return 0;
}

static dk_status write_coordinates(void *user, const dk_place *place, const dk_particles *particles)
{
    dk_writer *writer = ((track_job *)user)->writers[DK_CONTENT_COORDINATES];
    return is_interrupted() ? DK_INTERRUPTED : dk_writer_add_particles(writer, place, particles);
}

static dk_status write_moments(void *user, const dk_place *place, const dk_moments *moments)
{
    return dk_writer_add_moments(((track_job *)user)->writers[DK_CONTENT_MOMENTS], place, moments);
}

static dk_verdict show_progress(void *user, double fraction_done)
{
    (void)user;
    progress_show(fraction_done);
    return is_interrupted() ? DK_ABANDON : DK_CONTINUE;
}

static int write_beam(track_job *s)
{
    const dk_run *run = &s->options.run;
    const size_t count = dk_beam_count(s->beam);
    const size_t element = run->end == DK_FULL_TURN || run->turns == 0 ? run->start : run->end;
    const dk_place place = dk_place_of(s->lattice, element, dk_beam_turn(s->beam));
    progress_begin(s->options.lattice.quiet ? NULL : "writing");
    for (size_t done = 0; s->writers[DK_CONTENT_BEAM] && done < count; done += WRITTEN_AT_ONCE) {
        progress_show((double)done / (double)count);
        TRY(check_interrupted());
        TRY(check(dk_beam_write(s->beam, done,
                                count - done < WRITTEN_AT_ONCE ? count - done : WRITTEN_AT_ONCE,
                                s->writers[DK_CONTENT_BEAM], &place)));
    }
    progress_clear();
    return 0;
}

static int track(track_job *s)
{
    const track_options *o = &s->options;
    dk_run run = o->run;
    run.on_coordinates = s->writers[DK_CONTENT_COORDINATES] ? write_coordinates : NULL;
    run.on_moments = s->writers[DK_CONTENT_MOMENTS] ? write_moments : NULL;
    run.on_progress = show_progress;
    run.user = s;
    progress_begin(o->lattice.quiet ? NULL : "tracking");
    const double began = seconds_now();
    TRY(check(dk_track(s->tracker, s->beam, &run)));
    track_summary summary = {.path = o->lattice.files[0],
                             .device = dk_beam_device(s->beam),
                             .lattice = s->lattice,
                             .info = dk_tracker_get_info(s->tracker),
                             .threads = dk_context_threads(s->context),
                             .turns = run.turns,
                             .particles = dk_beam_count(s->beam),
                             .seconds = seconds_now() - began};
    if (o->json || !o->lattice.quiet)
        TRY(check(dk_beam_moments(s->beam, &summary.moments)));
    TRY(write_beam(s));
    TRY(check_interrupted());
    TRY(check(dk_writer_commit(s->writers, COUNT_OF(s->writers))));
    if (o->json)
        print_summary_json(&summary);
    else if (!o->lattice.quiet)
        print_summary(&summary);
    return 0;
}

static int run_job(track_job *s)
{
    track_options *o = &s->options;
    TRY(load_lattice(&o->lattice, &s->lattice));
    const dk_optics_def fitted = choose_optics(
        &o->bunch.optics, &(dk_tracker_def){.tolerance = o->tracker.tolerance}, s->lattice);
    TRY(fit_lattice(&o->lattice, &o->fit, &fitted, s->lattice));
    if (o->particles)
        TRY(open_particles(s));
    TRY(plan_run(s));
    TRY(check(dk_context_create(&o->context, &s->context)));
    TRY(check(dk_tracker_create(s->context, s->lattice, &o->tracker, &s->tracker)));
    if (o->tracker.rf == DK_ON && !dk_tracker_get_info(s->tracker).rf)
        return BAD_INPUT("%s: --rf on needs a cavity, and the lattice has none",
                         o->lattice.files[0]);
    if (o->tracker.radiation == DK_ON &&
        dk_tracker_get_info(s->tracker).radiation == DK_RADIATION_OFF)
        return BAD_INPUT(
            "%s: --radiation needs a thick dipole or quadrupole, and the lattice has none",
            o->lattice.files[0]);
    TRY(make_beam(s));
    catch_signals();
    TRY(open_writers(s));
    return track(s);
}

int run_track(int argc, char **argv)
{
    track_job s = {0};
    TRY(parse_track_options(argc, argv, &s.options));
    if (s.options.lattice.help)
        return 0;
    const int code = run_job(&s);
    for (size_t i = 0; i < COUNT_OF(s.writers); i++)
        dk_writer_destroy(&s.writers[i]);
    dk_beam_destroy(&s.beam);
    dk_reader_destroy(&s.reader);
    dk_tracker_destroy(&s.tracker);
    dk_context_destroy(&s.context);
    dk_lattice_destroy(&s.lattice);
    free(s.monitors);
    free(s.marks);
    return code;
}
