#include "support/check.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

void check_status(dk_status status, dk_status expected, const char *words, const char *file,
                  int line)
{
    if (status == expected && (!words || strstr(dk_error_message(), words)))
        return;
    print_error("status %d (%s), expected %d (%s)\n", status, status ? dk_error_message() : "",
                expected, words ? words : "");
    _fail(file, line);
}

void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line)
{
    if (fabs(value - expected) <= tolerance)
        return;
    print_error("%s is %.17g, expected %.17g within %g\n", what, value, expected, tolerance);
    _fail(file, line);
}

static char folder[] = "/tmp/driftkick-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    static char paths[9][PATH_MAX];
    static unsigned calls;
    if (calls == 0) {
        assert_non_null(mkdtemp(folder));
        assert_int_equal(atexit(remove_folder), 0);
    }
    char *path = paths[calls++ % 9];
    (void)snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return path;
}

const char *scratch_file(const char *name, const char *text)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
    return path;
}
