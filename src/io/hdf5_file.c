#include "io/hdf5_file.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static H5E_auto2_t printer;
static void *printer_data;

bool dk_looks_like_hdf5(const char *start)
{
    return strncmp(start, "\x89HDF", 4) == 0;
}

void dk_hdf5_enter(void)
{
    pthread_mutex_lock(&lock);
    H5Eget_auto2(H5E_DEFAULT, &printer, &printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void dk_hdf5_leave(void)
{
    H5Eset_auto2(H5E_DEFAULT, printer, printer_data);
    pthread_mutex_unlock(&lock);
}

hid_t dk_hdf5_check(dk_hdf5 *h, hid_t result)
{
    h->failed = h->failed || result < 0;
    return result;
}

void dk_hdf5_close(dk_hdf5 *h, hid_t id)
{
    if (id > 0)
        dk_hdf5_check(h, H5Idec_ref(id));
}

/* Without times, so that equal runs give equal files. */
static hid_t untimed(dk_hdf5 *h, hid_t list_class)
{
    const hid_t list = dk_hdf5_check(h, H5Pcreate(list_class));
    dk_hdf5_check(h, H5Pset_obj_track_times(list, false));
    return list;
}

hid_t dk_hdf5_group(dk_hdf5 *h, hid_t parent, const char *name)
{
    const hid_t list = untimed(h, H5P_GROUP_CREATE);
    const hid_t group = dk_hdf5_check(h, H5Gcreate2(parent, name, H5P_DEFAULT, list, H5P_DEFAULT));
    dk_hdf5_close(h, list);
    return group;
}

void dk_hdf5_attribute(dk_hdf5 *h, hid_t object, const char *name, hid_t type, const void *values,
                       hsize_t count)
{
    const hid_t space = count > 0 ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    dk_hdf5_check(h, H5Awrite(attribute, type, values));
    dk_hdf5_close(h, attribute);
    dk_hdf5_close(h, space);
}

void dk_hdf5_number(dk_hdf5 *h, hid_t object, const char *name, double value)
{
    dk_hdf5_attribute(h, object, name, H5T_NATIVE_DOUBLE, &value, 0);
}

void dk_hdf5_text(dk_hdf5 *h, hid_t object, const char *name, const char *text)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    dk_hdf5_check(h, H5Tset_size(type, strlen(text) + 1));
    dk_hdf5_attribute(h, object, name, type, text, 0);
    dk_hdf5_close(h, type);
}

static void read_scalar(hid_t object, const char *name, hid_t type, void *value)
{
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, type, value);
    H5Sclose(space);
    H5Aclose(attribute);
}

void dk_hdf5_read_number(hid_t object, const char *name, double *value)
{
    read_scalar(object, name, H5T_NATIVE_DOUBLE, value);
}

void dk_hdf5_read_text(hid_t object, const char *name, char *text, size_t size)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    read_scalar(object, name, type, text);
    H5Tclose(type);
}

hid_t dk_hdf5_column(dk_hdf5 *h, hid_t parent, const char *name, hid_t type, hsize_t count,
                     hsize_t chunk)
{
    const hid_t space = H5Screate_simple(1, &count, chunk > 0 ? &(hsize_t){H5S_UNLIMITED} : NULL);
    const hid_t list = untimed(h, H5P_DATASET_CREATE);
    if (chunk > 0)
        dk_hdf5_check(h, H5Pset_chunk(list, 1, &chunk));
    const hid_t column = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, list, H5P_DEFAULT);
    dk_hdf5_close(h, list);
    dk_hdf5_close(h, space);
    return dk_hdf5_check(h, column);
}

typedef struct {
    hid_t memory, file;
} spaces;

static spaces select_items(dk_hdf5 *h, hid_t column, hsize_t first, hsize_t count)
{
    const spaces s = {H5Screate_simple(1, &count, NULL), H5Dget_space(column)};
    dk_hdf5_check(h, H5Sselect_hyperslab(s.file, H5S_SELECT_SET, &first, NULL, &count, NULL));
    return s;
}

void dk_hdf5_extend(dk_hdf5 *h, hid_t column, hid_t type, hsize_t first, hsize_t count,
                    const void *items)
{
    if (first > 0)
        dk_hdf5_check(h, H5Dset_extent(column, &(hsize_t){first + count}));
    const spaces s = select_items(h, column, first, count);
    dk_hdf5_check(h, H5Dwrite(column, type, s.memory, s.file, H5P_DEFAULT, items));
    dk_hdf5_close(h, s.memory);
    dk_hdf5_close(h, s.file);
}

hid_t dk_hdf5_open_column(dk_hdf5 *h, hid_t parent, const char *name, hsize_t *count)
{
    const hid_t column = H5Dopen2(parent, name, H5P_DEFAULT), space = H5Dget_space(column);
    *count = 0;
    dk_hdf5_check(h, H5Sget_simple_extent_ndims(space) == 1
                         ? H5Sget_simple_extent_dims(space, count, NULL)
                         : -1);
    dk_hdf5_close(h, space);
    return column;
}

void dk_hdf5_read(dk_hdf5 *h, hid_t column, hid_t type, hsize_t first, hsize_t count, void *items)
{
    const spaces s = select_items(h, column, first, count);
    dk_hdf5_check(h, H5Dread(column, type, s.memory, s.file, H5P_DEFAULT, items));
    dk_hdf5_close(h, s.memory);
    dk_hdf5_close(h, s.file);
}
