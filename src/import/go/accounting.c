#include "import/go/accounting.h"

#include <inttypes.h>

#include "import/go/ledger.h"

enum {
    /* A trace does not give the rate of its CPU samples. This is that of runtime/pprof. */
    SAMPLE_PERIOD = 10 * 1000 * 1000,
};

struct go_accounting *go_accounting_new(const struct import_options *options)
{
    struct go_accounting *accounting = g_new(struct go_accounting, 1);
    *accounting = (struct go_accounting){.recording = recording_new("go"),
                                         .options = options,
                                         .spare_lives = g_ptr_array_new_with_free_func(g_free)};
    accounting->recording->start_time = 0;
    wait_sites_init(&accounting->sites, &accounting->recording->frames);
    narrowing_init(accounting);
    return accounting;
}

void go_accounting_free(struct go_accounting *accounting)
{
    for (size_t i = 0; i < accounting->lives.size; i++) {
        struct life *life = accounting->lives.slots[i].pointer;
        if (life && life->postponed)
            g_array_unref(life->postponed);
        g_free(life);
    }
    g_ptr_array_unref(accounting->spare_lives);
    id_map_clear(&accounting->lives);
    id_map_clear(&accounting->group_by_function);
    id_map_clear(&accounting->tasks);
    wait_sites_clear(&accounting->sites);
    g_clear_pointer(&accounting->recording, recording_free);
    g_free(accounting);
}

struct recording *go_recording(struct go_accounting *accounting)
{
    return accounting->recording;
}

void go_damage(struct go_accounting *accounting, uint64_t offset, const char *cause)
{
    if (!accounting->is_damaged)
        recording_add_note(accounting->recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "the trace %s at byte %" PRIu64 "; all that could be read is counted",
                           cause, offset);
    accounting->is_damaged = true;
}

void go_begin(struct go_accounting *accounting, int64_t time)
{
    accounting->start = accounting->end = time;
}

void go_reach(struct go_accounting *accounting, int64_t time)
{
    accounting->end = MAX(accounting->end, time);
}

uint32_t go_stack(struct go_accounting *accounting, const struct go_frame *frames, size_t count)
{
    return wait_sites_add_stack(&accounting->sites, frames, count);
}

uint32_t go_reason(struct go_accounting *accounting, const char *text)
{
    return wait_sites_add_reason(&accounting->sites, text);
}

struct goroutine *go_find(struct go_accounting *accounting, uint64_t id)
{
    return id_map_get(&accounting->lives, id).pointer;
}

static inline void charge(struct go_accounting *accounting, struct life *life, uint32_t site,
                          unsigned tally, int64_t delay)
{
    if (accounting->is_narrowed)
        narrowing_charge(accounting, life, site, tally, delay);
    else
        wait_sites_charge(&accounting->sites, site, tally, delay);
}

/* Returns how much of the interval counted. */
static inline int64_t close_interval(struct go_accounting *accounting, struct life *life,
                                     int64_t time)
{
    time = MAX(time, life->goroutine.since);
    go_reach(accounting, time);
    int64_t delay = accounting->is_narrowed ? narrowing_take_delay(accounting, life, time)
                                            : time - life->goroutine.since;
    life->goroutine.since = time;
    life->times[life->activity] += delay;
    if (delay && life->activity != ACTIVITY_RUNNING)
        charge(accounting, life, life->site, life->activity, delay);
    return delay;
}

/* Go's tools ignore all before a goroutine's first run, so their profiles must not get that here.
 */
static inline void open_interval(struct go_accounting *accounting, struct life *life,
                                 enum go_state state, uint32_t reason, uint32_t stack)
{
    life->goroutine.state = state;
    life->site = stack;
    if (state == GO_RUNNING) {
        life->activity = ACTIVITY_RUNNING;
        life->has_run = true;
    } else if (state == GO_WAITING) {
        life->activity = accounting->sites.reasons[reason].activity;
        life->site = wait_sites_find(&accounting->sites, stack, reason);
    } else if (!life->has_run) {
        life->activity = ACTIVITY_START;
    } else {
        life->activity = state == GO_SYSCALL ? ACTIVITY_SYSCALL : ACTIVITY_SCHED;
    }
}

static struct goroutine_group *find_group(struct go_accounting *accounting, uint32_t function)
{
    GArray *groups = accounting->recording->goroutine_groups;
    size_t number = id_map_get(&accounting->group_by_function, function).number;
    if (!number) {
        number =
            g_array_append_vals(groups, &(struct goroutine_group){.function = function}, 1)->len;
        id_map_put(&accounting->group_by_function, (struct id_slot){function, {number}});
    }
    return &g_array_index(groups, struct goroutine_group, number - 1);
}

static void add_to_group(struct go_accounting *accounting, struct life *life)
{
    if (accounting->is_narrowed) {
        narrowing_decide(accounting, life);
        static const int64_t no_times[ACTIVITY_COUNT];
        if (!narrowing_chooses(accounting, life) || !memcmp(life->times, no_times, sizeof no_times))
            return;
    }
    struct goroutine_group *group = find_group(accounting, life->function);
    group->count++;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        delay_add(&group->times[i], life->times[i]);
}

