#include "optics_options.h"

#include "values.h"

#define OPTIONS(X)                                                                              \
    X(INITIAL, "initial", "LIST", "a line's optics: betx=7.3,bety=3,alfx=..,dx=..,dpx=..,x=..") \
    X(PERIODIC, "periodic", NULL, "the periodic optics, even if the file has initial ones")

enum { OPTIONS(OPTION_CODE) OPTION_COUNT };
static const option_row rows[] = {OPTIONS(OPTION_ROW)};

static const char keys[] = "betx|bety|alfx|alfy|dx|dpx|dy|dpy|x|px|y|py|zeta|delta";
enum { BETA = 0, ALPHA = 2, DISPERSION = 4, ORBIT = 8 };

static int set_option(void *into, int row, char *text)
{
    optics_options *o = into;
    o->periodic = o->periodic || row == PERIODIC;
    for (const char *name, *value; row == INITIAL && next_pair(&text, &name, &value);) {
        int key = 0;
        TRY(parse_choice("initial", name, keys, &key));
        TRY(parse_number("initial", value, &o->initial[key]));
        o->any_given = o->given[key] = true;
    }
    return 0;
}

option_group initial_options(optics_options *into)
{
    return (option_group){rows, OPTION_COUNT, set_option, into};
}

static double *field_of(dk_initial *initial, int key)
{
    if (key < DISPERSION)
        return key < ALPHA ? &initial->beta[key] : &initial->alpha[key - ALPHA];
    return key < ORBIT ? &initial->dispersion[key - DISPERSION] : &initial->orbit[key - ORBIT];
}

dk_optics_def choose_optics(const optics_options *options, const dk_tracker_def *physics,
                            const dk_lattice *lattice)
{
    dk_optics_def def = dk_optics_def_default(lattice);
    if (options->periodic || (options->given[BETA] && options->given[BETA + 1]))
        def.initial = (dk_initial){0};
    for (int key = 0; key < INITIAL_KEYS; key++)
        if (options->given[key])
            *field_of(&def.initial, key) = options->initial[key];
    dk_optics_def_ask(&def, physics);
    return def;
}

int create_optics(const lattice_options *files, const optics_options *options,
                  const dk_lattice *lattice, const dk_optics_def *def, dk_optics **optics)
{
    const bool guessed =
        def->initial.beta[0] == 0 && !options->periodic && !dk_lattice_is_ring(lattice);
    if (options->any_given && options->periodic)
        return BAD_INPUT("--initial and --periodic contradict each other");
    if (options->any_given && !(def->initial.beta[0] > 0 && def->initial.beta[1] > 0))
        return BAD_INPUT("--initial needs a positive betx and bety, as in betx=7.3,bety=3.1");
    const dk_status status = dk_optics_create(lattice, def, optics);
    if (guessed && status == DK_OK)
        note(files, files->files[0],
             "the bends do not close a ring, so this is the periodic solution of a cell; ",
             "for a line, give --initial betx=..,bety=..");
    if (status != DK_BAD_INPUT)
        return check(status);
    if (guessed)
        return BAD_INPUT("%s: this is not a ring, so give its optics at the start, as in --initial "
                         "betx=7.3,alfx=1.2,bety=3.1,alfy=-1.8; as a periodic cell, %s",
                         files->files[0], dk_error_message());
    return BAD_INPUT("%s: %s", files->files[0], dk_error_message());
}
