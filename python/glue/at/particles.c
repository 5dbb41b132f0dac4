#include "particles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { AT_DELTA = 4, AT_CT = 5, MOST_AT_ONCE = 1 << 15 };

static const double lost_mark[DK_COORDINATES] = {(double)NAN};

/* Room for a piece of the beam, which is freed through its first coordinate. */
static dk_particles allocate_piece(size_t count)
{
    const size_t room = count < MOST_AT_ONCE ? count : MOST_AT_ONCE;
    double *numbers = malloc(room * (DK_COORDINATES + 2) * sizeof *numbers);
    dk_particles piece = {.count = room};
    if (!numbers)
        return piece;
    for (size_t c = 0; c < DK_COORDINATES; c++)
        piece.coordinate[c] = numbers + c * room;
    piece.lost_turn = (int32_t *)(numbers + DK_COORDINATES * room);
    piece.lost_element = piece.lost_turn + room;
    piece.lost_cause = (uint8_t *)(piece.lost_element + room);
    return piece;
}

static char *place_in(at_array array, size_t particle, int coordinate)
{
    return array.data + (ptrdiff_t)particle * array.particle_stride +
           coordinate * array.coordinate_stride;
}

/* Says whether it is finite. */
static bool get_particle(at_array array, size_t particle, double *z)
{
    bool finite = true;
    for (int c = 0; c < DK_COORDINATES; c++) {
        memcpy(&z[c], place_in(array, particle, c), sizeof *z);
        finite = finite && isfinite(z[c]);
    }
    return finite;
}

static void set_particle(at_array array, size_t particle, const double *z)
{
    for (int c = 0; c < DK_COORDINATES; c++)
        memcpy(place_in(array, particle, c), &z[c], sizeof *z);
}

dk_status particles_load(dk_beam *beam, at_array array, int32_t element, size_t *strays)
{
    dk_particles piece = allocate_piece(array.count);
    dk_status status = piece.coordinate[0] ? DK_OK : DK_NO_MEMORY;
    for (size_t first = 0; first < array.count && status == DK_OK; first += piece.count) {
        piece.count = array.count - first < piece.count ? array.count - first : piece.count;
        for (size_t i = 0; i < piece.count; i++) {
            double z[DK_COORDINATES];
            const bool finite = get_particle(array, first + i, z);
            const double ours[] = {z[0], z[1], z[2], z[3], 0 - z[AT_CT], z[AT_DELTA]};
            for (int c = 0; c < DK_COORDINATES; c++)
                piece.coordinate[c][i] = finite ? ours[c] : 0;
            piece.lost_turn[i] = finite ? -1 : dk_beam_turn(beam);
            piece.lost_element[i] = finite ? -1 : element;
            piece.lost_cause[i] = finite ? DK_ALIVE : DK_LOST_NOT_FINITE;
            *strays += !finite;
        }
        status = dk_beam_set(beam, first, &piece);
    }
    free(piece.coordinate[0]);
    return status;
}

/* AT's apertures set ct to infinity. Without a loss map it leaves alone a particle whose x is not
 * finite. */
static void unload_particle(const dk_particles *piece, size_t i, at_array array, size_t particle,
                            at_loss *losses)
{
    double *const *ours = piece->coordinate;
    double z[] = {ours[DK_X][i],  ours[DK_PX][i],    ours[DK_Y][i],
                  ours[DK_PY][i], ours[DK_DELTA][i], 0 - ours[DK_ZETA][i]};
    if (piece->lost_cause[i] == DK_ALIVE) {
        set_particle(array, particle, z);
        return;
    }
    double given[DK_COORDINATES];
    const bool stray = !get_particle(array, particle, given);
    if (losses) {
        if (piece->lost_cause[i] == DK_LOST_APERTURE)
            z[AT_CT] = INFINITY;
        for (int c = 0; c < DK_COORDINATES && piece->lost_cause[i] == DK_LOST_NOT_FINITE; c++)
            z[c] = NAN;
        losses[particle] = (at_loss){.lost = true,
                                     .turn = (uint32_t)piece->lost_turn[i],
                                     .element = (uint32_t)piece->lost_element[i]};
        memcpy(losses[particle].coordinate, stray ? given : z, sizeof z);
    }
    if (losses || isfinite(given[0]))
        set_particle(array, particle, lost_mark);
}

dk_status particles_unload(dk_beam *beam, at_array array, at_loss *losses)
{
    dk_particles piece = allocate_piece(array.count);
    dk_status status = piece.coordinate[0] ? DK_OK : DK_NO_MEMORY;
    for (size_t first = 0; first < array.count && status == DK_OK; first += piece.count) {
        piece.count = array.count - first < piece.count ? array.count - first : piece.count;
        status = dk_beam_get(beam, first, &piece);
        for (size_t i = 0; i < piece.count && status == DK_OK; i++)
            unload_particle(&piece, i, array, first + i, losses);
    }
    free(piece.coordinate[0]);
    return status;
}

void particles_finish_records(double (*records)[DK_COORDINATES], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (isnan(records[i][0]))
            memcpy(records[i], lost_mark, sizeof lost_mark);
        else
            records[i][AT_CT] = 0 - records[i][AT_CT];
}
