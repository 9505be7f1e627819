#include "waits/sampler_process.h"

#include <unistd.h>

#include "base/text.h"
#include "machine/process_choice.h"

#define IDLE_AGE (20 * MILLISECOND)
#define CLOCK_INTERVAL (10 * MILLISECOND)
/* Less is no more than the totals' lag, and the last moments of the threads that were seen. */
#define LEAST_MISSED (10 * MILLISECOND)

static struct image *described(const struct sampled_process *process)
{
    return &g_array_index(process->sampling->task.recording->images, struct image,
                          process->image.index);
}

static void add_thread(struct sampled_process *process, int tid, int64_t born, bool is_new)
{
    if (g_hash_table_contains(process->tids, GINT_TO_POINTER(tid)))
        return;
    struct sampled_thread *thread =
        sampled_thread_new(&process->image, process->fd, tid, is_new ? born : clock_now(), is_new);
    if (!thread)
        return;
    g_hash_table_add(process->tids, GINT_TO_POINTER(tid));
    g_ptr_array_add(process->threads, thread);
}

void sampled_process_add_thread(struct sampled_process *process, int tid, int64_t born)
{
    if (!process->awaits_exec)
        add_thread(process, tid, born, true);
}

static void add_threads(struct sampled_process *process, int64_t born, bool are_new)
{
    g_autoptr(GArray) tids = process_threads(process->fd);
    for (size_t i = 0; !process->awaits_exec && i < tids->len; i++)
        add_thread(process, g_array_index(tids, int, i), born, are_new);
}

void sampled_process_add_threads(struct sampled_process *process, int64_t born)
{
    add_threads(process, born, true);
}

static void read_clock(struct sampled_process *process)
{
    /* The clock goes by the pid, which may have been used again. */
    int64_t time = clock_read(process->clock);
    if (faccessat(process->fd, "stat", F_OK, 0) == 0)
        process->clock_last = MAX(process->clock_last, time);
    process->clock_read_at = clock_now();
}

/* False if no thread has the process's memory any more. `about` may be NULL. */
static bool read_living(const struct sampled_process *process, struct process_stat *stat,
                        struct image *about)
{
    *stat = (struct process_stat){0};
    process_read_stat(process->fd, stat);
    int living_fd = stat->vm ? -1 : process_open_living_thread(process->fd);
    if (about)
        *about = process_describe(process->pid, living_fd < 0 ? process->fd : living_fd);
    if (living_fd >= 0) {
        process_read_stat(living_fd, stat);
        close(living_fd);
    }
    return stat->vm;
}

/* Reads what the process runs now. */
static struct image describe(struct sampled_process *process)
{
    struct sampled_image *image = &process->image;
    struct image about;
    read_living(process, &image->stat, &about);
    image_code_clear(&image->code);
    image->code = image_code_make(&process->sampling->files, &about,
                                  image->stat.stack_start && image->stat.stack_start <= UINT32_MAX);
    image->was_refused = image->main_joins = false;
    return about;
}

static void begin_image(struct sampled_process *process, int64_t now, uint32_t exec_number)
{
    const struct wait_task *task = &process->sampling->task;
    struct image about = describe(process);
    about.started = MAX(now - task->origin, 0);
    about.exec_number = exec_number;
    process->image.index = recording_add_image(task->recording, about);
}

/* The command may be gone before we see it. */
static void name_after_command(struct image *about, char **command)
{
    g_free(about->name);
    g_free(about->executable);
    g_strfreev(about->arguments);
    about->name = g_strdup(text_base_name(command[0]));
    about->executable = g_strdup("");
    about->arguments = g_strdupv(command);
}

struct sampled_process *sampled_process_new(struct sampling *sampling, int pid, int fd,
                                            enum process_origin origin, int64_t born)
{
    struct sampled_process *process = g_new(struct sampled_process, 1);
    *process = (struct sampled_process){.sampling = sampling,
                                        .pid = pid,
                                        .fd = fd,
                                        .image = {.pid = pid,
                                                  .ledger = sampling->task.ledger,
                                                  .objects = sampling->objects,
                                                  .has_events = sampling->has_events},
                                        .threads = g_ptr_array_new(),
                                        .tids = g_hash_table_new(NULL, NULL),
                                        .awaits_exec = origin == PROCESS_AWAITED};
    clock_getcpuclockid(pid, &process->clock);
    begin_image(process, born, 0);
    if (process->awaits_exec && sampling->task.recording->command)
        name_after_command(described(process), sampling->task.recording->command);
    add_threads(process, born, origin == PROCESS_NEW);
    for (size_t i = 0; i < process->threads->len; i++)
        ((struct sampled_thread *)process->threads->pdata[i])->is_first_look =
            origin == PROCESS_OLD;
    read_clock(process);
    process->clock_start = origin == PROCESS_NEW ? 0 : process->clock_last;
    return process;
}

