/* Takes the image of live elements. Any call that may run Python code may also change them, so
 * whatever is in use across such a call is owned. */
#include "image.h"

#include <string.h>
#include <strings.h>

#define BIT(name) ((uint64_t)1 << (name))

enum { MOST_NAMES = 64, BUCKETS = 256, MOST_CLASSES = 32, KNOWN_KEYS = 2039 };

static struct {
    const char *text[MOST_NAMES];
    PyObject *object[MOST_NAMES];
    uint8_t buckets[BUCKETS]; /* an index plus 1 */
    int count, class_index, k_index, polynomial_index, method_index;
    PyObject *as_array;
} names;

/* What a class, with its bases, provides itself: class attributes, properties and slots. */
typedef struct {
    PyObject *type, *name; /* owned */
    uint64_t provided;     /* a bit for each name */
} class_facts;

typedef struct {
    PyObject *bytes;
    field *fields;
    size_t used, room;
    class_facts classes[MOST_CLASSES];
    size_t classes_seen;
} walk;

static uint8_t first_bucket(const char *name)
{
    unsigned hash = 0;
    while (*name)
        hash = 33 * hash + (unsigned char)*name++;
    return (uint8_t)hash;
}

int image_name_index(const char *name)
{
    for (uint8_t at = first_bucket(name); names.buckets[at]; at++)
        if (strcmp(names.text[names.buckets[at] - 1], name) == 0)
            return names.buckets[at] - 1;
    return -1;
}

int image_prepare(void)
{
    for (const char *name; (name = dk_at_attribute_name((size_t)names.count));) {
        uint8_t at = first_bucket(name);
        while (names.buckets[at])
            at++;
        names.text[names.count] = name;
        names.object[names.count] = PyUnicode_InternFromString(name);
        if (!names.object[names.count])
            return -1;
        names.buckets[at] = (uint8_t)++names.count;
    }
    names.class_index = image_name_index("Class");
    names.k_index = image_name_index("K");
    names.polynomial_index = image_name_index("PolynomB");
    names.method_index = image_name_index("PassMethod");
    PyObject *numpy = PyImport_ImportModule("numpy");
    names.as_array = numpy ? PyObject_GetAttrString(numpy, "asarray") : NULL;
    Py_XDECREF(numpy);
    return names.as_array ? 0 : -1;
}

/* Elements share their keys, so most are known by their address. */
static int index_of_key(PyObject *key)
{
    static struct {
        PyObject *key; /* owned, and a plain string */
        int index;
    } known[KNOWN_KEYS];
    const size_t at = (uintptr_t)key / 16 % KNOWN_KEYS;
    if (known[at].key == key)
        return known[at].index;
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    if (!name) {
        PyErr_Clear();
        return -1;
    }
    const int index = image_name_index(name);
    if (PyUnicode_CheckExact(key)) {
        Py_XDECREF(known[at].key);
        known[at].key = Py_NewRef(key);
        known[at].index = index;
    }
    return index;
}

/* A new field's payload, for the caller to fill; NULL on failure. */
static void *add_field(walk *w, int name, field_kind kind, size_t bytes, Py_ssize_t count)
{
    const size_t size = (bytes + sizeof(field) - 1) / sizeof(field);
    if (w->used + 1 + size > w->room) {
        w->room = 2 * (w->used + 1 + size);
        if (PyByteArray_Resize(w->bytes, (Py_ssize_t)(w->room * sizeof(field))) < 0)
            return NULL;
        w->fields = (field *)PyByteArray_AsString(w->bytes);
    }
    field *f = &w->fields[w->used];
    f[size] = (field){0};
    *f = (field){(uint8_t)name, (uint8_t)kind, (uint16_t)size, (int32_t)Py_MIN(count, INT32_MAX)};
    w->used += 1 + size;
    return f + 1;
}

