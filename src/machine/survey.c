#include "machine/survey.h"

#include <pwd.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/smaps.h"
#include "machine/status.h"
#include "profile/metric.h"

enum {
    MOST_THREADS = 16,
    PASSWD_ENTRY_SIZE = 4096,
};

struct survey {
    GArray *summaries;
    enum survey_depth depth;
    int next; /* the first that no thread has taken */
};

static void summary_clear(void *item)
{
    struct process_summary *summary = item;
    g_free(summary->user);
    g_free(summary->command);
}

static void set_times(struct process_summary *summary)
{
    int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
    struct timespec since_boot;
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    summary->cpu_time = summary->stat.cpu_ticks * tick;
    summary->age =
        since_boot.tv_sec * SECOND + since_boot.tv_nsec - (int64_t)summary->stat.start_ticks * tick;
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

static void read_pages(int memory_fd, struct process_summary *summary)
{
    struct mapping total;
    if (!smaps_read_total(memory_fd, &total))
        return;
    summary->rss = total.rss;
    summary->pss = total.pss;
    summary->uss = metric_add(total.private_clean, total.private_dirty);
    summary->swap = total.swap;
}

static bool read_memory(int memory_fd, enum survey_depth depth, struct process_summary *summary)
{
    struct process_status status;
    if (!process_read_status(memory_fd, &status))
        return false;
    /* Only a process without an address space lacks these fields. */
    bool has_memory = status.vm != METRIC_UNKNOWN;
    summary->user_id = status.user;
    summary->vm = has_memory ? status.vm : 0;
    summary->rss = has_memory ? status.rss : 0;
    summary->swap = has_memory ? status.swap : 0;
    summary->pss = summary->uss = has_memory ? METRIC_UNKNOWN : 0;
    if (has_memory && depth == SURVEY_PAGES)
        read_pages(memory_fd, summary);
    return true;
}

static bool summarise(int process_fd, enum survey_depth depth, bool with_command,
                      struct process_summary *summary)
{
    if (!process_read_stat(process_fd, &summary->stat))
        return false;
    set_times(summary);
    bool lost_main_thread = !summary->stat.vm && summary->stat.threads > 1;
    int thread_fd = lost_main_thread ? process_open_living_thread(process_fd) : -1;
    int memory_fd = thread_fd >= 0 ? thread_fd : process_fd;
    if (with_command)
        summary->command = read_command(memory_fd);
    bool done = read_memory(memory_fd, depth, summary);
    if (thread_fd >= 0)
        close(thread_fd);
    return done || (thread_fd >= 0 && read_memory(process_fd, depth, summary));
}

bool process_measure(int process_fd, struct process_summary *summary)
{
    *summary = (struct process_summary){0};
    return summarise(process_fd, SURVEY_COUNTERS, false, summary);
}

/* Sets the pid of each process that is gone to 0. */
static void *work(void *context)
{
    struct survey *survey = context;
    for (guint i; (i = g_atomic_int_add(&survey->next, 1)) < survey->summaries->len;) {
        struct process_summary *summary =
            &g_array_index(survey->summaries, struct process_summary, i);
        int fd = process_open(summary->pid);
        if (fd < 0 || !summarise(fd, survey->depth, true, summary))
            summary->pid = 0;
        if (fd >= 0)
            close(fd);
    }
    return NULL;
}

static void work_on_all_cores(struct survey *survey)
{
    GThread *helpers[MOST_THREADS] = {0};
    size_t count = MIN(MIN(g_get_num_processors(), MOST_THREADS), survey->summaries->len);
    for (size_t i = 1; i < count; i++)
        helpers[i] = g_thread_try_new("survey", work, survey, NULL);
    work(survey);
    for (size_t i = 1; i < count; i++)
        if (helpers[i])
            g_thread_join(helpers[i]);
}

static char *look_up_user(uid_t user_id)
{
    struct passwd entry, *found = NULL;
    char text[PASSWD_ENTRY_SIZE];
    getpwuid_r(user_id, &entry, text, sizeof text, &found);
    return found ? g_strdup(found->pw_name) : g_strdup_printf("%u", user_id);
}

static void name_users(GArray *summaries)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < summaries->len; i++) {
        struct process_summary *summary = &g_array_index(summaries, struct process_summary, i);
        const char *known = g_hash_table_lookup(names, &summary->user_id);
        summary->user = known ? g_strdup(known) : look_up_user((uid_t)summary->user_id);
        g_hash_table_insert(names, &summary->user_id, summary->user);
    }
}

GArray *processes_survey(const GArray *pids, enum survey_depth depth)
{
    GArray *summaries = g_array_new(FALSE, TRUE, sizeof(struct process_summary));
    g_array_set_clear_func(summaries, summary_clear);
    g_array_set_size(summaries, pids->len);
    for (size_t i = 0; i < pids->len; i++)
        g_array_index(summaries, struct process_summary, i).pid = g_array_index(pids, int, i);
    work_on_all_cores(&(struct survey){summaries, depth, 0});
    for (size_t i = summaries->len; i-- > 0;)
        if (!g_array_index(summaries, struct process_summary, i).pid)
            g_array_remove_index(summaries, i);
    name_users(summaries);
    return summaries;
}
