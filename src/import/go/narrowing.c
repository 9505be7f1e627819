/*
 * A goroutine is inside a task while it is in one of the task's regions, from when it begins the
 * task until that ends, and for its whole life if its creator was inside.
 */
#include "import/go/ledger.h"

struct postponed_charge {
    uint32_t site, tally;
    int64_t delay;
};

static uint64_t id_in(const char *text)
{
    guint64 id = 0;
    return text && g_ascii_string_to_unsigned(text, 10, 1, UINT64_MAX, &id, NULL) ? id : 0;
}

void narrowing_init(struct go_accounting *accounting)
{
    accounting->is_narrowed = import_options_narrow(accounting->options);
    accounting->chosen_goroutine = id_in(accounting->options->goroutine);
    accounting->chosen_task = id_in(accounting->options->task);
}

static bool is_inside(const struct import_options *options, const struct life *life)
{
    return (!options->region || life->region_depth) && (!options->task || life->task_depth);
}

static int64_t within_window(const struct go_accounting *accounting, int64_t time)
{
    const struct import_options *options = accounting->options;
    return MAX(MIN(time - accounting->start, options->to ?: INT64_MAX), options->from);
}

static void count_until(const struct go_accounting *accounting, struct life *life, int64_t time)
{
    if (time <= life->counted_until)
        return;
    if (is_inside(accounting->options, life))
        life->counted +=
            within_window(accounting, time) - within_window(accounting, life->counted_until);
    life->counted_until = time;
}

int64_t narrowing_take_delay(struct go_accounting *accounting, struct life *life, int64_t time)
{
    count_until(accounting, life, time);
    int64_t delay = life->counted;
    life->counted = 0;
    return delay;
}

bool narrowing_covers(const struct go_accounting *accounting, const struct life *life, int64_t time)
{
    return is_inside(accounting->options, life) &&
           within_window(accounting, time) == time - accounting->start;
}

bool narrowing_chooses(const struct go_accounting *accounting, const struct life *life)
{
    if (accounting->chosen_goroutine)
        return life->goroutine.id == accounting->chosen_goroutine;
    const char *name = accounting->options->goroutine;
    return !name ||
           g_str_equal(name, frames_string(&accounting->recording->frames, life->function));
}

void narrowing_charge(struct go_accounting *accounting, struct life *life, uint32_t site,
                      unsigned tally, int64_t delay)
{
    if (narrowing_chooses(accounting, life)) {
        wait_sites_charge(&accounting->sites, site, tally, delay);
    } else if (!accounting->chosen_goroutine && !life->function && life->goroutine.state) {
        if (!life->postponed)
            life->postponed = g_array_new(FALSE, FALSE, sizeof(struct postponed_charge));
        g_array_append_vals(life->postponed, (&(struct postponed_charge){site, tally, delay}), 1);
    }
}

void narrowing_decide(struct go_accounting *accounting, struct life *life)
{
    g_autoptr(GArray) charges = g_steal_pointer(&life->postponed);
    if (!charges || !narrowing_chooses(accounting, life))
        return;
    for (size_t i = 0; i < charges->len; i++) {
        struct postponed_charge charge = g_array_index(charges, struct postponed_charge, i);
        wait_sites_charge(&accounting->sites, charge.site, charge.tally, charge.delay);
    }
}

static bool is_chosen_task(const struct go_accounting *accounting, uint64_t task)
{
    return task && (task == accounting->chosen_task || id_map_get(&accounting->tasks, task).number);
}

static void step(uint32_t *depth, bool enters)
{
    if (enters)
        ++*depth;
    else if (*depth)
        --*depth;
}

void go_region(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
               uint64_t task, const char *name, bool begins)
{
    if (!accounting->is_narrowed || !goroutine)
        return;
    struct life *life = life_of(goroutine);
    count_until(accounting, life, time);
    if (is_chosen_task(accounting, task))
        step(&life->task_depth, begins);
    if (!name || g_strcmp0(name, accounting->options->region) != 0)
        return;
    if (!begins && !life->region_depth)
        recording_add_note(accounting->recording, NOTE_HINT, NO_IMAGE,
                           "regions that began before the trace did are left out");
    step(&life->region_depth, begins);
}

void go_task_begin(struct go_accounting *accounting, int64_t time, struct goroutine *goroutine,
                   uint64_t task, uint64_t parent, const char *name)
{
    const char *chosen = accounting->options->task;
    if (!chosen || !(is_chosen_task(accounting, task) || is_chosen_task(accounting, parent) ||
                     g_strcmp0(name, chosen) == 0))
        return;
    uint64_t owner = goroutine ? goroutine->id : 0;
    id_map_put(&accounting->tasks, (struct id_slot){task, {MAX(owner + 1, 1)}});
    if (goroutine) {
        count_until(accounting, life_of(goroutine), time);
        step(&life_of(goroutine)->task_depth, true);
    }
}

/* The task stays chosen, because its regions and subtasks may outlast it. */
void go_task_end(struct go_accounting *accounting, int64_t time, uint64_t task)
{
    uint64_t owner = id_map_get(&accounting->tasks, task).number;
    struct goroutine *goroutine = owner > 1 ? go_find(accounting, owner - 1) : NULL;
    if (!goroutine)
        return;
    id_map_put(&accounting->tasks, (struct id_slot){task, {1}});
    count_until(accounting, life_of(goroutine), time);
    step(&life_of(goroutine)->task_depth, false);
}