static bool add_text(walk *w, int name, PyObject *value)
{
    Py_ssize_t length = 0;
    const char *text = PyUnicode_AsUTF8AndSize(value, &length);
    const size_t kept = (size_t)Py_MIN(length, DK_AT_TEXT - 1);
    char *payload = text ? add_field(w, name, FIELD_TEXT, kept + 1, 0) : NULL;
    if (payload)
        memcpy(payload, text, kept);
    return payload;
}

/* Forgets the exception, and says so, if it only means that a value is not made of numbers. */
static bool forgive(void)
{
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_ValueError))
        return false;
    PyErr_Clear();
    return true;
}

static bool add_number(walk *w, int name, PyObject *value)
{
    const double number = PyFloat_AsDouble(value);
    if (number == -1 && PyErr_Occurred())
        return forgive() && add_field(w, name, FIELD_OTHER, 0, 0);
    double *payload = add_field(w, name, FIELD_NUMBERS, sizeof number, 1);
    if (payload)
        *payload = number;
    return payload;
}

/* Releases the view, which is of doubles. */
static bool add_view(walk *w, int name, Py_buffer *view)
{
    const Py_ssize_t count = view->len / (Py_ssize_t)sizeof(double);
    const size_t bytes = count > MOST_NUMBERS ? 0 : (size_t)view->len;
    void *payload = add_field(w, name, FIELD_NUMBERS, bytes, count);
    const bool done =
        payload && (bytes == 0 || PyBuffer_ToContiguous(payload, view, view->len, 'F') == 0);
    PyBuffer_Release(view);
    return done;
}

static bool add_sequence(walk *w, int name, PyObject *value)
{
    Py_buffer view;
    if (PyObject_GetBuffer(value, &view, PyBUF_RECORDS_RO) < 0)
        PyErr_Clear();
    else if (strcmp(view.format, "d") == 0)
        return add_view(w, name, &view);
    else
        PyBuffer_Release(&view);
    PyObject *array = PyObject_CallFunction(names.as_array, "Os", value, "d");
    if (!array)
        return forgive() && add_field(w, name, FIELD_OTHER, 0, 0);
    const bool done =
        PyObject_GetBuffer(array, &view, PyBUF_STRIDES) == 0 && add_view(w, name, &view);
    Py_DECREF(array);
    return done;
}

/* Takes over the reference to the value. None counts as absent, as in pyAT. */
static bool add_value(walk *w, int name, PyObject *value)
{
    const bool done = value == Py_None            ? true
                      : PyFloat_CheckExact(value) ? add_number(w, name, value)
                      : PyUnicode_Check(value)    ? add_text(w, name, value)
                      : PySequence_Check(value)   ? add_sequence(w, name, value)
                                                  : add_number(w, name, value);
    Py_DECREF(value);
    return done;
}

static void forget_class(class_facts *facts)
{
    Py_CLEAR(facts->type);
    Py_CLEAR(facts->name);
}

/* Of one class without its bases. One that is written in C, or has a __getattr__, may give any. */
static uint64_t own_names(PyObject *type)
{
    if (type == (PyObject *)&PyBaseObject_Type)
        return 0;
    PyObject *dict = NULL, *key = NULL;
    if ((PyType_GetFlags((PyTypeObject *)type) & Py_TPFLAGS_HEAPTYPE) &&
        (uintptr_t)PyType_GetSlot((PyTypeObject *)type, Py_tp_getattro) ==
            (uintptr_t)PyObject_GenericGetAttr)
        dict = PyObject_GenericGetDict(type, NULL);
    if (!dict) {
        PyErr_Clear();
        return UINT64_MAX;
    }
    uint64_t found = 0;
    for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &key, NULL);) {
        const int name = index_of_key(key);
        found |= name < 0 ? 0 : BIT(name);
    }
    Py_DECREF(dict);
    return found;
}

