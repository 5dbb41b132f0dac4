#include "track_options.h"

#include "values.h"

#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* X(code, name, value or NULL, help) */
#define OPTIONS(X)                                                                               \
    X(PARTICLES, "particles", "FILE", "particles from CSV, TFS, or an earlier -o FILE.h5")       \
    X(BUNCH, "bunch", "N", "or a Gaussian bunch of N particles")                                 \
    X(SIGMA, "sigma", "LIST", "its rms sizes in x, px, y, py, zeta, delta: x=1e-4,delta=1e-3")   \
    X(MEAN, "mean", "LIST", "its centre, in the same form")                                      \
    X(SEED, "seed", "N", "of the bunch and of quantum radiation (0)")                            \
    X(TURNS, "turns", "N", "turns of the whole ring, or passes (1)")                             \
    X(START, "start", "ELEMENT", "start at its entrance: an index from 0, or a name")            \
    X(END, "end", "ELEMENT", "stop the last turn at its entrance, or at 'end'")                  \
    X(FIRST_TURN, "first-turn", "N", "the number of the first turn (the particle file's, or 0)") \
    X(OUTPUT, "output", "FILE", "or -o: final particles and losses, .csv, .tfs or .h5")          \
    X(RECORD, "record", "FILE", "turn-by-turn coordinates")                                      \
    X(MOMENTS, "moments", "FILE", "turn-by-turn means, sizes and covariances")                   \
    X(MONITOR, "monitor", "LIST", "where to record: indices, names, 'BPM*', monitors (end)")     \
    X(EVERY, "every", "N", "record every Nth turn (1)")                                          \
    X(RF, "rf", "on|off", "the cavities (as in the file)")                                       \
    X(RADIATION, "radiation", "off|mean|quantum", "synchrotron radiation (as in the file)")      \
    X(APERTURES, "apertures", "on|off", "whether they stop particles (as in the file)")          \
    X(PARTICLE, "particle", "NAME", "such as proton, or mass=193.7GeV,charge=82")                \
    X(ENERGY, "energy", "ENERGY", "total, such as 3GeV (as in the file)")                        \
    X(SEQUENCE, "sequence", "NAME", "the variable of a .mat file")                               \
    X(PERIODS, "periods", "N", "copies of the stored lattice in a turn (as in the file)")        \
    X(METHOD, "method", "symplectic", "the file's own integrator, element by element")           \
    X(MERGE, "merge", "on|off", "join drifts and linear magnets, exact to round-off (on)")       \
    X(DEVICE, "device", "NAME", "auto, cpu or cuda[:N]; see 'driftkick devices' (auto)")         \
    X(THREADS, "threads", "N", "on the CPU (one a core)")                                        \
    X(JSON, "json", NULL, "print a summary as JSON, in place of the particles")                  \
    X(QUIET, "quiet", NULL, "no progress, notes or summary")                                     \
    X(HELP, "help", NULL, "this text")

#define CODE(code, name, value, help) code,
typedef enum { OPTIONS(CODE) OPTION_COUNT } option_code;

#define ROW(code, name, value, help) {name, value, help},
static const struct {
    const char *name, *value, *help;
} known[] = {OPTIONS(ROW)};

void print_track_help(void)
{
    puts("Usage: driftkick track LATTICE (--particles FILE | --bunch N) [OPTIONS]\n\n"
         "Track particles through an Accelerator Toolbox (.mat, .json) or trackcpp lattice,\n"
         "gzipped or not. Without -o, the final particles go to standard output as CSV.\n");
    for (size_t i = 0; i < OPTION_COUNT; i++)
        printf("  --%s %-*s %s\n", known[i].name, 25 - (int)strlen(known[i].name),
               known[i].value ? known[i].value : "", known[i].help);
}

static int parse_int(option_code code, const char *text, int low, int *value)
{
    double count = 0;
    TRY(parse_count(known[code].name, text, low, INT_MAX - 1, &count));
    *value = (int)count;
    return 0;
}

/* An option whose value is one of those in its help. */
static int set_choice(track_options *o, option_code code, const char *text)
{
    int choice = 0;
    TRY(parse_choice(known[code].name, text, known[code].value, &choice));
    if (code == RF || code == APERTURES)
        *(code == RF ? &o->tracker.rf : &o->tracker.apertures) = choice == 0 ? DK_ON : DK_OFF;
    if (code == RADIATION) {
        o->tracker.radiation = choice == DK_RADIATION_OFF ? DK_OFF : DK_ON;
        o->tracker.quantum = choice == DK_RADIATION_QUANTUM;
    }
    if (code == MERGE)
        o->tracker.unmerged = choice != 0;
    return 0;
}

