/* AT's MAT-files: a cell array of structures. Versions 5 to 7 are read here. */
#include "lattice/formats/at_mat.h"

#include "base/error.h"
#include "io/hdf5_file.h"
#include "lattice/formats/mat_file.h"

#include <errno.h>
#include <limits.h>
#include <matio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { VERSION_BYTE = 125 }; /* 2 for version 7.3, which is HDF5 */

static size_t count_items(const matvar_t *array)
{
    size_t count = array && array->data && array->dims && array->rank > 0;
    for (int i = 0; count > 0 && i < array->rank; i++)
        count *= array->dims[i];
    return count;
}

static bool is_record(const matvar_t *array)
{
    return array && array->class_type == MAT_C_STRUCT && count_items(array) == 1;
}

static double item_at(const matvar_t *array, size_t i)
{
    const void *data = array->data;
    switch (array->data_type) {
    case MAT_T_DOUBLE:
        return ((const double *)data)[i];
    case MAT_T_SINGLE:
        return ((const float *)data)[i];
    case MAT_T_INT64:
    case MAT_T_UINT64:
        return (double)((const int64_t *)data)[i];
    case MAT_T_INT32:
        return ((const int32_t *)data)[i];
    case MAT_T_UINT32:
    case MAT_T_UTF32:
        return ((const uint32_t *)data)[i];
    case MAT_T_INT16:
        return ((const int16_t *)data)[i];
    case MAT_T_UINT16:
    case MAT_T_UTF16:
        return ((const uint16_t *)data)[i];
    case MAT_T_INT8:
        return ((const int8_t *)data)[i];
    default:
        return ((const uint8_t *)data)[i];
    }
}

static int get_numbers(void *node, const char *name, double *values, int room)
{
    const matvar_t *array = Mat_VarGetStructFieldByName(node, name, 0);
    if (!array)
        return DK_AT_ABSENT;
    const size_t count = count_items(array);
    if (count == 0)
        return 0;
    if (array->class_type < MAT_C_DOUBLE || array->class_type > MAT_C_UINT64 || array->isComplex ||
        count > INT_MAX)
        return DK_AT_NOT_NUMBERS;
    for (size_t i = 0; i < count && i < (size_t)room; i++)
        values[i] = item_at(array, i);
    return (int)count;
}

static void get_text(void *node, const char *name, char text[DK_AT_TEXT])
{
    const matvar_t *array = Mat_VarGetStructFieldByName(node, name, 0);
    const bool is_text = array && array->class_type == MAT_C_CHAR && count_items(array) > 0;
    const size_t width = is_text ? Mat_SizeOf(array->data_type) : 0;
    size_t length = 0;
    for (; width > 0 && length < array->nbytes / width && length + 1 < DK_AT_TEXT; length++) {
        const double code = item_at(array, length);
        const bool plain =
            code >= ' ' && (code < 127 || (array->data_type == MAT_T_UTF8 && code > 127));
        text[length] = (char)(plain ? (unsigned char)code : '?');
    }
    text[length] = '\0';
}

static void *get_child(void *node, const char *name)
{
    matvar_t *array = Mat_VarGetStructFieldByName(node, name, 0);
    return is_record(array) ? array : NULL;
}

dk_status dk_at_not_a_structure(size_t index)
{
    return DK_FAIL(DK_BAD_INPUT, "cell %zu is not a structure; is this an AT lattice?", index + 1);
}

static dk_status read_cells(dk_source *source, matvar_t *ring)
{
    static const dk_at_access access = {get_numbers, get_text, get_child};
    dk_at_reader reader = dk_at_begin(source);
    for (size_t i = 0; i < count_items(ring); i++) {
        matvar_t *cell = Mat_VarGetCell(ring, (int)i);
        if (!is_record(cell))
            return dk_at_not_a_structure(i);
        DK_TRY(dk_at_add_record(&reader, (dk_at_record){&access, cell}));
    }
    dk_at_end(&reader);
    return DK_OK;
}

void dk_at_offer_variable(dk_at_variables *v, const char *name)
{
    const size_t used = strlen(v->names);
    dk_format(v->names + used, sizeof v->names - used, "%s%s", v->count++ ? ", " : "", name);
    v->named = strcmp(name, v->asked ? v->asked : "RING") == 0;
}

dk_status dk_at_check_variables(const dk_at_variables *v)
{
    if (v->count == 0)
        return DK_FAIL(DK_BAD_INPUT, "the MAT-file holds no cell array, so no AT lattice");
    if (!v->named && (v->asked || v->count > 1))
        return DK_FAIL(DK_BAD_INPUT, "there is no variable %s; choose a sequence from: %s",
                       v->asked ? v->asked : "RING", v->names);
    return DK_OK;
}

static dk_status choose_variable(mat_t *file, const char *asked, matvar_t **chosen)
{
    dk_at_variables variables = {.asked = asked};
    for (matvar_t *variable; !variables.named && (variable = Mat_VarReadNext(file));) {
        const bool cell = variable->class_type == MAT_C_CELL && variable->name;
        Mat_VarFree(cell ? *chosen : variable);
        if (cell) {
            dk_at_offer_variable(&variables, variable->name);
            *chosen = variable;
        }
    }
    return dk_at_check_variables(&variables);
}

static dk_status read_file(dk_source *source, const char *path)
{
    matvar_t *ring = NULL;
    dk_hdf5_enter();
    mat_t *file = Mat_Open(path, MAT_ACC_RDONLY);
    dk_status status =
        file ? choose_variable(file, source->options.sequence, &ring) : dk_mat_damaged();
    if (status == DK_OK)
        status = read_cells(source, ring);
    Mat_VarFree(ring);
    if (file)
        Mat_Close(file);
    dk_hdf5_leave();
    return status;
}

/* matio reads only from a path, so the bytes get one. */
static dk_status read_bytes(dk_source *source, const dk_buffer *plain)
{
    char path[32];
    const int descriptor = memfd_create("lattice", MFD_CLOEXEC);
    dk_format(path, sizeof path, "/proc/self/fd/%d", descriptor);
    const dk_status status =
        write(descriptor, plain->data, plain->size) == (ssize_t)plain->size &&
                access(path, R_OK) == 0
            ? read_file(source, path)
            : DK_FAIL(DK_NO_MEMORY, "cannot unpack it to %s: %s", path, strerror(errno));
    if (descriptor >= 0)
        (void)close(descriptor);
    return status;
}

dk_status dk_read_at_mat(dk_source *source)
{
    const char *bytes = NULL;
    size_t size = 0;
    DK_TRY(dk_source_bytes(source, &bytes, &size));
    dk_buffer plain = {0};
    dk_status status = DK_OK;
    if (size > VERSION_BYTE && bytes[VERSION_BYTE] == 2)
        status = dk_read_at_mat73(source, bytes, size);
    else if ((status = dk_mat_unpack(bytes, size, &plain)) == DK_OK)
        status = read_bytes(source, &plain);
    dk_buffer_free(&plain);
    return status == DK_OK ? DK_OK : DK_FAIL_AT(status, "%s", source->input.path);
}
