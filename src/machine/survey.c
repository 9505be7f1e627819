#include "machine/survey.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "machine/android.h"
#include "machine/remote/process.h"
#include "machine/smaps.h"
#include "machine/status.h"
#include "machine/users.h"
#include "profile/metric.h"

#define READ_TO_MEASURE READ_UPTIME, READ_FILE("status")

struct survey {
    struct machine *machine;
    GArray *summaries;
    enum survey_depth depth;
};

static void summary_clear(void *item)
{
    struct process_summary *summary = item;
    g_free(summary->user);
    g_free(summary->command);
}

static void set_times(int process_fd, struct process_summary *summary)
{
    int64_t tick = SECOND / machine_facts(process_machine(process_fd))->ticks_per_second;
    int64_t most = INT64_MAX / tick;
    summary->cpu_time = CLAMP(summary->stat.cpu_ticks, 0, most) * tick;
    summary->age = process_read_clock(process_fd) -
                   (int64_t)MIN(summary->stat.start_ticks, (uint64_t)most) * tick;
}

/* A program that sets its title leaves NULs where its arguments were. */
static char *read_command(int process_fd)
{
    size_t size = 0;
    char *text = process_read(process_fd, "cmdline", &size) ?: g_strdup("");
    while (size && !text[size - 1])
        size--;
    for (size_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = ' ';
    return text;
}

/* status is read last, so that it tells whether a walk failed because the process exited. */
static bool read_memory(int memory_fd, enum survey_depth depth, struct process_summary *summary)
{
    struct mapping total;
    struct process_status status;
    bool walked = depth == SURVEY_PAGES && smaps_read_total(memory_fd, &total);
    if (!process_read_status(memory_fd, &status))
        return false;
    summary->user_id = status.user;
    /* Only a process without an address space lacks this field. Its sizes stay 0. */
    if (status.vm == METRIC_UNKNOWN)
        return true;
    summary->vm = status.vm;
    summary->rss = walked ? total.rss : status.rss;
    summary->page_tables = status.page_tables;
    summary->swap = walked ? total.swap : status.swap;
    summary->pss = walked ? total.pss : METRIC_UNKNOWN;
    summary->uss = walked ? metric_add(total.private_clean, total.private_dirty) : METRIC_UNKNOWN;
    return true;
}

static bool summarise(int process_fd, enum survey_depth depth, bool with_command,
                      struct process_summary *summary)
{
    if (!process_read_stat(process_fd, &summary->stat))
        return false;
    set_times(process_fd, summary);
    bool lost_main_thread = !summary->stat.vm && summary->stat.threads > 1;
    PROCESS_FD thread_fd = lost_main_thread ? process_open_living_thread(process_fd) : -1;
    int memory_fd = thread_fd >= 0 ? thread_fd : process_fd;
    if (with_command)
        summary->command = read_command(memory_fd);
    return read_memory(memory_fd, depth, summary) ||
           (thread_fd >= 0 && read_memory(process_fd, depth, summary));
}

bool process_measure(int process_fd, struct process_summary *summary)
{
    *summary = (struct process_summary){0};
    PROCESS_FD remote_fd = remote_process_with(process_fd, (const char *[]){READ_TO_MEASURE, NULL});
    return summarise(process_is_remote(process_fd) ? remote_fd : process_fd, SURVEY_COUNTERS, false,
                     summary);
}

/* Sets the pid of a process that is gone to 0. */
static void survey_one(void *context, size_t index)
{
    const struct survey *survey = context;
    struct process_summary *summary =
        &g_array_index(survey->summaries, struct process_summary, index);
    PROCESS_FD fd = machine_open_process(survey->machine, summary->pid);
    if (fd < 0 || !summarise(fd, survey->depth, true, summary))
        summary->pid = 0;
    else if (machine_facts(survey->machine)->is_android)
        android_complete_name(summary->stat.name, sizeof summary->stat.name, summary->command);
}

static void name_users(struct machine *machine, GArray *summaries)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < summaries->len; i++) {
        struct process_summary *summary = &g_array_index(summaries, struct process_summary, i);
        const char *known = g_hash_table_lookup(names, &summary->user_id);
        summary->user = known ? g_strdup(known) : user_name(machine, summary->user_id);
        g_hash_table_insert(names, &summary->user_id, summary->user);
    }
}

GArray *processes_survey(struct machine *machine, const GArray *pids, enum survey_depth depth)
{
    const char *readings[] = {depth == SURVEY_PAGES ? READ_FILE("smaps_rollup") : "",
                              READ_TO_MEASURE, READ_FILE("cmdline"), NULL};
    OWNED(machine) read = machine_read_ahead(machine, pids, readings);
    g_autoptr(GArray) all = pids ? NULL : machine_list_processes(read);
    pids = pids ?: all;
    GArray *summaries = g_array_new(FALSE, TRUE, sizeof(struct process_summary));
    g_array_set_clear_func(summaries, summary_clear);
    g_array_set_size(summaries, pids->len);
    for (size_t i = 0; i < pids->len; i++)
        g_array_index(summaries, struct process_summary, i).pid = g_array_index(pids, int, i);
    parallel_for(pids->len, survey_one, &(struct survey){read, summaries, depth});
    for (size_t i = summaries->len; i-- > 0;)
        if (!g_array_index(summaries, struct process_summary, i).pid)
            g_array_remove_index(summaries, i);
    name_users(machine, summaries);
    return summaries;
}
