#include "cli/commands.h"
#include "cli/recorder.h"
#include "files/collector.h"

static int run_files(const struct arguments *arguments, GError **error)
{
    return recorder_run(&files_collector, NULL, arguments, error);
}

const struct command files_command = {
    .name = "files",
    .id = COMMAND_FILES,
    .run = run_files,
    .runs_program = true,
    .operands = "[--] CMD [ARG...]",
    .summary = "run a command, and record every file that it touches",
    .description =
        "Runs CMD, and records the files that it and its children read, write, run or\n"
        "look for. It sees static and Go programs too, and needs no root. A summary goes\n"
        "to stderr, and the recording to proclens.<program>.<pid>.lens. The exit status\n"
        "is as for 'proclens heap'.",
    .examples =
        {
            {"proclens files -- make -j2", "see what a build reads and writes"},
            {"proclens files --format paths -- ./server --check", "list the files that it read"},
            {"proclens files --profile missing --format tree -- git status",
             "see where it looks for files that are not there"},
            {"proclens files --format tar -o root.tar -- python3 script.py",
             "pack all that the command needs"},
        },
};
