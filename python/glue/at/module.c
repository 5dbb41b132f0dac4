/* driftkick._at: the fast parts of driftkick.at, its only caller. C objects come as addresses, and
 * functions that use them return a dk_status. python/driftkick/_at.pyi describes each. */
#include "image.h"

#include "particles.h"

#include <string.h>

static int to_pointer(PyObject *address, void *pointer)
{
    *(void **)pointer = PyLong_AsVoidPtr(address);
    return !PyErr_Occurred();
}

static PyObject *take_image(PyObject *module, PyObject *elements)
{
    (void)module;
    return image_of(elements);
}

static conversion conversion_of(dk_lattice *lattice, PyObject *image)
{
    const field *begin = (const field *)PyByteArray_AsString(image);
    return (conversion){lattice, begin, begin + (size_t)PyByteArray_Size(image) / sizeof *begin};
}

static PyObject *convert(PyObject *module, PyObject *arguments)
{
    (void)module;
    dk_lattice *lattice = NULL, *old_lattice = NULL;
    PyObject *image = NULL, *old_image = NULL;
    if (!PyArg_ParseTuple(arguments, "O&YO&Y", to_pointer, &lattice, &image, to_pointer,
                          &old_lattice, &old_image))
        return NULL;
    return PyLong_FromLong(
        image_convert(conversion_of(lattice, image), conversion_of(old_lattice, old_image)));
}

/* False with an exception unless it is 6 or 6 x N writable doubles. */
static bool view_particles(PyObject *object, Py_buffer *view, at_array *array)
{
    if (PyObject_GetBuffer(object, view, PyBUF_STRIDED) < 0)
        return false;
    const int last = view->ndim - 1;
    if (view->itemsize == sizeof(double) && (last == 0 || last == 1) &&
        view->shape[0] == DK_COORDINATES) {
        *array = (at_array){view->buf, last ? (size_t)view->shape[1] : 1, view->strides[0],
                            view->strides[last]};
        return true;
    }
    PyBuffer_Release(view);
    PyErr_SetString(PyExc_ValueError, "the particles must be 6 x N doubles");
    return false;
}

static PyObject *load(PyObject *module, PyObject *arguments)
{
    (void)module;
    dk_beam *beam = NULL;
    PyObject *particles = NULL;
    int element = 0;
    Py_buffer view;
    at_array array;
    if (!PyArg_ParseTuple(arguments, "O&Oi", to_pointer, &beam, &particles, &element) ||
        !view_particles(particles, &view, &array))
        return NULL;
    size_t strays = 0;
    PyThreadState *thread = PyEval_SaveThread();
    const dk_status status = particles_load(beam, array, element, &strays);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&view);
    return Py_BuildValue("in", status, (Py_ssize_t)strays);
}

static PyObject *unload(PyObject *module, PyObject *arguments)
{
    (void)module;
    dk_beam *beam = NULL;
    PyObject *particles = NULL;
    Py_buffer view, records, losses;
    at_array array;
    if (!PyArg_ParseTuple(arguments, "O&Ow*w*", to_pointer, &beam, &particles, &records, &losses))
        return NULL;
    PyObject *result = NULL;
    if (view_particles(particles, &view, &array)) {
        const bool mapped = (size_t)losses.len == array.count * sizeof(at_loss);
        PyThreadState *thread = PyEval_SaveThread();
        particles_finish_records(records.buf, (size_t)records.len / sizeof(double[DK_COORDINATES]));
        const dk_status status = particles_unload(beam, array, mapped ? losses.buf : NULL);
        PyEval_RestoreThread(thread);
        PyBuffer_Release(&view);
        result = PyLong_FromLong(status);
    }
    PyBuffer_Release(&records);
    PyBuffer_Release(&losses);
    return result;
}

PyMODINIT_FUNC PyInit__at(void); // NOLINT(bugprone-reserved-identifier)

PyMODINIT_FUNC PyInit__at(void)
{
    static PyMethodDef methods[] = {{"take_image", take_image, METH_O, NULL},
                                    {"convert", convert, METH_VARARGS, NULL},
                                    {"load", load, METH_VARARGS, NULL},
                                    {"unload", unload, METH_VARARGS, NULL},
                                    {NULL, NULL, 0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "driftkick._at", .m_size = -1,
                                     .m_methods = methods};
    return image_prepare() < 0 ? NULL : PyModule_Create(&definition);
}
