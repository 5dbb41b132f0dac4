#include "base/error.h"

#include <stdio.h>
#include <string.h>

static _Thread_local char message[2048];

void dk_format_text(char *text, size_t size, const char *format, va_list arguments)
{
    (void)vsnprintf(text, size, format, arguments);
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 127)
            *c = '?';
}

void dk_format(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    dk_format_text(text, size, format, arguments);
    va_end(arguments);
}

__attribute__((format(printf, 1, 0))) static void
write_message(const char *format, va_list arguments, const char *cause)
{
    char text[sizeof message];
    dk_format_text(text, sizeof text, format, arguments);
    if (cause) {
        strncat(text, ": ", sizeof text - strlen(text) - 1);
        strncat(text, cause, sizeof text - strlen(text) - 1);
    }
    memcpy(message, text, strlen(text) + 1);
}

void dk_error_set(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments, NULL);
    va_end(arguments);
}

void dk_error_prefix(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments, message);
    va_end(arguments);
}

const char *dk_error_message(void)
{
    return message;
}

const char *dk_version(void)
{
    return DK_VERSION;
}
