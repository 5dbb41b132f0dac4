/* driftkick._dlpack: capsules of DLPack 1.0, and of the unversioned form before it. */
#include <Python.h>

#include <stdint.h>
#include <stdlib.h>

enum { MAX_AXES = 2 };

/* These three have the layout of DLTensor, DLManagedTensor and DLManagedTensorVersioned. */
typedef struct {
    void *data;
    int32_t device_type, device_index, axes;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} tensor;

typedef struct {
    tensor tensor;
    PyObject *owner;
    void (*release)(void *self);
} unversioned;

typedef struct {
    uint32_t major, minor;
    PyObject *owner;
    void (*release)(void *self);
    uint64_t flags;
    tensor tensor;
} versioned;

typedef struct {
    union {
        unversioned unversioned;
        versioned versioned;
    } head;
    PyObject *owner;
    int64_t shape[MAX_AXES], strides[MAX_AXES];
} loan;

static const char *const capsule_names[] = {"dltensor", "dltensor_versioned"};

/* A consumer may call it from any thread, and after the interpreter has ended. */
static void release(void *self)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(((loan *)self)->owner);
        PyGILState_Release(state);
    }
    free(self);
}

/* A consumer renames the capsule when it takes the tensor over. */
static void release_if_unused(PyObject *capsule)
{
    for (int form = 0; form < 2; form++)
        if (PyCapsule_IsValid(capsule, capsule_names[form]))
            release(PyCapsule_GetPointer(capsule, capsule_names[form]));
}

static PyObject *make_capsule(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *owner = NULL, *address = NULL;
    tensor t = {.lanes = 1};
    long long rows = 0, columns = 0;
    int has_version = 0;
    if (!PyArg_ParseTuple(arguments, "OO(ii)(bb)LLp", &owner, &address, &t.device_type,
                          &t.device_index, &t.type_code, &t.bits, &rows, &columns, &has_version))
        return NULL;
    t.data = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred())
        return NULL;
    loan *lent = malloc(sizeof *lent);
    if (!lent)
        return PyErr_NoMemory();
    *lent = (loan){.owner = Py_NewRef(owner), .shape = {rows, columns}, .strides = {columns, 1}};
    t.axes = rows > 0 ? 2 : 1;
    t.shape = lent->shape + MAX_AXES - t.axes;
    t.strides = lent->strides + MAX_AXES - t.axes;
    if (has_version)
        lent->head.versioned = (versioned){1, 0, owner, release, 0, t};
    else
        lent->head.unversioned = (unversioned){t, owner, release};
    PyObject *capsule = PyCapsule_New(lent, capsule_names[has_version], release_if_unused);
    if (!capsule)
        release(lent);
    return capsule;
}

static PyMethodDef methods[] = {{"capsule", make_capsule, METH_VARARGS, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "driftkick._dlpack",
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__dlpack(void); /* NOLINT(bugprone-reserved-identifier) */
PyMODINIT_FUNC PyInit__dlpack(void)
{
    return PyModuleDef_Init(&definition);
}
