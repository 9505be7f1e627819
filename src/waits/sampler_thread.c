#include "waits/sampler_thread.h"
#include "waits/memory.h"

#include <unistd.h>

#include "waits/sampler_events.h"
#include "waits/sampler_sighting.h"

#define CHECK_INTERVAL (8 * MILLISECOND)
#define FIRST_REVIEW (10 * MILLISECOND)
/* With turns of this length, what an event adds to each switch is small. */
#define LONG_TURN (MILLISECOND / 2)

struct sampled_thread *sampled_thread_new(struct sampled_image *image, int process_fd, int tid,
                                          int64_t born, bool is_new)
{
    struct task_files files = task_files_make(process_fd, tid);
    struct task_counters counters;
    struct process_status status;
    struct process_stat stat;
    if (!task_read_counters(&files, &counters) || !task_read_status(&files, &status) ||
        !task_read_stat(&files, &stat) || stat.state == 'Z' ||
        sampled_image_is_replaced(image, &stat)) {
        task_files_close(&files);
        return NULL;
    }
    if (is_new) {
        int64_t tick = SECOND / sysconf(_SC_CLK_TCK), now = clock_now();
        int64_t earliest = (int64_t)stat.start_ticks * tick - (clock_read(CLOCK_BOOTTIME) - now);
        born =
            MIN(CLAMP(born, earliest, earliest + tick), now - counters.running - counters.runnable);
        counters = (struct task_counters){0};
    }
    struct sampled_thread *thread = g_new(struct sampled_thread, 1);
    *thread = (struct sampled_thread){
        .image = image,
        .files = files,
        .account =
            account_make(image->ledger, image->index, born, counters, is_new ? 0 : status.waits),
        .checked = born,
        .counters_checked = counters,
        .stacks = g_hash_table_new(NULL, NULL),
        .tripwire = -1,
    };
    g_strlcpy(thread->name, stat.name, sizeof thread->name);
    thread->account.life.name = thread->name;
    thread->account.life.tid = tid;
    thread->account.life.own_tid = status.own_tid > 0 ? (int)status.own_tid : tid;
    return thread;
}

bool sampled_image_is_replaced(const struct sampled_image *image, const struct process_stat *stat)
{
    return stat->code_start > 1 && (stat->code_start != image->stat.code_start ||
                                    stat->stack_start != image->stat.stack_start);
}

static void drop_tripwire(struct sampled_thread *thread)
{
    if (thread->tripwire >= 0)
        close(thread->tripwire);
    thread->tripwire = -1;
}

static void take_cpu_samples(struct sampled_thread *thread)
{
    struct image_code *code = &thread->image->code;
    struct code_stack stack;
    for (struct code_walk walk; thread->cpu && cpu_samples_take(thread->cpu, &walk);) {
        image_code_walk(code, thread->files.tid, walk, 0, &stack);
        if (image_code_doubts(code, &stack) &&
            image_code_refresh(code, thread->files.tid, code->vm, true))
            image_code_walk(code, thread->files.tid, walk, 0, &stack);
        image_code_name(code, &stack);
        account_see_running(&thread->account, wait_ledger_stack(thread->image->ledger, &stack),
                            CPU_SAMPLE_PERIOD);
    }
}

/* Opens the event for a thread that runs long between switches, and closes it for any other. */
static void choose_cpu_samples(struct sampled_thread *thread)
{
    struct task_counters now = thread->account.counters;
    int64_t ran = now.running - thread->counters_checked.running;
    int64_t turns = now.turns - thread->counters_checked.turns;
    if (ran < CPU_SAMPLE_PERIOD / 2)
        return;
    thread->counters_checked = now;
    if (thread->cpu && ran < turns * LONG_TURN / 2)
        g_clear_pointer(&thread->cpu, cpu_samples_free);
    else if (!thread->cpu && ran >= turns * LONG_TURN && thread->image->has_events)
        thread->cpu = cpu_samples_new(thread->files.tid);
}

static int64_t read_waits(const struct sampled_thread *thread)
{
    struct process_status status;
    return task_read_status(&thread->files, &status) ? status.waits : METRIC_UNKNOWN;
}

static enum look read_stat(struct sampled_thread *thread, struct process_stat *stat)
{
    if (!task_read_stat(&thread->files, stat) || stat->state == 'Z' || stat->state == 'X')
        return LOOK_GONE;
    if (sampled_image_is_replaced(thread->image, stat))
        return LOOK_EXEC;
    g_strlcpy(thread->name, stat->name, sizeof thread->name);
    return LOOK_CHANGED;
}

static enum look look_at_running(struct sampled_thread *thread)
{
    struct account *account = &thread->account;
    if (account->looked - MAX(thread->checked, account->wait_seen) < CHECK_INTERVAL)
        return LOOK_CHANGED;
    thread->checked = account->looked;
    struct process_stat stat;
    enum look look = read_stat(thread, &stat);
    int64_t waits = look == LOOK_CHANGED ? read_waits(thread) : METRIC_UNKNOWN;
    if (waits != METRIC_UNKNOWN) {
        account_check(account, waits);
        image_code_refresh(&thread->image->code, thread->files.tid, stat.vm, false);
    }
    return look;
}

