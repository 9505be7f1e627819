#include <sys/syscall.h>

#include "own_code.h"
#include "view_sample.h"
#include "waits/futex_kind.h"
#include "waits/ledger.h"

static struct sample *sample;
static struct wait_ledger *ledger;

static void begin(void)
{
    own_code_load();
    sample = sample_of_recorder("waits");
    sample_add_image(sample->recording, 100);
    sample_add_image(sample->recording, 200);
    ledger = wait_ledger_new(sample->recording, code);
}

static void end(void)
{
    wait_ledger_free(ledger);
    sample_free(sample);
    code_free(code);
    g_array_unref(regions);
}

static const char *folded(const char *profile, const char *metric)
{
    sample->query.profile = profile;
    sample->query.metric = metric;
    return sample_write(sample, "folded");
}

static OWN_FRAME uint32_t waiter(void)
{
    struct code_stack stack;
    own_stack(&stack, false);
    return wait_ledger_stack(ledger, &stack);
}

static inline __attribute__((always_inline)) uint32_t inlined(void)
{
    uint32_t stack = waiter();
    STAY();
    return stack;
}

static struct {
    char before[40];
    pthread_mutex_t lock;
} bank;

static uint32_t lock_at(const void *address)
{
    return wait_ledger_futex(ledger, SUBJECT_LOCK,
                             code_locate_variable(code, regions, (uint64_t)address));
}

static void test_paths(void)
{
    begin();
    uint32_t stack = waiter(), lost = wait_ledger_label(ledger, "[stack lost]");
    struct wait_site lock = {0, stack, SYS_futex, lock_at(&bank.lock)};
    struct wait_site pipe = {1, lost, SYS_read, wait_ledger_file(ledger, "pipe", NULL)};
    struct wait_site outside = {1, lost, CALL_NONE, 0};
    wait_ledger_add_wait(ledger, STATE_BLOCK, lock, (struct wait_amount){30, 1});
    wait_ledger_add_wait(ledger, STATE_BLOCK, lock, (struct wait_amount){40, 2});
    wait_ledger_add_wait(ledger, STATE_BLOCK,
                         (struct wait_site){0, lost, SYS_futex, lock_at(&lock)},
                         (struct wait_amount){1, 1});
    wait_ledger_add_waker(ledger, lock, 1, inlined(), (struct wait_amount){70, 3});
    wait_ledger_add_wait(ledger, STATE_IO, pipe, (struct wait_amount){5, 1});
    wait_ledger_add_calls(ledger, pipe, (struct wait_amount){2, 9});
    wait_ledger_add_wait(ledger, STATE_IO, outside, (struct wait_amount){3, 1});
    wait_ledger_add_wait(ledger, STATE_SCHED, outside, (struct wait_amount){4, 1});
    wait_ledger_finish(ledger, NULL);

    assert_matches(folded("block", "delay"),
                   "^_start;.*;test_paths;waiter;\\[futex];\\[mutex bank\\+0x28] 70$");
    assert_matches(folded("block", "count"), "^\\[stack lost];\\[futex];\\[mutex] 1$");
    assert_matches(folded("waker", "delay"), ";test_paths;inlined;waiter 70$");
    assert_matches(folded("handover", "count"),
                   "0x28];\\[ended by];waiter;inlined;test_paths;.*;_start 3$");
    assert_matches(folded("io", "delay"), "^\\[stack lost];\\[page fault] 3$");
    assert_matches(folded("syscall", "delay"), "\\[read];\\[pipe] 7$");
    g_assert_cmpstr(folded("syscall", "count"), ==, "[stack lost];[read];[pipe] 9\n");
    g_assert_cmpstr(folded("sched", "delay"), ==, "[stack lost] 4\n");
    g_assert_cmpstr(folded("sleep", "delay"), ==, "");
    end();
}

static void test_generated_and_unknown(void)
{
    begin();
    struct code_stack stack = {{LOCATION_GENERATED | 4096, LOCATION_GENERATED | 8192}, 2, false};
    wait_ledger_add_running(ledger,
                            (struct wait_site){0, wait_ledger_stack(ledger, &stack), CALL_NONE, 0},
                            (struct wait_amount){8, 1});
    wait_ledger_set_unknown(ledger, "waker", NULL);
    wait_ledger_finish(ledger, NULL);
    g_assert_cmpstr(folded("cpu", "delay"), ==, "[stack cut];[generated code] 8\n");
    sample->query =
        (struct query){.shown = sample->query.shown, .profile = "waker", .process = "200"};
    OWNED(view) view = query_run(&sample->query, NULL);
    g_assert_cmpint(view->metrics[0].total[0], ==, METRIC_UNKNOWN);
    end();
}

