#include "waits/sampler_account.h"

#include "base/clock.h"

/* So many looks would hardly all miss waits like the two that were seen. */
#define MOST_MISSES 8
#define LONGEST_TICK (10 * MILLISECOND)

static struct wait_site labelled(const struct account *account, const char *label, uint32_t call)
{
    return (struct wait_site){account->life.image, wait_ledger_label(account->ledger, label), call,
                              0};
}

struct account account_make(struct wait_ledger *ledger, uint32_t image, int64_t born,
                            struct task_counters counters, int64_t waits)
{
    struct account account = {.ledger = ledger,
                              .life.image = image,
                              .born = born,
                              .looked = born,
                              .counters = counters,
                              .wait_seen = born,
                              .wait_turns = counters.turns,
                              .waits_counted = waits,
                              .checked_waits = waits};
    account.place = labelled(&account, "[not sampled]", CALL_NONE);
    return account;
}

static void charge(struct account *account, enum thread_state state, struct wait_site site,
                   struct wait_amount amount)
{
    if (amount.delay <= 0)
        return;
    account->life.times[state] += amount.delay;
    wait_ledger_add_wait(account->ledger, state, site, amount);
}

/* The time up to a moment that nothing has had yet. */
static int64_t rest_until(const struct account *account, int64_t moment)
{
    int64_t rest = moment - account->born - account->waited.delay;
    for (size_t state = 0; state < STATE_COUNT; state++)
        rest -= account->life.times[state];
    return MAX(rest, 0);
}

void account_look(struct account *account, int64_t now, struct task_counters counters)
{
    struct task_counters added = {counters.running - account->counters.running,
                                  counters.runnable - account->counters.runnable,
                                  counters.turns - account->counters.turns};
    account->gap = now - account->looked;
    account->looked = now;
    account->counters = counters;
    if (!added.running && !added.runnable && !added.turns)
        return;
    if (account->is_waiting)
        account->wait_claim = now - account->gap / 2 - account->wait_seen;
    account->is_waiting = false;
    /* A thread that calls exec takes over the main thread's id, and brings its own counters. */
    if (added.running < 0 || added.runnable < 0 || added.turns < 0 ||
        added.running + added.runnable > rest_until(account, now) + 10 * LONGEST_TICK)
        return;
    account->life.times[STATE_RUNNING] += added.running;
    charge(account, STATE_SCHED, account->place, (struct wait_amount){added.runnable, added.turns});
}

static int64_t take(int64_t *rest, int64_t most)
{
    int64_t taken = MIN(*rest, most);
    *rest -= taken;
    return taken;
}

/* Ends the last wait, and returns the part of `rest` that goes to the next. */
static int64_t share_out(struct account *account, int64_t rest, int64_t next_claim, bool saw_all)
{
    bool has_last = account->wait.site.stack, has_next = next_claim;
    /* Both claims end in the middle of a gap, so both give way if there is too little. */
    int64_t excess = MAX(account->wait_claim + next_claim - rest, 0);
    int64_t next = take(&rest, next_claim - MIN(next_claim, excess / 2));
    int64_t last = take(&rest, account->wait_claim);
    int64_t withheld = take(&rest, account->withheld);
    int64_t unseen =
        has_last || has_next ? take(&rest, account->gap * (saw_all ? 1 : MOST_MISSES)) : 0;
    int64_t unseen_last = has_last && has_next ? unseen / 2 : has_last * unseen;
    account->waited.delay += last + unseen_last;
    charge(account, account->wait.state, account->wait.site, account->waited);

    withheld += saw_all ? take(&rest, rest) : 0;
    if (withheld)
        charge(account, STATE_SCHED, labelled(account, "[not counted by the scheduler]", CALL_NONE),
               (struct wait_amount){withheld, 0});
    if (rest)
        charge(account, STATE_PARTIAL,
               labelled(account, "[waits that no sample saw]", CALL_UNKNOWN),
               (struct wait_amount){rest, 1});
    return next + unseen - unseen_last;
}

void account_see_wait(struct account *account, struct seen_wait wait, int64_t waits)
{
    int64_t begun = waits == METRIC_UNKNOWN ? account->counters.turns - account->wait_turns
                                            : waits - account->waits_counted;
    bool saw_all = account->counters.turns - account->wait_turns <= 1 || begun == 1;
    int64_t share =
        share_out(account, rest_until(account, account->looked), account->gap / 2 + 1, saw_all);
    account->waited = (struct wait_amount){share, MAX(begun, 1)};
    account->waits_counted += begun;
    account->is_waiting = !wait.is_over;
    account->wait_claim = 0;
    account->wait = wait;
    account->place = wait.site.call < CALL_COUNT
                         ? wait.site
                         : (struct wait_site){wait.site.image, wait.site.stack, CALL_NONE, 0};
    account->wait_seen = account->looked;
    account->wait_turns = account->counters.turns;
    account->checked_waits = METRIC_UNKNOWN;
    account->withheld = 0;
}

void account_check(struct account *account, int64_t waits)
{
    int64_t rest = rest_until(account, account->looked);
    if (waits == account->checked_waits) {
        account->withheld = MAX(account->withheld + rest - account->checked_rest, 0);
        if (!account->cpu_placed)
            account->place = labelled(account, "[not sampled]", CALL_NONE);
    }
    account->checked_waits = waits;
    account->checked_rest = rest;
}

void account_see_running(struct account *account, uint32_t stack, int64_t time)
{
    account->place = (struct wait_site){account->life.image, stack, CALL_NONE, 0};
    time = MIN(time, account->life.times[STATE_RUNNING] - account->cpu_placed);
    account->cpu_placed += time;
    if (time)
        wait_ledger_add_running(account->ledger, account->place, (struct wait_amount){time, 1});
}

void account_close(struct account *account, int64_t end, bool is_cut)
{
    int64_t rest = rest_until(account, end), running = account->life.times[STATE_RUNNING];
    if (account->is_waiting) {
        account->waited.delay += take(&rest, rest);
    } else {
        /* The counters lag, or the thread took its last ones with it: its life ends with them. */
        int64_t beyond_claim = MAX(rest - account->wait_claim - account->withheld, 0);
        take(&rest, MIN(beyond_claim, LONGEST_TICK / 2));
    }
    if (is_cut)
        account->wait.state = STATE_PARTIAL;
    share_out(account, rest, 0,
              account->counters.turns - account->wait_turns <= 1 ||
                  account->checked_waits == account->waits_counted);
    account->life.waited = is_cut ? account->waited.delay : 0;
    account->life.site = account->wait.site;
    if (running > account->cpu_placed)
        wait_ledger_add_running(
            account->ledger,
            labelled(account,
                     account->cpu_placed ? "[in the kernel, or not sampled]" : "[not sampled]",
                     CALL_NONE),
            (struct wait_amount){running - account->cpu_placed, 0});
    wait_ledger_add_thread(account->ledger, &account->life);
}