static enum look look_at_blocked(struct sampled_thread *thread, struct sighting *sighting)
{
    struct account *account = &thread->account;
    struct process_stat stat;
    enum look look = read_stat(thread, &stat);
    if (look != LOOK_CHANGED || stat.code_start == 0 || (sighting->is_refused && stat.state == 'R'))
        return look;
    if (sighting->call.pc != thread->call.pc)
        drop_tripwire(thread);
    if (!sighting_is_usable(thread, sighting))
        return look;
    thread->image->was_refused |= sighting->is_refused;
    struct seen_wait wait = sighting_name(thread, sighting, &stat);
    if (thread->is_first_look)
        wait.state = STATE_PARTIAL;
    /* In a short time, few of the turns follow a preemption. */
    bool has_few_preemptions = account->counters.turns - account->wait_turns <= 1 ||
                               account->looked - account->wait_seen < CHECK_INTERVAL + account->gap;
    account_see_wait(account, wait, has_few_preemptions ? METRIC_UNKNOWN : read_waits(thread));
    thread->review_age = FIRST_REVIEW;
    return LOOK_CHANGED;
}

/* A long wait is worth more work, and may be the one that the thread dies in. */
static void review(struct sampled_thread *thread)
{
    struct account *account = &thread->account;
    thread->review_age = 4 * (account->looked - account->wait_seen);
    sighting_read_owner(thread);
    struct sighting sighting = {.counters = account->counters};
    struct process_stat stat;
    struct image_code *code = &thread->image->code;
    /* A library may have replaced another at the same address, and the stack look right. */
    thread->is_doubtful |= code->read_at < account->wait_seen
                               ? image_code_refresh(code, thread->files.tid, code->vm, true)
                               : code->changed_at > account->wait_seen;
    if (thread->is_doubtful && sighting_take(thread, &sighting) && sighting.is_sound &&
        read_stat(thread, &stat) == LOOK_CHANGED)
        account->wait.site = sighting_name(thread, &sighting, &stat).site;
    if (thread->tripwire >= 0 || !thread->image->has_events || !thread->call.pc)
        return;
    thread->tripwire = tripwire_open(thread->files.tid, thread->call.pc);
    /* If it came back before the tripwire was set, then that will never be hit. */
    struct task_counters counters;
    if (!task_read_counters(&thread->files, &counters) || counters.turns != account->counters.turns)
        drop_tripwire(thread);
}

enum look sampled_thread_look(struct sampled_thread *thread)
{
    struct account *account = &thread->account;
    struct task_counters counters;
    if (!task_read_counters(&thread->files, &counters))
        return LOOK_GONE;
    if (account->is_waiting && counters.turns == account->counters.turns) {
        account_look(account, clock_now(), account->counters);
        if (account->looked - account->wait_seen >= thread->review_age)
            review(thread);
        return LOOK_UNCHANGED;
    }
    struct sighting sighting;
    sighting.counters = counters;
    bool is_blocked = sighting_take(thread, &sighting);
    account_look(account, clock_now(), sighting.counters);
    if (thread->tripwire >= 0 && tripwire_was_hit(thread->tripwire)) {
        drop_tripwire(thread);
        thread->call.pc = 0;
    }
    enum look look = is_blocked ? look_at_blocked(thread, &sighting) : look_at_running(thread);
    thread->is_first_look = false;
    if (look == LOOK_CHANGED) {
        take_cpu_samples(thread);
        choose_cpu_samples(thread);
    }
    return look;
}

static bool dies_in_wait(const struct sampled_thread *thread, enum thread_end how)
{
    const struct account *account = &thread->account;
    if (thread->tripwire >= 0)
        return !tripwire_was_hit(thread->tripwire);
    if (!thread->call.pc)
        return false;
    /* A guess: the main thread came back and called exit, and so did the threads that it joins. */
    bool came_back = thread->files.tid == thread->image->pid || thread->image->main_joins;
    /* A thread that is killed gets one more turn, in which we may have seen it. */
    int64_t since_wait = account->looked - account->wait_seen - account->wait_claim;
    bool was_waiting = account->is_waiting || (account->wait_claim && since_wait <= account->gap);
    return was_waiting && how == END_WITH_OTHERS && (!came_back || account->life.owner);
}

int64_t sampled_thread_end(struct sampled_thread *thread, enum thread_end how)
{
    struct account *account = &thread->account;
    take_cpu_samples(thread);
    int64_t now = thread->gone ?: clock_now();
    bool lives = how == END_OF_RECORDING && !thread->gone;
    if (lives && account->is_waiting && thread->is_on_lock)
        account->life.owner =
            live_memory_mutex_blocker(thread->files.tid, thread->call.arguments[0]);
    if (lives)
        account_close(account, now, account->is_waiting);
    else
        account_close(account, account->looked + (now - account->looked) / 2,
                      dies_in_wait(thread, how));
    int64_t running = account->life.times[STATE_RUNNING];
    drop_tripwire(thread);
    g_clear_pointer(&thread->cpu, cpu_samples_free);
    g_hash_table_unref(thread->stacks);
    task_files_close(&thread->files);
    g_free(thread);
    return running;
}
