#include "base/number.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static locale_t c_locale;

static void make_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t dk_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return c_locale;
}

bool dk_parse_double(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod_l(text, &end, dk_c_locale());
    return end != text && *end == '\0';
}

bool dk_parse_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0;
}
