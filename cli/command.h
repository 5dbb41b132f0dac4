/* What the commands share. They use only the library's public interface. */
#ifndef DK_CLI_COMMAND_H
#define DK_CLI_COMMAND_H

#include <driftkick/driftkick.h>

#include <json.h>

enum { EXIT_BAD_INPUT = 2 };

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Each takes its own name as argv[0], and returns the exit code, as do most functions here. */
int run_track(int argc, char **argv);
int run_optics(int argc, char **argv);
int run_convert(int argc, char **argv);
int run_plot(int argc, char **argv);
int run_devices(int argc, char **argv);

#define TRY(call)                  \
    do {                           \
        const int tried_ = (call); \
        if (tried_ != 0)           \
            return tried_;         \
    } while (0)

/* "driftkick: ..." on standard error. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define BAD_INPUT(...) (say(__VA_ARGS__), EXIT_BAD_INPUT)

/* Say the library's message, if the status is a failure. */
int check(dk_status status);

/* On standard output; frees it. */
void print_json(json_object *object);

#endif
