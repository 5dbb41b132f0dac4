/* Numbers as text, with a decimal point whatever the program's locale. */
#ifndef DK_BASE_NUMBER_H
#define DK_BASE_NUMBER_H

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>

/* The "C" locale, for uselocale. */
locale_t dk_c_locale(void);

/* True if all of `text` is one number. "nan" and "inf" count; the caller judges them. */
bool dk_parse_double(const char *text, double *value);
bool dk_parse_integer(const char *text, int64_t *value);

#endif
