#include "track_bunch.h"

#include "values.h"

#include <math.h>

#define OPTIONS(X)                                                                                 \
    X(EMITTANCE, "emittance", "LIST",                                                              \
      "match it to the optics: x=2e-9,y=1e-11, or normalised nx, ny")                              \
    X(SPREAD, "energy-spread", "NUMBER", "with this rms of delta")                                 \
    X(LENGTH, "bunch-length", "METRES", "and of zeta (all three: an electron ring's equilibrium)") \
    X(SIGMA, "sigma", "LIST", "or unmatched, rms of x, px, y, py, zeta, delta: x=1e-4,delta=1e-3") \
    X(MEAN, "mean", "LIST", "its centre, in the same form; from the orbit if it is matched")

enum { OPTIONS(OPTION_CODE) OPTION_COUNT };
static const option_row rows[] = {OPTIONS(OPTION_ROW)};

enum { NORMALISED = 2, SPREAD_AT = 4, LENGTH_AT = 5 }; /* places in bunch_options.sizes */

static const char unshaped[] =
    "without --emittance or --sigma, every particle starts on the reference orbit";

static int set_size(bunch_options *b, int row, int place, const char *text)
{
    TRY(parse_number(rows[row].name, text, &b->sizes[place]));
    b->matched = b->given[place] = true;
    return b->sizes[place] >= 0 ? 0 : BAD_INPUT("--%s cannot be negative", rows[row].name);
}

static int set_option(void *into, int row, char *text)
{
    bunch_options *b = into;
    b->shaped = true;
    b->sized = b->sized || row == SIGMA;
    if (row == SIGMA || row == MEAN)
        return parse_coordinates(rows[row].name, text, row == SIGMA ? b->def.sigma : b->def.mean);
    if (row != EMITTANCE)
        return set_size(b, row, row == SPREAD ? SPREAD_AT : LENGTH_AT, text);
    for (const char *name, *value; next_pair(&text, &name, &value);) {
        int place = 0;
        TRY(parse_choice("emittance", name, "x|y|nx|ny", &place));
        if (b->given[place ^ NORMALISED])
            return BAD_INPUT("--emittance takes a plane's geometric one or its normalised one");
        TRY(set_size(b, row, place, value));
    }
    return 0;
}

option_group bunch_group(bunch_options *into)
{
    return (option_group){rows, OPTION_COUNT, set_option, into};
}

static double size_at(const bunch_options *b, int place)
{
    return b->given[place] ? b->sizes[place] : (double)NAN;
}

static double rms_of(const double row[DK_COORDINATES])
{
    double sum = 0;
    for (int k = 0; k < DK_COORDINATES; k++)
        sum += row[k] * row[k];
    return sqrt(sum);
}

/* A bunch that has no options stays as it is where there is no equilibrium. */
static int match_bunch(const lattice_options *files, bunch_options *b, const dk_optics *optics,
                       size_t start)
{
    const dk_bunch_sizes sizes = {start,
                                  {size_at(b, 0), size_at(b, 1)},
                                  {size_at(b, NORMALISED), size_at(b, NORMALISED + 1)},
                                  size_at(b, SPREAD_AT),
                                  size_at(b, LENGTH_AT)};
    dk_match_def match;
    bool damped = false;
    TRY(check(dk_optics_choose_match(optics, &sizes, &match, &damped)));
    if (!damped && !b->matched) {
        note(files, "--bunch", "the ring has no equilibrium, and ", unshaped);
        return 0;
    }
    const dk_bunch_def offsets = b->def;
    TRY(check(dk_optics_match_bunch(optics, &match, &b->def)));
    for (int c = 0; c < DK_COORDINATES; c++)
        b->def.mean[c] += offsets.mean[c];
    if (!files->quiet)
        say("bunch: matched, with emittances %.4g and %.4g m, energy spread %.4g, length %.4g m",
            match.emittance[0], match.emittance[1], rms_of(b->def.shape[DK_DELTA]),
            rms_of(b->def.shape[DK_ZETA]));
    return 0;
}

int shape_bunch(const lattice_options *files, bunch_options *bunch, const dk_lattice *lattice,
                const dk_tracker_def *physics, size_t start)
{
    if (bunch->sized && bunch->matched)
        return BAD_INPUT("--sigma makes an unmatched bunch; give a matched one its --emittance, "
                         "--energy-spread and --bunch-length");
    if (!bunch->matched && (bunch->shaped || bunch->def.count == 1))
        return 0;
    dk_optics_def def = choose_optics(&bunch->optics, physics, lattice);
    dk_optics_def_follow(&def, lattice, physics);
    dk_optics *optics = NULL;
    if (bunch->matched)
        TRY(create_optics(files, &bunch->optics, lattice, &def, &optics));
    else if (!dk_lattice_has_electrons(lattice) || !dk_lattice_is_ring(lattice))
        note(files, "--bunch", "", unshaped);
    else if (dk_optics_create(lattice, &def, &optics) != DK_OK && !files->quiet)
        say("note: --bunch: %s; %s", dk_error_message(), unshaped);
    const int code = optics ? match_bunch(files, bunch, optics, start) : 0;
    dk_optics_destroy(&optics);
    return code;
}
