/* The library's callbacks for Python. They are in C, so that a call seldom needs the interpreter.
 */
#ifndef DK_PYTHON_CALLBACKS_H
#define DK_PYTHON_CALLBACKS_H

#include <driftkick/driftkick.h>

/* The `user` of a run's. It starts as zeros. */
typedef struct {
    dk_writer *writers[3]; /* by dk_content */
    double next_report;    /* [s] */
} dk_listener;

/* Point the run's callbacks at the listener, which must outlive it. */
void dk_listen(dk_run *run, dk_listener *listener);

/* Point the run's arrays at doubles [coordinate][turn][monitor][particle], once it has its
 * monitors and turn_count. */
void dk_record_into(dk_run *run, void *block, size_t particles);

/* For dk_transport_maps: `user` is an array with two maps for each element. */
dk_status dk_store_maps(void *user, size_t element, const dk_transport_map *own,
                        const dk_transport_map *accumulated);

/* There is at most one note of each kind. */
typedef struct {
    dk_write_note notes[256];
    size_t count;
} dk_write_notes;

void dk_collect_notes(dk_write_def *def, dk_write_notes *notes);

#endif
