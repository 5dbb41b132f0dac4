#include "command.h"
#include "progress.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "Usage: driftkick COMMAND [OPTIONS]\n"
                            "\n"
                            "  track     track particles through a ring or a line\n"
                            "  optics    compute its orbit, Twiss functions and equilibrium\n"
                            "  convert   write it in another code's format\n"
                            "  plot      draw a result of track or optics\n"
                            "  devices   list the processors and GPUs that can be used\n"
                            "\n"
                            "'driftkick COMMAND --help' lists a command's options.\n"
                            "'driftkick --version' gives the release.\n";

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    progress_clear();
    (void)fputs("driftkick: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
}

int check(dk_status status)
{
    if (status == DK_OK)
        return 0;
    if (status == DK_INTERRUPTED)
        return check_interrupted();
    say("%s", dk_error_message());
    return status == DK_BAD_INPUT ? EXIT_BAD_INPUT : EXIT_FAILURE;
}

void print_json(json_object *object)
{
    puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                    JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
}

static int run_command(int argc, char **argv)
{
    const char *name = argv[0];
    if (strcmp(name, "track") == 0)
        return run_track(argc, argv);
    if (strcmp(name, "optics") == 0)
        return run_optics(argc, argv);
    if (strcmp(name, "convert") == 0)
        return run_convert(argc, argv);
    if (strcmp(name, "plot") == 0)
        return run_plot(argc, argv);
    if (strcmp(name, "devices") == 0)
        return run_devices(argc, argv);
    if (strcmp(name, "--version") == 0)
        printf("driftkick %s\n", dk_version());
    else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        (void)fputs(usage, stdout);
    else
        return BAD_INPUT("unknown command '%s'; 'driftkick --help' lists them", name);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fputs(usage, stderr);
        return EXIT_BAD_INPUT;
    }
    TRY(run_command(argc - 1, argv + 1));
    if (fflush(stdout) == 0)
        return 0;
    say("standard output: cannot write it: %s", strerror(errno));
    return EXIT_FAILURE;
}
