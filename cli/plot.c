/* The plots are written once, in the Python package. This hands over to it. */
#include "command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* python -m driftkick.plot, but with nothing imported from the working directory, and with one
 * line where that cannot run. Any Python can parse it. */
static char script[] =
    "import sys\n"
    "sys.path[:] = [folder for folder in sys.path if folder]\n"
    "import signal\n"
    "if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:\n"
    "    signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
    "try:\n"
    "    from driftkick.plot.command import main\n"
    "except ImportError as error:\n"
    "    sys.exit('driftkick: plot needs the Python package driftkick, which %s cannot import '\n"
    "             '(%s); install it there, or set DRIFTKICK_PYTHON to a Python that has it'\n"
    "             % (sys.executable, error))\n"
    "sys.exit(main())\n";

int run_plot(int argc, char **argv)
{
    char *python = getenv("DRIFTKICK_PYTHON");
    char **arguments = calloc((size_t)argc + 3, sizeof *arguments);
    python = python && *python ? python : "python3";
    if (arguments) {
        arguments[0] = python;
        arguments[1] = "-c";
        arguments[2] = script;
        for (int i = 1; i < argc; i++)
            arguments[i + 2] = argv[i];
        execvp(python, arguments);
    }
    say("plot needs Python, and cannot run %s: %s; set DRIFTKICK_PYTHON to a Python that has the "
        "package driftkick",
        python, strerror(errno));
    free(arguments);
    return EXIT_FAILURE;
}
