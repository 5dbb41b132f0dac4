#ifndef DK_LATTICE_FORMATS_MAT_FILE_H
#define DK_LATTICE_FORMATS_MAT_FILE_H

#include "base/buffer.h"

/* Copy a version 5 MAT-file into `plain` with its variables inflated, and check that every size in
 * it fits. matio reads a truncated or damaged file without a word, believes any size that it is
 * told, and is many times slower on compressed cells. */
dk_status dk_mat_unpack(const char *bytes, size_t size, dk_buffer *plain);

/* The failure for a file that does not hold what it says. */
dk_status dk_mat_damaged(void);

#endif
