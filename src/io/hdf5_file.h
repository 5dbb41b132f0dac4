/* HDF5 without its printing, and with failures that stick, so that callers check once. */
#ifndef DK_IO_HDF5_FILE_H
#define DK_IO_HDF5_FILE_H

#include <hdf5.h>
#include <stdbool.h>

/* From the first four bytes of a file. */
bool dk_looks_like_hdf5(const char *start);

/* Around every use of HDF5: one thread at a time, as most builds need, and no printing. */
void dk_hdf5_enter(void);
void dk_hdf5_leave(void);

typedef struct {
    hid_t file;
    bool failed;
} dk_hdf5;

/* The result, after noting whether it is a failure. */
hid_t dk_hdf5_check(dk_hdf5 *h, hid_t result);

/* Close an identifier of any kind, unless it is a failure's. */
void dk_hdf5_close(dk_hdf5 *h, hid_t id);

hid_t dk_hdf5_group(dk_hdf5 *h, hid_t parent, const char *name);

/* Attributes. A count of 0 makes a scalar. */
void dk_hdf5_attribute(dk_hdf5 *h, hid_t object, const char *name, hid_t type, const void *values,
                       hsize_t count);
void dk_hdf5_number(dk_hdf5 *h, hid_t object, const char *name, double value);
void dk_hdf5_text(dk_hdf5 *h, hid_t object, const char *name, const char *text);

/* These leave the value as it is if the attribute is absent or of another kind. */
void dk_hdf5_read_number(hid_t object, const char *name, double *value);
void dk_hdf5_read_text(hid_t object, const char *name, char *text, size_t size);

/* A dataset of `count` items in one dimension. It grows `chunk` items at a time, unless that is 0.
 */
hid_t dk_hdf5_column(dk_hdf5 *h, hid_t parent, const char *name, hid_t type, hsize_t count,
                     hsize_t chunk);

/* Write items first to first + count - 1, which fill the dataset or follow its end. */
void dk_hdf5_extend(dk_hdf5 *h, hid_t column, hid_t type, hsize_t first, hsize_t count,
                    const void *items);

/* A dataset of one dimension, and its number of items. */
hid_t dk_hdf5_open_column(dk_hdf5 *h, hid_t parent, const char *name, hsize_t *count);
void dk_hdf5_read(dk_hdf5 *h, hid_t column, hid_t type, hsize_t first, hsize_t count, void *items);

#endif
