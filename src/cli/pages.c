#include "cli/commands.h"
#include "cli/showing.h"
#include "jobs/pages_job.h"
#include "view/pages_summary.h"

static int run_pages(const struct arguments *arguments, GError **error)
{
    OWNED(showing) showing = showing_for_recorder(arguments, "pages", error);
    if (!showing)
        return STATUS_USAGE;
    OWNED(machine) machine = arguments_machine(arguments, error);
    if (!machine)
        return STATUS_FAILED;
    g_autoptr(GPtrArray) words = arguments_processes(arguments);
    const char *chosen[] = {showing->query.metric ?: profile_type_find("pages")->metrics[0], NULL};
    struct pages_job job = {
        .machine = machine,
        .words = words,
        .tree = arguments_get(arguments, OPTION_TREE) != NULL,
        .by = arguments_get(arguments, OPTION_BY),
        .metrics = showing->format ? chosen : pages_overview_metrics,
        .by_image = showing->query.process != NULL,
        .path = showing->recording_path,
        .progress = showing->query.progress,
    };
    if (showing->query.all_metrics)
        job.metrics = NULL;
    OWNED(recording) recording = pages_job_run(&job, error);
    return recording ? showing_present_one(showing, recording, error) : STATUS_FAILED;
}

const struct command pages_command = {
    .name = "pages",
    .id = COMMAND_PAGES,
    .run = run_pages,
    .operands = "[PID...]",
    .summary = "show what each process, file, section and symbol costs in RAM",
    .description =
        "Reads the page tables of some processes, or of all. A name means all that have\n"
        "it. --by takes any of process, file, segment, section, symbol, mapping, user,\n"
        "program, cgroup and sharers, in any order; the default is process,file.\n"
        "Without root, what cannot be known of shared pages is shown as unknown.",
    .examples =
        {
            {"proclens pages --by file", "find the files that take the most RAM on this machine"},
            {"proclens pages nginx", "see what ending every nginx process would give back"},
            {"proclens pages 1234 --by file,section,symbol --focus libssl --metric rss",
             "list the parts of a library that are really in RAM"},
            {"proclens pages 1234 --tree --by process,file,section --metric written",
             "show what each worker has made dirty"},
        },
};