/* Valid until the next call; NULL on failure. Classes can be edited too, so each walk asks anew. */
static const class_facts *facts_of(walk *w, PyObject *type) // NOLINT(misc-no-recursion)
{
    for (size_t i = 0; i < Py_MIN(w->classes_seen, (size_t)MOST_CLASSES); i++)
        if (w->classes[i].type == type)
            return &w->classes[i];
    class_facts found = {Py_NewRef(type), PyType_GetName((PyTypeObject *)type), 0};
    PyObject *bases = Py_XNewRef(PyType_GetSlot((PyTypeObject *)type, Py_tp_bases));
    bool whole = found.name;
    for (Py_ssize_t i = 0; whole && bases && i < PyTuple_Size(bases); i++) {
        const class_facts *base = facts_of(w, PyTuple_GetItem(bases, i));
        whole = base;
        found.provided |= base ? base->provided : 0;
    }
    Py_XDECREF(bases);
    if (!whole) {
        forget_class(&found);
        return NULL;
    }
    found.provided |= own_names(type);
    class_facts *place = &w->classes[w->classes_seen++ % MOST_CLASSES];
    forget_class(place);
    *place = found;
    return place;
}

/* Each name but those in `taken`, once at most. */
static bool add_stored(walk *w, PyObject *element, uint64_t taken)
{
    PyObject *dict = PyObject_GenericGetDict(element, NULL), *key = NULL, *value = NULL;
    if (!dict) {
        PyErr_Clear();
        return true;
    }
    bool done = true;
    for (Py_ssize_t at = 0; done && PyDict_Next(dict, &at, &key, &value);) {
        const int name = index_of_key(key);
        if (name < 0 || (taken & BIT(name)))
            continue;
        taken |= BIT(name);
        done = add_value(w, name, Py_NewRef(value));
    }
    Py_DECREF(dict);
    return done;
}

static bool add_provided(walk *w, PyObject *element, uint64_t wanted)
{
    for (int name = 0; name < names.count && wanted >> name; name++) {
        if (!(wanted & BIT(name)))
            continue;
        PyObject *value = PyObject_GetAttr(element, names.object[name]);
        if (value ? !add_value(w, name, value) : !PyErr_ExceptionMatches(PyExc_AttributeError))
            return false;
        PyErr_Clear();
    }
    return true;
}

/* In pyAT's magnets K is a property, and slow. Beside a PolynomB, only a solenoid takes it. */
static bool may_take_k(const field *element, const field *end)
{
    const field *method = find_field(element + 1, end, names.method_index);
    return !find_field(element + 1, end, names.polynomial_index) || !method ||
           method->kind != FIELD_TEXT || strncasecmp((const char *)(method + 1), "Sol", 3) == 0;
}

/* The name of its type stands for the Class that a file would hold. */
static bool add_element(walk *w, PyObject *element)
{
    const class_facts *facts = facts_of(w, (PyObject *)Py_TYPE(element));
    const size_t head = w->used;
    if (!facts || !add_field(w, 0, FIELD_ELEMENT, 0, 0) ||
        !add_text(w, names.class_index, facts->name) ||
        !add_stored(w, element, facts->provided | BIT(names.class_index)))
        return false;
    uint64_t wanted = facts->provided & ~BIT(names.class_index);
    if (wanted && !may_take_k(w->fields + head, w->fields + w->used))
        wanted &= ~BIT(names.k_index);
    if (!add_provided(w, element, wanted))
        return false;
    w->fields[head].size = (uint16_t)(w->used - head - 1);
    return true;
}

PyObject *image_of(PyObject *elements)
{
    walk w = {.bytes = PyByteArray_FromStringAndSize(NULL, 0)};
    PyObject *held = w.bytes ? PyList_AsTuple(elements) : NULL;
    bool done = held;
    for (Py_ssize_t i = 0; done && i < PyTuple_Size(held); i++)
        done = add_element(&w, PyTuple_GetItem(held, i));
    done = done && PyByteArray_Resize(w.bytes, (Py_ssize_t)(w.used * sizeof(field))) == 0;
    for (int i = 0; i < MOST_CLASSES; i++)
        forget_class(&w.classes[i]);
    Py_XDECREF(held);
    if (!done)
        Py_CLEAR(w.bytes);
    return w.bytes;
}
