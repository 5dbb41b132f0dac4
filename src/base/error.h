/* How the library reports a failure: a status, and a message kept for the calling thread. */
#ifndef DK_BASE_ERROR_H
#define DK_BASE_ERROR_H

#include <driftkick/status.h>

#include <stdarg.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* vsnprintf, after which control characters, which may come from a file, become '?'. */
void dk_format_text(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

void dk_format(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Replace the message. */
void dk_error_set(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Put "<where>: " before the message. */
void dk_error_prefix(const char *format, ...) __attribute__((format(printf, 1, 2)));

#ifdef __cplusplus
}
#endif

/* Both give `status`, for use in a return statement. */
#define DK_FAIL(status, ...) (dk_error_set(__VA_ARGS__), (dk_status)(status))
#define DK_FAIL_AT(status, ...) (dk_error_prefix(__VA_ARGS__), (dk_status)(status))

#define DK_OUT_OF_MEMORY() DK_FAIL(DK_NO_MEMORY, "out of memory")

#define DK_TRY(call)                     \
    do {                                 \
        const dk_status tried_ = (call); \
        if (tried_ != DK_OK)             \
            return tried_;               \
    } while (0)

#endif