static void end_life(struct go_accounting *accounting, struct life *life)
{
    add_to_group(accounting, life);
    life->goroutine.state = GO_GONE;
    id_map_remove(&accounting->lives, life->goroutine.id);
    g_ptr_array_add(accounting->spare_lives, life);
}

void go_name(struct go_accounting *accounting, struct goroutine *goroutine, uint32_t stack)
{
    struct life *life = life_of(goroutine);
    if (life->function)
        return;
    life->function = wait_sites_get(&accounting->sites, stack)->entry;
    if (life->function && life->postponed)
        narrowing_decide(accounting, life);
}

void go_lose_track(struct goroutine *goroutine)
{
    if (goroutine->state != GO_RUNNING)
        life_of(goroutine)->activity = ACTIVITY_PARTIAL;
}

struct goroutine *go_create(struct go_accounting *accounting, int64_t time,
                            struct go_creation creation)
{
    bool is_in_task = creation.creator && ((const struct life *)creation.creator)->task_depth;
    struct goroutine *namesake = go_find(accounting, creation.id);
    if (namesake) {
        go_lose_track(namesake);
        go_change(accounting, time, namesake, GO_GONE, 0, GO_NO_STACK);
    }
    GPtrArray *spares = accounting->spare_lives;
    struct life *life =
        spares->len ? g_ptr_array_steal_index_fast(spares, spares->len - 1) : g_new(struct life, 1);
    *life = (struct life){.goroutine = {.id = creation.id, .since = time},
                          .counted_until = time,
                          .task_depth = is_in_task};
    id_map_put(&accounting->lives, (struct id_slot){creation.id, {.pointer = life}});
    go_reach(accounting, time);
    go_name(accounting, &life->goroutine, creation.entry_stack);
    open_interval(accounting, life, creation.state ?: GO_WAITING, 0, creation.creator_stack);
    if (creation.state == GO_WAITING)
        life->activity = ACTIVITY_START;
    return &life->goroutine;
}

struct goroutine *go_status(struct go_accounting *accounting, int64_t time, uint64_t id,
                            enum go_state state, uint32_t stack)
{
    struct goroutine *goroutine = go_find(accounting, id);
    if (!goroutine) {
        goroutine = go_create(accounting, accounting->start,
                              (struct go_creation){.id = id, .state = state});
        go_lose_track(goroutine);
    } else if (goroutine->state != state) {
        go_lose_track(goroutine);
        go_change(accounting, time, goroutine, state, 0, stack);
        go_lose_track(goroutine);
    }
    struct life *life = life_of(goroutine);
    if (life->activity == ACTIVITY_PARTIAL && life->site == GO_NO_STACK)
        life->site = stack;
    go_name(accounting, goroutine, stack);
    go_reach(accounting, time);
    return goroutine;
}

void go_change(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
               enum go_state state, uint32_t reason, uint32_t stack)
{
    if (goroutine->state == GO_GONE)
        return;
    go_name(accounting, goroutine, stack);
    close_interval(accounting, life_of(goroutine), time);
    if (state == GO_GONE)
        end_life(accounting, life_of(goroutine));
    else
        open_interval(accounting, life_of(goroutine), state, reason, stack);
}

void go_wake(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
             uint32_t waker_stack)
{
    if (goroutine->state == GO_GONE)
        return;
    struct life *life = life_of(goroutine);
    int64_t delay = close_interval(accounting, life, time);
    if (delay && life->activity == ACTIVITY_BLOCK) {
        uint32_t reason = wait_sites_get(&accounting->sites, life->site)->reason;
        charge(accounting, life, wait_sites_find(&accounting->sites, waker_stack, reason),
               TALLY_WAKER, delay);
    }
    open_interval(accounting, life, GO_RUNNABLE, 0, waker_stack);
}

void go_cpu_sample(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
                   uint32_t stack)
{
    struct life nobody = {0}, *life = goroutine ? life_of(goroutine) : &nobody;
    if (!accounting->is_narrowed || narrowing_covers(accounting, life, time))
        charge(accounting, life, stack, TALLY_CPU, SAMPLE_PERIOD);
}

static gint compare_groups(gconstpointer a, gconstpointer b)
{
    uint32_t first = ((const struct goroutine_group *)a)->function;
    uint32_t second = ((const struct goroutine_group *)b)->function;
    return (first > second) - (first < second);
}

struct recording *go_accounting_finish(struct go_accounting *accounting)
{
    struct recording *recording = accounting->recording;
    for (size_t i = 0; i < accounting->lives.size; i++) {
        struct life *life = accounting->lives.slots[i].pointer;
        if (!life)
            continue;
        go_lose_track(&life->goroutine);
        close_interval(accounting, life, accounting->end);
        add_to_group(accounting, life);
    }
    g_array_sort(recording->goroutine_groups, compare_groups);
    if (accounting->is_narrowed && !recording->goroutine_groups->len)
        recording_add_note(
            recording, NOTE_HINT, NO_IMAGE,
            "nothing in the trace is in the chosen goroutine, region, task and time");
    recording->duration = accounting->end - accounting->start;
    recording_add_snapshot(recording, (struct snapshot){.time = recording->duration});
    wait_sites_write(&accounting->sites, recording);
    accounting->recording = NULL;
    go_accounting_free(accounting);
    return recording;
}
