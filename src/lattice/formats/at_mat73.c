/* AT's MAT-files of version 7.3, which are HDF5: a cell array is a dataset of references, and a
 * structure is a group. matio reads them too, but in a time that grows as the square of the cells.
 */
#include "base/error.h"
#include "io/hdf5_file.h"
#include "lattice/formats/at_mat.h"
#include "lattice/formats/mat_file.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBERS = 1 << 16 }; /* that are read of one attribute */

static bool has_class(hid_t object, const char *class_name)
{
    char found[16] = "";
    dk_hdf5_read_text(object, "MATLAB_class", found, sizeof found);
    return strcmp(found, class_name) == 0;
}

static hssize_t count_items(hid_t dataset)
{
    const hid_t space = H5Dget_space(dataset);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    return H5Aexists(dataset, "MATLAB_empty") > 0 ? 0 : count;
}

/* The numbers of a field, or the codes of its text. A node is an open group. */
static int read_field(void *node, const char *name, bool text, double *values, int room)
{
    const hid_t group = *(hid_t *)node;
    if (H5Lexists(group, name, H5P_DEFAULT) <= 0)
        return DK_AT_ABSENT;
    const hid_t field = H5Oopen(group, name, H5P_DEFAULT);
    const hssize_t count = count_items(field);
    bool valid = count >= 0 && count <= MAX_NUMBERS && has_class(field, "char") == text;
    if (valid && count > 0 && room > 0) {
        double *all = malloc((size_t)count * sizeof *all);
        valid = all && H5Dread(field, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, all) >= 0;
        if (valid)
            memcpy(values, all, (size_t)(count < room ? count : room) * sizeof *all);
        free(all);
    }
    H5Oclose(field);
    return valid || count == 0 ? (int)count : DK_AT_NOT_NUMBERS;
}

static int get_numbers(void *node, const char *name, double *values, int room)
{
    return read_field(node, name, false, values, room);
}

static void get_text(void *node, const char *name, char text[DK_AT_TEXT])
{
    double codes[DK_AT_TEXT - 1] = {0};
    const int count = read_field(node, name, true, codes, DK_AT_TEXT - 1);
    int length = 0;
    for (; length < count && length < DK_AT_TEXT - 1; length++)
        text[length] = (char)(codes[length] >= ' ' && codes[length] < 127 ? codes[length] : '?');
    text[length] = '\0';
}

/* A cell's node has room for one child after it. */
static void *get_child(void *node, const char *name)
{
    hid_t *groups = node;
    H5Oclose(groups[1]);
    groups[1] = H5Gopen2(groups[0], name, H5P_DEFAULT);
    return groups[1] > 0 ? &groups[1] : NULL;
}

static dk_status read_cell(dk_at_reader *reader, hid_t ring, const hobj_ref_t *cell, size_t index)
{
    static const dk_at_access access = {get_numbers, get_text, get_child};
    hid_t groups[2] = {H5Rdereference2(ring, H5P_DEFAULT, H5R_OBJECT, cell), H5I_INVALID_HID};
    const dk_status status = H5Iget_type(groups[0]) == H5I_GROUP
                                 ? dk_at_add_record(reader, (dk_at_record){&access, groups})
                                 : dk_at_not_a_structure(index);
    H5Oclose(groups[1]);
    H5Oclose(groups[0]);
    return status;
}

static dk_status read_cells(dk_source *source, hid_t ring)
{
    const size_t count = (size_t)count_items(ring);
    if (count > DK_MAX_ELEMENTS)
        return DK_FAIL(DK_BAD_INPUT, "there are more cells than the limit of %d", DK_MAX_ELEMENTS);
    hobj_ref_t *cells = calloc(count + 1, sizeof *cells);
    if (!cells)
        return DK_OUT_OF_MEMORY();
    dk_status status = DK_OK;
    if (count > 0 && H5Dread(ring, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells) < 0)
        status = dk_mat_damaged();
    dk_at_reader reader = dk_at_begin(source);
    for (size_t i = 0; i < count && status == DK_OK; i++)
        status = read_cell(&reader, ring, &cells[i], i);
    dk_at_end(&reader);
    free(cells);
    return status;
}

static dk_status read_variables(dk_source *source, hid_t file)
{
    dk_at_variables variables = {.asked = source->options.sequence};
    hid_t ring = H5I_INVALID_HID;
    char name[DK_AT_TEXT];
    for (hsize_t i = 0;
         !variables.named && H5Lget_name_by_idx(file, ".", H5_INDEX_NAME, H5_ITER_INC, i, name,
                                                sizeof name, H5P_DEFAULT) > 0;
         i++) {
        const hid_t variable = H5Oopen(file, name, H5P_DEFAULT);
        const bool cell = has_class(variable, "cell");
        H5Oclose(cell ? ring : variable);
        if (cell) {
            dk_at_offer_variable(&variables, name);
            ring = variable;
        }
    }
    dk_status status = dk_at_check_variables(&variables);
    if (status == DK_OK)
        status = read_cells(source, ring);
    H5Oclose(ring);
    return status;
}

dk_status dk_read_at_mat73(dk_source *source, const char *bytes, size_t size)
{
    dk_hdf5_enter();
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1 << 20, false);
    H5Pset_file_image(access, (void *)bytes, size);
    /* The driver refuses the name of a file that exists, and none does below a device. */
    const hid_t file = H5Fopen("/dev/null/image", H5F_ACC_RDONLY, access);
    H5Pclose(access);
    const dk_status status = file < 0 ? dk_mat_damaged() : read_variables(source, file);
    H5Fclose(file);
    dk_hdf5_leave();
    return status;
}