static int set_option(track_options *o, option_code code, char *text)
{
    const char **texts[OPTION_COUNT] = {[PARTICLES] = &o->particles,
                                        [START] = &o->start,
                                        [END] = &o->end,
                                        [OUTPUT] = &o->outputs[DK_CONTENT_BEAM],
                                        [RECORD] = &o->outputs[DK_CONTENT_COORDINATES],
                                        [MOMENTS] = &o->outputs[DK_CONTENT_MOMENTS],
                                        [SEQUENCE] = &o->read.sequence,
                                        [DEVICE] = &o->context.device};
    int *numbers[OPTION_COUNT] = {[TURNS] = &o->run.turns,
                                  [FIRST_TURN] = &o->first_turn,
                                  [EVERY] = &o->run.every,
                                  [PERIODS] = &o->read.periods,
                                  [THREADS] = &o->context.threads};
    bool *flags[OPTION_COUNT] = {[JSON] = &o->json, [QUIET] = &o->quiet, [HELP] = &o->help};
    double count = 0;
    if (texts[code])
        *texts[code] = text;
    if (flags[code])
        *flags[code] = true;
    if (texts[code] || flags[code])
        return 0;
    if (numbers[code])
        return parse_int(code, text, code != TURNS && code != FIRST_TURN, numbers[code]);
    switch (code) {
    case BUNCH:
        TRY(parse_count("bunch", text, 1, 1e18, &count));
        o->bunch.count = (size_t)count;
        return 0;
    case SIGMA:
    case MEAN:
        o->shaped = true;
        return parse_coordinates(known[code].name, text,
                                 code == SIGMA ? o->bunch.sigma : o->bunch.mean);
    case SEED:
        return parse_seed(text, &o->run.seed);
    case MONITOR:
        if (o->monitor_options == MAX_MONITOR_OPTIONS)
            return BAD_INPUT("too many --monitor options; join them with commas");
        o->monitors[o->monitor_options++] = text;
        return 0;
    case PARTICLE:
        o->particle = text;
        return 0;
    case ENERGY:
        return parse_energy("energy", text, &o->energy);
    default:
        return set_choice(o, code, text);
    }
}

/* The same for any two names of one file, whether or not it exists. */
static void full_name(const char *path, char name[2 * PATH_MAX])
{
    char copy[PATH_MAX], folder[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    const char *slash = strrchr(path, '/');
    if (!realpath(path, name))
        (void)snprintf(name, (size_t)2 * PATH_MAX, "%s/%s",
                       realpath(dirname(copy), folder) ? folder : "", slash ? slash + 1 : path);
}

/* Only -o may replace the particle file, as it holds the same particles later on. */
static int check_files(const track_options *o)
{
    const char *paths[] = {o->outputs[0], o->outputs[1], o->outputs[2], o->lattice, o->particles};
    char first[2 * PATH_MAX], second[2 * PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(o->outputs); i++)
        for (size_t k = i + 1; paths[i] && k < COUNT_OF(paths) - (i == DK_CONTENT_BEAM); k++) {
            full_name(paths[i], first);
            full_name(paths[k] ? paths[k] : paths[i], second);
            if (paths[k] && strcmp(first, second) == 0 && strcmp(first, "/dev/null") != 0)
                return BAD_INPUT("'%s' is given twice; each output needs a name of its own",
                                 paths[i]);
        }
    return 0;
}

static int check_options(track_options *o)
{
    bool standard_output = false;
    for (size_t i = 0; i < COUNT_OF(o->outputs); i++)
        standard_output = standard_output || (o->outputs[i] && strcmp(o->outputs[i], "-") == 0);
    if (!o->lattice)
        return BAD_INPUT("track needs a lattice file; see 'driftkick track --help'");
    if (!o->particles == !o->bunch.count)
        return BAD_INPUT("give the particles with one of --particles FILE and --bunch N");
    if (o->particles && o->shaped)
        return BAD_INPUT("--sigma and --mean shape a --bunch, not --particles");
    const bool records = o->outputs[DK_CONTENT_COORDINATES] || o->outputs[DK_CONTENT_MOMENTS];
    if (!records && (o->monitor_options > 0 || o->run.every > 1))
        return BAD_INPUT("--monitor and --every need --record FILE or --moments FILE");
    if (o->json && standard_output)
        return BAD_INPUT("--json and the output '-' cannot share standard output");
    if (!o->outputs[DK_CONTENT_BEAM] && !o->json && !standard_output)
        o->outputs[DK_CONTENT_BEAM] = "-";
    o->bunch.seed = o->run.seed;
    return check_files(o);
}

int parse_track_options(int argc, char **argv, track_options *options)
{
    enum { FIRST_CODE = 256 };
    struct option table[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++)
        table[i] = (struct option){known[i].name, known[i].value != NULL, NULL, FIRST_CODE + i};
    *options = (track_options){.first_turn = -1, .run = dk_run_default(1)};
    for (int code; (code = getopt_long(argc, argv, "-:o:h", table, NULL)) != -1;) {
        if (code == ':')
            return BAD_INPUT("%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_CODE)
            return BAD_INPUT("unknown option -%c; see 'driftkick track --help'", optopt);
        if (code == '?')
            return BAD_INPUT("unknown option %s; see 'driftkick track --help'", argv[optind - 1]);
        if (code == 1 && options->lattice)
            return BAD_INPUT(
                "'%s' follows the lattice '%s', but these formats hold a whole lattice "
                "in one file",
                optarg, options->lattice);
        if (code == 1)
            options->lattice = optarg;
        else
            TRY(set_option(options,
                           code == 'o'   ? OUTPUT
                           : code == 'h' ? HELP
                                         : (option_code)(code - FIRST_CODE),
                           optarg));
    }
    if (optind < argc && !options->lattice) /* after "--" */
        options->lattice = argv[optind];
    return options->help ? 0 : check_options(options);
}
