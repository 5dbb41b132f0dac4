/* What a MAD program has defined so far. The program runs once; the model then builds the lattice
 * whenever a variable is set. */
#ifndef DK_LATTICE_FORMATS_MAD_MODEL_H
#define DK_LATTICE_FORMATS_MAD_MODEL_H

#include "base/error.h"
#include "lattice/formats/mad/random.h"
#include "lattice/formats/mad/row.h"
#include "lattice/formats/mad/text.h"

/* Of blocks, macros and files; of sequences; and of the classes of an element. */
enum { MAD_MAX_DEPTH = 100 };

enum { MAD_MAX_REMARKS = 30 };

/* The first of the model's words. */
/* clang-format off */
#define MAD_KEYS {"l", "angle", "at", "mass", "charge", "energy", "bv", "radiate"}
enum { MAD_L, MAD_ANGLE, MAD_AT, MAD_MASS, MAD_CHARGE, MAD_ENERGY, MAD_BV, MAD_RADIATE };
/* clang-format on */

/* An array is one of these an entry, side by side. */
typedef struct {
    dk_symbol key; /* among the words */
    enum { MAD_NUMBER, MAD_TEXT, MAD_NO_VALUE } kind;
    uint32_t index; /* in its array */
    dk_symbol text;
    dk_expression value;
} mad_attribute;

/* A sequence, or what USE and later commands have attached to a line. */
typedef struct {
    mad_row row; /* empty for a line */
    size_t end;  /* nodes after this one are installed, and not yet in order */
    dk_expression length;
    bool has_length; /* or else it ends with its last element */
    double refer;    /* from `at` to a centre, in lengths of the element */
    mad_label refpos;

    double extent; /* the length when it was last located [m] */
    uint64_t stamp;
    bool located, locating, renumber;

    bool used, has_twiss;
    const char *range, *range_place;
    int periods;       /* MAD-8's SUPER */
    bool mirrored;     /* and SYMM */
    dk_buffer initial; /* mad_attribute, of its last TWISS */
    dk_buffer errors;  /* dk_mad_errors */
    mad_index error_index;
} mad_sequence;

/* One name may stand for an element, a line and a macro at once. */
typedef struct {
    const char *keyword; /* an element's base type; NULL if it is none */
    dk_symbol parent;
    dk_buffer attributes; /* mad_attribute; of a beam or BETA0 too */
    const char *place;
    mad_template *line, *macro;
    mad_sequence *sequence;
} mad_object;

/* Each kind of note lists names. */
typedef enum {
    MAD_SKIPPED,
    MAD_UNKNOWN,
    MAD_VARIED,
    MAD_CONSTANTS,
    MAD_REDEFINED,
    MAD_IGNORED,
    MAD_UNDEFINED,
    MAD_TABLES,
    MAD_REMARKS, /* these are whole notes */
    MAD_NOTE_KINDS
} mad_note;

typedef struct {
    dk_symbol symbol;
    bool is_set;
} mad_choice;

typedef enum { MAD_NO_IF, MAD_WAITING, MAD_TAKEN } mad_branch;

struct mad_model {
    bool mad8;
    dk_read_def options;
    dk_variables variables;
    dk_names names, words; /* of objects; and of attributes, with texts */
    dk_buffer objects;     /* mad_object, one a name */
    dk_names paths;        /* the device and inode of each file */
    dk_buffer files;       /* mad_file, one a path */
    size_t bytes;          /* in them all */
    dk_names notes[MAD_NOTE_KINDS];
    dk_names missed; /* what the latest evaluation took as zero */
    mad_random random, final_random;
    size_t work, loop_start, credit; /* in about nanoseconds */
    uint64_t stamp;

    bool rbarc, thin_foc, update_from_parent, keep_exp_move, add_errors;
    dk_symbol beam, drift; /* the default beam, and the class of implicit drifts */
    mad_choice used, beta0, open, edited, chosen;
    size_t beta0_count;
    dk_buffer selections[2]; /* mad_selection, for SEQEDIT and for errors */
    mad_row expansion;       /* of the sequence in use, once errors need it */
    dk_buffer directory;     /* of CHDIR */

    /* Of the latest build. */
    dk_buffer placed; /* mad_node, one for each element of a period */
    double built_length;

    /* The statement that is running. */
    mad_text text;
    const char *at;
    const char *fault;      /* in that text: where an error would be */
    const char *place;      /* in a file: the statement, or the EXEC that has led to it */
    const char *path, *job; /* of the innermost and the outermost file */
    dk_buffer arguments, scratch;
    enum { MAD_RUNNING, MAD_RETURNING, MAD_STOPPED } flow;
    mad_branch branch;
    enum { MAD_UNPLACED, MAD_PLACED, MAD_TRACED } error;
    int depth, loops;
    bool matching;
};

#define MAD_FAIL(...) DK_FAIL(DK_BAD_INPUT, __VA_ARGS__)
#define MAD_ITEMS(type, buffer) ((type *)(buffer).data)
#define MAD_COUNT(type, buffer) ((buffer).size / sizeof(type))

/* Destroy it after a failure too. */
dk_status dk_mad_model_create(bool mad8, const dk_read_def *options, mad_model **out);
void dk_mad_model_destroy(void *model);

dk_status dk_mad_symbol(mad_model *m, const char *name, size_t length, dk_symbol *symbol);

/* The symbol of two texts joined, such as "beam%" and a name. */
dk_status dk_mad_joined_symbol(mad_model *m, const char *head, const char *tail, dk_symbol *symbol);

/* Valid until the next name is added. */
static inline mad_object *mad_object_of(const mad_model *m, dk_symbol symbol)
{
    return MAD_ITEMS(mad_object, m->objects) + symbol;
}

static inline const char *mad_name_of(const mad_model *m, dk_symbol symbol)
{
    return dk_names_text(&m->names, symbol);
}

/* Makes an empty one if there is none. */
dk_status dk_mad_sequence_of(mad_model *m, dk_symbol symbol, mad_sequence **sequence);
void dk_mad_sequence_clear(mad_sequence *sequence);

/* A sequence with nodes, as against a line. */
bool dk_mad_is_sequence(const mad_model *m, dk_symbol symbol);

dk_status dk_mad_note(mad_model *m, mad_note kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A whole note, with the file's name and the line. */
dk_status dk_mad_remark_at(mad_model *m, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Count work, and refuse it past the limit. */
dk_status dk_mad_spend(mad_model *m, size_t work);
size_t dk_mad_spent(const mad_model *m);

/* The failure, with a place in one of the files before its message unless it has one. */
dk_status dk_mad_failed_at(mad_model *m, dk_status status, const char *place);

#endif