static void add_blocked(uint32_t image, int tid, uint32_t object)
{
    struct wait_site site = {image, wait_ledger_label(ledger, "[here]"), SYS_futex, object};
    wait_ledger_add_thread(ledger, &(struct wait_thread){image, tid, 2, "blocked", .waited = 5,
                                                         .site = site, .owner = 1});
}

static void test_threads(void)
{
    begin();
    wait_ledger_add_thread(ledger, &(struct wait_thread){0, 100, 1, .name = "holder"});
    add_blocked(0, 101, lock_at(&bank.lock));
    add_blocked(0, 102, wait_ledger_futex(ledger, SUBJECT_FUTEX, 0));
    for (int tid = 1000; tid < 31000; tid++)
        wait_ledger_add_thread(
            ledger, &(struct wait_thread){1, tid, tid - 900, "brief", .times[STATE_SLEEP] = 2});
    add_blocked(1, 201, lock_at(&bank.lock));
    wait_ledger_finish(ledger, NULL);

    const GArray *list = sample->recording->thread_lives;
    const struct thread_life *lives = (const struct thread_life *)list->data;
    g_assert_cmpuint(list->len, ==, 10002);
    g_assert_true(lives[1].holder_tid == 100 && lives[1].node != lives[2].node);
    g_assert_cmpint(lives[2].holder_tid, ==, 0);
    g_assert_true(lives[10000].tid == 0 && lives[10000].count == 30000 - 9997);
    g_assert_cmpint(lives[10000].times[ACTIVITY_SLEEP], ==, 2 * lives[10000].count);
    g_assert_true(lives[10001].tid == 201 && lives[10001].holder_tid == 0);
    g_assert_cmpuint(lives[10001].tree, !=, lives[1].tree);
    end();
}

static void test_many_files(void)
{
    begin();
    uint32_t first = wait_ledger_file(ledger, "file", "first"), last = 0;
    for (int i = 0; i < 10000; i++) {
        g_autofree char *name = g_strdup_printf("%d", i);
        last = wait_ledger_file(ledger, "file", name);
    }
    g_assert_cmpuint(last, ==, wait_ledger_file(ledger, "file", NULL));
    g_assert_cmpuint(first, ==, wait_ledger_file(ledger, "file", "first"));
    end();
}

static void test_kinds(void)
{
    static const struct {
        const char *stack; /* the leaf first */
        enum wait_subject subject;
        const char *label;
    } cases[] = {
        {"__GI___lll_lock_wait ___pthread_mutex_lock", SUBJECT_FUTEX, "[mutex x+0x2c]"},
        {"__futex_abstimed_wait_common pthread_cond_wait", SUBJECT_LOCK, "[condition x]"},
        {"__lll_lock_wait pthread_cond_wait", SUBJECT_LOCK, "[mutex x+0x2c]"},
        {"libc.so.6+0x10 pthread_cond_wait", SUBJECT_LOCK, "[mutex x+0x2c]"},
        {"libc.so.6+0x10 pthread_cond_timedwait", SUBJECT_FUTEX, "[condition x]"},
        {"libc.so.6+0x10 main", SUBJECT_THREAD, "[join]"},
        {"pthread_cond_wait init pthread_once", SUBJECT_FUTEX, "[condition x]"},
        {"pthread_cond_timedwait take_gil", SUBJECT_FUTEX, "[mutex x+0x2c]"},
        {"pthread_cond_wait std::__1::__shared_mutex_base::lock", SUBJECT_FUTEX, "[rwlock x]"},
        {"sem_wait", SUBJECT_FUTEX, "[semaphore x+0x28]"},
        {"syscall <std::sys::sync::condvar::futex::Condvar>::wait", SUBJECT_LOCK, "[condition x]"},
        {"runtime.futex runtime.futexsleep runtime.notesleep", SUBJECT_FUTEX, "[condition x]"},
        {"syscall main", SUBJECT_FUTEX, "[futex x+0x2c]"},
    };
    OWNED(recording) recording = recording_new("waits");
    g_autoptr(GHashTable) memo = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) names = g_strsplit(cases[i].stack, " ", 0);
        uint32_t stack[FUTEX_KIND_DEPTH];
        size_t depth = 0;
        for (; names[depth]; depth++)
            stack[depth] = sample_frame(&recording->frames, names[depth], 0);
        g_autofree char *label = futex_label(
            futex_kind_of(&recording->frames, stack, depth, cases[i].subject, memo), "x", 44);
        g_assert_cmpstr(label, ==, cases[i].label);
    }
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/ledger/paths", test_paths);
    g_test_add_func("/ledger/generated-and-unknown", test_generated_and_unknown);
    g_test_add_func("/ledger/threads", test_threads);
    g_test_add_func("/ledger/many-files", test_many_files);
    g_test_add_func("/ledger/kinds", test_kinds);
    return g_test_run();
}
