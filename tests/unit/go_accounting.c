#include "import/go/accounting.h"
#include "import/go/id_map.h"

enum {
    START = 1000,
    MAIN = 1,
    WORKER = 7,
    TASK = 3,
};

static uint32_t stack_of(struct go_accounting *accounting, const char *entry, const char *function)
{
    const struct go_frame frames[] = {{.function = function}, {.function = entry}};
    return go_stack(accounting, frames, G_N_ELEMENTS(frames));
}

/*
 * The worker is created at 10, starts at 30, blocks at 100 inside a region, is woken at 400, runs
 * again at 450, and ends at 500. Main runs until 600, and then sleeps until the end, at 1000.
 */
static struct recording *play(struct import_options options)
{
    struct go_accounting *accounting = go_accounting_new(&options);
    uint32_t in_main = stack_of(accounting, "main", "unlock");
    uint32_t in_worker = stack_of(accounting, "work", "lock");
    go_begin(accounting, START);
    struct goroutine *first = go_status(accounting, START, MAIN, GO_RUNNING, GO_NO_STACK);
    go_task_begin(accounting, START + 5, first, TASK, 0, "job");
    struct goroutine *worker =
        go_create(accounting, START + 10,
                  (struct go_creation){WORKER, GO_RUNNABLE, in_worker, in_main, first});
    go_task_end(accounting, START + 20, TASK);
    go_change(accounting, START + 30, worker, GO_RUNNING, 0, GO_NO_STACK);
    go_region(accounting, START + 90, worker, 0, "step", true);
    go_change(accounting, START + 100, worker, GO_WAITING, go_reason(accounting, "sync"),
              in_worker);
    go_cpu_sample(accounting, START + 200, first, in_main);
    go_wake(accounting, START + 400, worker, in_main);
    go_change(accounting, START + 450, worker, GO_RUNNING, 0, GO_NO_STACK);
    go_region(accounting, START + 460, worker, 0, "step", false);
    go_change(accounting, START + 500, worker, GO_GONE, 0, GO_NO_STACK);
    g_assert_null(go_find(accounting, WORKER));
    go_change(accounting, START + 600, first, GO_WAITING, go_reason(accounting, "sleep"), in_main);
    go_reach(accounting, START + 1000);
    return go_accounting_finish(accounting);
}

static int64_t total(const struct recording *recording, const char *name, const char *metric)
{
    int64_t sum = 0;
    for (size_t i = 0; i < recording->profiles->len; i++) {
        const struct profile *profile = &g_array_index(recording->profiles, struct profile, i);
        const struct profile_metric *found = profile_find_metric(profile, metric);
        g_assert_cmpint(found->merge, ==, MERGE_SUM);
        g_autofree int64_t *values = column_unpack(&found->values, NULL);
        for (size_t row = 0; g_str_equal(profile->name, name) && row < found->values.count; row++)
            sum += values[row];
    }
    return sum;
}

static int64_t time_in(const struct recording *recording, enum activity activity)
{
    int64_t sum = 0;
    for (size_t i = 0; i < recording->goroutine_groups->len; i++)
        sum +=
            g_array_index(recording->goroutine_groups, struct goroutine_group, i).times[activity];
    return sum;
}

static void test_narrowing(void)
{
    static const struct {
        struct import_options options;
        int64_t running, start, block, sched, partial, samples;
    } cases[] = {
        {{0}, 720, 20, 300, 50, 400, 1},
        {{.goroutine = "7"}, 120, 20, 300, 50, 0, 0},
        {{.goroutine = "main"}, 600, 0, 0, 0, 400, 1},
        {{.region = "step"}, 20, 0, 300, 50, 0, 0},
        {{.task = "job"}, 135, 20, 300, 50, 0, 0},
        {{.task = "3", .goroutine = "main"}, 15, 0, 0, 0, 0, 0},
        {{.from = 250, .to = 420}, 170, 0, 150, 20, 0, 0},
        {{.region = "other"}, 0, 0, 0, 0, 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        OWNED(recording) recording = play(cases[i].options);
        g_assert_cmpint(time_in(recording, ACTIVITY_RUNNING), ==, cases[i].running);
        g_assert_cmpint(total(recording, "start", "delay"), ==, cases[i].start);
        g_assert_cmpint(total(recording, "block", "delay"), ==, cases[i].block);
        g_assert_cmpint(total(recording, "waker", "delay"), ==, cases[i].block);
        g_assert_cmpint(total(recording, "sched", "delay"), ==, cases[i].sched);
        g_assert_cmpint(total(recording, "partial", "delay"), ==, cases[i].partial);
        g_assert_cmpint(total(recording, "cpu", "count"), ==, cases[i].samples);
        for (enum activity wait = ACTIVITY_IO; wait < ACTIVITY_COUNT; wait++)
            g_assert_cmpint(time_in(recording, wait), ==,
                            total(recording, activity_names[wait], "delay"));
    }
}

static void test_a_wait_whose_end_is_lost_is_partial(void)
{
    const struct import_options options = {0};
    struct go_accounting *accounting = go_accounting_new(&options);
    struct goroutine *goroutine = go_status(accounting, 0, MAIN, GO_RUNNING, GO_NO_STACK);
    go_change(accounting, 10, goroutine, GO_WAITING, go_reason(accounting, "select"), GO_NO_STACK);
    go_status(accounting, 50, MAIN, GO_RUNNING, GO_NO_STACK);
    OWNED(recording) recording = go_accounting_finish(accounting);
    g_assert_cmpint(total(recording, "block", "count"), ==, 0);
    g_assert_cmpint(total(recording, "partial", "delay"), ==, 40);
}

static void test_ids_survive_removals(void)
{
    enum {
        COUNT = 5000
    };
    struct id_map map = {0};
    for (uint64_t i = 0; i < COUNT; i++)
        id_map_put(&map, (struct id_slot){i * i, {i + 1}});
    for (uint64_t i = 0; i < COUNT; i += 3)
        id_map_remove(&map, i * i);
    for (uint64_t i = 0; i < COUNT; i++)
        g_assert_cmpuint(id_map_get(&map, i * i).number, ==, i % 3 ? i + 1 : 0);
    id_map_clear(&map);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/go/narrowing", test_narrowing);
    g_test_add_func("/go/lost-end", test_a_wait_whose_end_is_lost_is_partial);
    g_test_add_func("/go/id-map", test_ids_survive_removals);
    return g_test_run();
}
