#include "callbacks.h"

#include <time.h>

/* In driftkick/_running.py. It takes the GIL, and lets Python handle its signals. */
dk_verdict dk_python_progress(void *user, double fraction_done);

static const double report_seconds = 0.1;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static dk_verdict report(void *user, double fraction_done)
{
    dk_listener *listener = user;
    if (seconds_now() < listener->next_report)
        return DK_CONTINUE;
    const dk_verdict verdict = dk_python_progress(user, fraction_done);
    listener->next_report = seconds_now() + report_seconds;
    return verdict;
}

static dk_status write_coordinates(void *user, const dk_place *place, const dk_particles *particles)
{
    dk_writer *writer = ((dk_listener *)user)->writers[DK_CONTENT_COORDINATES];
    return dk_writer_add_particles(writer, place, particles);
}

static dk_status write_moments(void *user, const dk_place *place, const dk_moments *moments)
{
    dk_writer *writer = ((dk_listener *)user)->writers[DK_CONTENT_MOMENTS];
    return dk_writer_add_moments(writer, place, moments);
}

void dk_listen(dk_run *run, dk_listener *listener)
{
    listener->next_report = seconds_now() + report_seconds;
    run->on_coordinates = listener->writers[DK_CONTENT_COORDINATES] ? write_coordinates : NULL;
    run->on_moments = listener->writers[DK_CONTENT_MOMENTS] ? write_moments : NULL;
    run->on_progress = report;
    run->user = listener;
}

void dk_record_into(dk_run *run, void *block, size_t particles)
{
    dk_record_arrays *arrays = &run->arrays;
    arrays->stride = 1;
    arrays->monitor_stride = particles;
    arrays->turn_stride = particles * run->monitor_count;
    for (size_t c = 0; c < DK_COORDINATES; c++)
        arrays->coordinate[c] = (double *)block + c * arrays->turn_count * arrays->turn_stride;
}

dk_status dk_store_maps(void *user, size_t element, const dk_transport_map *own,
                        const dk_transport_map *accumulated)
{
    dk_transport_map *pair = (dk_transport_map *)user + 2 * element;
    pair[0] = *own;
    pair[1] = *accumulated;
    return DK_OK;
}

static void store_note(void *user, const dk_write_note *note)
{
    dk_write_notes *notes = user;
    if (notes->count < sizeof notes->notes / sizeof *notes->notes)
        notes->notes[notes->count++] = *note;
}

void dk_collect_notes(dk_write_def *def, dk_write_notes *notes)
{
    def->on_note = store_note;
    def->user = notes;
}
