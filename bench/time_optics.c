/* Time the optics of a lattice that has been read. Prints the least processor time of several calls
 * [s]: of dk_optics_create, chromaticity included, and of setting a family and finding the tunes.
 * The family is the magnets that are named as the first quadrupole is. */
#include <driftkick/driftkick.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { REPEATS = 20 };

typedef struct {
    dk_lattice *lattice;
    size_t *family, magnets;
    dk_optics_summary summary;
} job;

static bool is_quadrupole(const dk_element *e)
{
    return e->kind == DK_MAGNET && e->angle == 0 && e->order > 0 && e->normal && e->normal[1] != 0;
}

static dk_status find_family(job *j)
{
    const char *name = NULL;
    j->family = calloc(dk_lattice_count(j->lattice), sizeof *j->family);
    for (size_t i = 0; j->family && i < dk_lattice_count(j->lattice); i++) {
        const dk_element *e = dk_lattice_element(j->lattice, i);
        if (is_quadrupole(e) && (!name || strcmp(e->name, name) == 0)) {
            name = e->name;
            j->family[j->magnets++] = i;
        }
    }
    return j->family ? DK_OK : DK_NO_MEMORY;
}

static dk_status find_optics(job *j)
{
    dk_optics *optics = NULL;
    const dk_status status = dk_optics_create(j->lattice, NULL, &optics);
    if (status == DK_OK)
        j->summary = dk_optics_get_summary(optics);
    dk_optics_destroy(&optics);
    return status;
}

static dk_status turn_knob(job *j)
{
    dk_status status = DK_OK;
    for (size_t k = 0; k < j->magnets && status == DK_OK; k++) {
        const dk_element *e = dk_lattice_element(j->lattice, j->family[k]);
        status = dk_lattice_set_strength(j->lattice, j->family[k], 1, e->normal[1] + 1e-6,
                                         e->skew ? e->skew[1] : 0);
    }
    double tune[3];
    return status == DK_OK ? dk_tunes(j->lattice, NULL, tune) : status;
}

static dk_status time_least(dk_status (*work)(job *), job *j, double *least)
{
    dk_status status = DK_OK;
    *least = INFINITY;
    for (int i = 0; i < REPEATS && status == DK_OK; i++) {
        const clock_t began = clock();
        status = work(j);
        *least = fmin(*least, (double)(clock() - began) / CLOCKS_PER_SEC);
    }
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fputs("Usage: time_optics LATTICE...\n", stderr);
        return 2;
    }
    job j = {0};
    double seconds = 0, knob_seconds = 0;
    const bool failed =
        dk_lattice_read_files((const char *const *)argv + 1, (size_t)argc - 1, NULL, &j.lattice) ||
        find_family(&j) || time_least(find_optics, &j, &seconds) ||
        time_least(turn_knob, &j, &knob_seconds);
    const dk_optics_summary *s = &j.summary;
    if (failed)
        (void)fprintf(stderr, "time_optics: %s\n", dk_error_message());
    else
        printf(
            "{\"seconds\": %g, \"knob_seconds\": %g, \"magnets\": %zu, \"tune\": [%.12g, %.12g], "
            "\"chromaticity\": [%.12g, %.12g]}\n",
            seconds, knob_seconds, j.magnets, s->tune[0], s->tune[1], s->chromaticity[0],
            s->chromaticity[1]);
    free(j.family);
    dk_lattice_destroy(&j.lattice);
    return failed;
}
