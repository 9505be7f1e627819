#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/tabling.h"
#include "cli/terminal.h"
#include "view/stats_table.h"

struct series {
    struct machine *machine;
    int64_t interval, count; /* a count of 0 never ends */
    int64_t done, due;
    enum table_format format;
    struct output *output;
};

/* Sleeps until the next sample is due. False if there is to be none. */
static bool series_wait(struct series *series)
{
    if ((series->count && series->done == series->count) || series->output->failure)
        return false;
    /* After Ctrl-Z, or a slow reader, the samples that were missed are not made up for. */
    int64_t now = clock_now();
    series->due = (now - series->due < series->interval / 2 ? series->due : now) + series->interval;
    struct timespec due = {series->due / SECOND, series->due % SECOND};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
        continue;
    return true;
}

static void series_write(struct series *series, const struct table *table)
{
    table_write_part(table, series->format, series->done++ == 0, series->output);
    output_flush(series->output);
}

static gboolean watch_machine(struct series *series, GError **error)
{
    OWNED(usage) before = usage_read(series->machine, error);
    while (before && series_wait(series)) {
        struct usage *now = usage_read(series->machine, error);
        if (!now)
            return FALSE;
        OWNED(table)
        table = series->format == TABLE_JSON
                    ? machine_stats_object(clock_read(CLOCK_REALTIME), before, now)
                    : machine_stats_rows(clock_read(CLOCK_REALTIME), before, now);
        series_write(series, table);
        usage_free(before);
        before = now;
    }
    return before != NULL;
}

static bool measure_living(int process_fd, struct process_summary *summary)
{
    return process_measure(process_fd, summary) && !process_has_exited(&summary->stat);
}

static gboolean watch_process(struct series *series, int pid, GError **error)
{
    PROCESS_FD fd = machine_open_process(series->machine, pid);
    struct process_summary before, now;
    bool was_alive = fd >= 0 && measure_living(fd, &before);
    for (; was_alive && series_wait(series); before = now) {
        if (!measure_living(fd, &now)) {
            if (machine_check(series->machine, NULL))
                terminal_say("process %d has exited", pid);
            break;
        }
        OWNED(table) table = process_stats_row(clock_read(CLOCK_REALTIME), pid, &before, &now);
        series_write(series, table);
    }
    return machine_check(series->machine, error) &&
           (was_alive || fail(error, ERROR_FAILED, "process %d has exited", pid));
}

static int run_stats(const struct arguments *arguments, GError **error)
{
    OWNED(tabling) tabling = tabling_new(arguments, NULL, error);
    struct series series = {0};
    if (!tabling || !arguments_read_series(arguments, &series.interval, &series.count, error))
        return STATUS_USAGE;
    int pid = tabling->words->len ? tabling_choose_process(tabling, error) : 0;
    if (pid < 0)
        return STATUS_FAILED;
    series.machine = tabling->machine;
    series.format = tabling->format;
    series.output = destination_begin(tabling->destination, 0);
    series.output->progress = NULL;
    series.due = clock_now();
    gboolean done = pid ? watch_process(&series, pid, error) : watch_machine(&series, error);
    return !done || !destination_finish(tabling->destination, error);
}

const struct command stats_command = {
    .name = "stats",
    .id = COMMAND_STATS,
    .run = run_stats,
    .operands = "[PID]",
    .summary = "watch CPU and memory, of the machine or of a process",
    .description =
        "Prints each CPU's user, system and idle time and the machine's memory every\n"
        "second, until Ctrl-C. With a pid or a name: that process's CPU, threads, RSS\n"
        "and page faults, until it ends.\n"
        "Formats are text, csv and json, which is one object a line with all of meminfo.",
    .examples =
        {
            {"proclens stats postgres --every 5s", "watch whether a process grows"},
            {"proclens stats --count 60 --format csv", "log a minute of the whole machine"},
        },
};
