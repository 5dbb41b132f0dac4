#include "io/convention.h"

#include <math.h>

const char *dk_convention_name(dk_convention convention, int coordinate)
{
    static const char *const names[DK_CONVENTIONS][DK_COORDINATES] = {
        {"x", "px", "y", "py", "zeta", "delta"},
        {"x", "px", "y", "py", "t", "pt"},
        {"x", "px", "y", "py", "ct", "dp"},
        {"rx", "px", "ry", "py", "dl", "de"}};
    return names[convention][coordinate];
}

/* AT and trackcpp put delta fifth, and count lateness where zeta counts the lead. */
static bool counts_lateness(dk_convention convention)
{
    return convention == DK_CONVENTION_AT || convention == DK_CONVENTION_TRACKCPP;
}

int dk_convention_coordinate(dk_convention convention, int column)
{
    return counts_lateness(convention) && column >= DK_ZETA ? DK_ZETA + DK_DELTA - column : column;
}

/* MAD-X has t = zeta / beta and pt = (E - E0) / (p0 c), so (1 + delta)^2 = 1 + 2 pt / beta + pt^2.
 */
void dk_convention_import(dk_convention convention, double beta, double *zeta, double *delta)
{
    if (counts_lateness(convention))
        *zeta = 0 - *zeta;
    if (convention == DK_CONVENTION_MADX && beta != 1) {
        const double growth = *delta * (2 / beta + *delta);
        *delta = *delta > -1 / beta ? growth / (1 + sqrt(1 + growth)) : (double)NAN;
        *zeta *= beta;
    }
}

void dk_convention_export(dk_convention convention, double beta, double *zeta, double *delta)
{
    if (counts_lateness(convention))
        *zeta = 0 - *zeta;
    if (convention == DK_CONVENTION_MADX && beta != 1) {
        const double growth = *delta * (2 + *delta);
        *delta = growth / (1 / beta + sqrt(1 / (beta * beta) + growth));
        *zeta /= beta;
    }
}
