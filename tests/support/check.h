/* cmocka, with the assertions and scratch files that all tests share. */
#ifndef DK_TESTS_CHECK_H
#define DK_TESTS_CHECK_H

#include <driftkick/status.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(call) check_status((call), DK_OK, NULL, __FILE__, __LINE__)

/* The call fails with `status`, and its message holds `words`. */
#define assert_fails(call, status, words) check_status((call), status, words, __FILE__, __LINE__)

#define assert_near(value, expected, tolerance) \
    check_near(value, expected, tolerance, #value, __FILE__, __LINE__)

#define assert_between(value, low, high)                                                        \
    check_near((double)(value), 0.5 * (double)((high) + (low)), 0.5 * (double)((high) - (low)), \
               #value, __FILE__, __LINE__)

void check_status(dk_status status, dk_status expected, const char *words, const char *file,
                  int line);
void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line);

/* The path of `name` in a folder that goes when the program ends; valid for 8 more calls. */
const char *scratch_path(const char *name);

/* Write `text` there, and return the path. */
const char *scratch_file(const char *name, const char *text);

#endif