void sampling_add_missed(struct sampling *sampling, uint32_t image, const char *label,
                         int64_t total, int64_t seen)
{
    int64_t time = total - seen;
    if (time < LEAST_MISSED + seen / 50)
        return;
    struct wait_ledger *ledger = sampling->task.ledger;
    wait_ledger_add_running(
        ledger, (struct wait_site){image, wait_ledger_label(ledger, label), CALL_NONE, 0},
        (struct wait_amount){time, 0});
    wait_ledger_add_thread(
        ledger, &(struct wait_thread){.image = image, .name = label, .times[STATE_RUNNING] = time});
    sampling->running += time;
    recording_add_note(sampling->task.recording, NOTE_INCOMPLETE, NO_IMAGE,
                       "%s has the running time of those that began or ended between two samples; "
                       "their waits are missing, and proclens as root records them",
                       label);
}

static void end_thread(struct sampled_process *process, size_t index, enum thread_end how)
{
    struct sampled_thread *thread = g_ptr_array_steal_index_fast(process->threads, index);
    g_hash_table_remove(process->tids, GINT_TO_POINTER(thread->files.tid));
    int64_t running = sampled_thread_end(thread, how);
    process->running += running;
    process->sampling->running += running;
}

static void end_image(struct sampled_process *process, enum thread_end how)
{
    struct sampling *sampling = process->sampling;
    while (process->threads->len)
        end_thread(process, process->threads->len - 1, how);
    read_clock(process);
    sampling_add_missed(sampling, process->image.index, "[short-lived threads]",
                        process->clock_last - process->clock_start, process->running);
    process->clock_start = process->clock_last;
    process->running = 0;
    described(process)->ended = clock_now() - sampling->task.origin;
    perf_map_add_notes(process->image.code.names, sampling->task.recording);
    if (process->image.was_refused)
        recording_add_note(
            sampling->task.recording, NOTE_INCOMPLETE, NO_IMAGE,
            "the waits of %s are under [not permitted], since it is setuid, protects "
            "its memory or is hidden by a security policy; run proclens with sudo",
            described(process)->name);
}

static void follow_exec(struct sampled_process *process)
{
    end_image(process, END_WITH_OTHERS);
    described(process)->ending = ENDING_EXEC;
    int64_t now = clock_now();
    begin_image(process, now, described(process)->exec_number + 1);
    add_thread(process, process->pid, now, false);
    add_threads(process, now, true);
}

static bool await_exec(struct sampled_process *process)
{
    struct process_stat stat;
    if (!read_living(process, &stat, NULL))
        return false;
    if (stat.code_start != 1 && !sampled_image_is_replaced(&process->image, &stat))
        return true;
    struct image about = describe(process);
    int64_t now = clock_now();
    if (about.arguments[0]) {
        image_clear(described(process));
        *described(process) = about;
    } else {
        image_clear(&about);
    }
    process->awaits_exec = false;
    add_thread(process, process->pid, now, false);
    add_threads(process, now, true);
    return true;
}

static bool is_due(struct sampling *sampling, const struct sampled_thread *thread)
{
    const struct account *account = &thread->account;
    bool is_idle = account->is_waiting && account->looked - account->wait_seen > IDLE_AGE;
    ++*(is_idle ? &sampling->idle_count : &sampling->busy_count);
    return !is_idle || thread->gone ||
           (sampling->round + thread->files.tid) % sampling->idle_stride == 0;
}

bool sampled_process_look(struct sampled_process *process)
{
    if (process->awaits_exec)
        return await_exec(process);
    bool has_changed = false, is_alive = false;
    struct process_stat stat;
    for (size_t i = process->threads->len; i-- > 0;) {
        struct sampled_thread *thread = process->threads->pdata[i];
        enum look look =
            is_due(process->sampling, thread) ? sampled_thread_look(thread) : LOOK_UNCHANGED;
        has_changed |= look != LOOK_UNCHANGED;
        if (look == LOOK_EXEC) {
            follow_exec(process);
            return true;
        }
        if (look != LOOK_GONE)
            continue;
        /* Once a round, since a process's stat takes longer with each thread that it has. */
        is_alive = is_alive || read_living(process, &stat, NULL);
        if (!is_alive) {
            while (process->threads->len)
                end_thread(process, process->threads->len - 1, END_WITH_OTHERS);
            return false;
        }
        /* The thread that calls exit may outlast those that it kills, so wait for one round. */
        if (thread->gone)
            end_thread(process, i, END_ALONE);
        else
            thread->gone = clock_now();
    }
    if (has_changed && clock_now() - process->clock_read_at > CLOCK_INTERVAL)
        read_clock(process);
    if (!process->threads->len)
        add_threads(process, clock_now(), true);
    return process->threads->len;
}

void sampled_process_end(struct sampled_process *process)
{
    end_image(process, END_OF_RECORDING);
    image_code_clear(&process->image.code);
    g_ptr_array_unref(process->threads);
    g_hash_table_unref(process->tids);
    close(process->fd);
    g_free(process);
}
