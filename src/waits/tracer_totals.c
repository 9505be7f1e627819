/* Books the kernel's totals and threads in the ledger. */
#include <sys/wait.h>

#include "waits/memory.h"
#include "waits/tracer_state.h"

static struct wait_site site_of(struct trace *trace, const struct trace_key *key)
{
    const struct traced_image *image = trace_image(trace, key->image);
    struct wait_site site = {image->index, trace_stack(trace, key->stack), key->call, 0};
    if (key->subject >= SUBJECT_FUTEX)
        site.object =
            wait_ledger_futex(trace->task.ledger, key->subject,
                              code_locate_variable(trace->task.code, image->regions, key->object));
    else
        site.object = GPOINTER_TO_UINT(trace_find(trace->objects, key->object));
    return site;
}

static void add_wait(struct trace *trace, const struct trace_total *total, struct wait_site site)
{
    struct wait_ledger *ledger = trace->task.ledger;
    const struct trace_key *key = &total->key;
    struct wait_amount waited = {(int64_t)total->amount.delay, (int64_t)total->amount.count};
    if (key->kind != STATE_SCHED)
        wait_ledger_add_wait(ledger, key->kind, site, waited);
    if (key->kind == STATE_IO || key->kind == STATE_BLOCK)
        wait_ledger_add_waker(ledger, site,
                              trace_image(trace, key->waker_image ?: key->image)->index,
                              trace_stack(trace, key->waker_stack), waited);
    site.object = 0;
    if (total->amount.ready)
        wait_ledger_add_wait(ledger, STATE_SCHED, site,
                             (struct wait_amount){(int64_t)total->amount.ready, waited.count});
}

void trace_add_total(struct trace *trace, const struct trace_total *total)
{
    struct wait_ledger *ledger = trace->task.ledger;
    struct wait_site site = site_of(trace, &total->key);
    struct wait_amount amount = {(int64_t)total->amount.delay, (int64_t)total->amount.count};
    switch (total->key.kind) {
    case TOTAL_CALLS:
        wait_ledger_add_calls(ledger, site, amount);
        break;
    case TOTAL_SAMPLED_CALLS:
        wait_ledger_add_calls(ledger, site, (struct wait_amount){amount.delay, 0});
        wait_ledger_add_running(ledger, site, amount);
        break;
    case STATE_RUNNING:
        wait_ledger_add_running(ledger, site, amount);
        break;
    default:
        add_wait(trace, total, site);
    }
}

static void note_ending(struct trace *trace, const struct thread_event *event)
{
    struct image *image = trace_recorded(trace, trace_image(trace, event->image));
    image->ended = MAX(image->ended, (int64_t)event->time - trace->kernel_origin);
    if (image->ending == ENDING_EXEC || image_is_pool(image))
        return;
    image->ending = event->ending == THREAD_EXITED     ? ENDING_STATUS
                    : event->ending == THREAD_EXECUTED ? ENDING_EXEC
                                                       : ENDING_UNKNOWN;
    image->wait_status = event->ending == THREAD_EXITED ? event->status : 0;
}

void trace_add_thread(struct trace *trace, const struct thread_event *event)
{
    note_ending(trace, event);
    g_autofree char *name = g_strndup(event->name, sizeof event->name);
    const struct traced_image *image = trace_image(trace, event->image);
    struct wait_thread thread = {
        .image = image->index,
        .tid = event->tid,
        .own_tid = event->own_tid,
        .name = *name ? name : trace_recorded(trace, image)->name,
        .waited = (int64_t)event->waited,
        .owner = event->owner,
    };
    for (size_t i = 0; i < STATE_COUNT; i++)
        thread.times[i] = (int64_t)event->times[i];
    /* An open wait costs a row, and one that an orderly exit ended tells of no hang. */
    if (image_is_pool(trace_recorded(trace, image)) && event->ending != THREAD_GOES_ON &&
        !WIFSIGNALED(event->status))
        thread.waited = 0;
    if (thread.waited)
        thread.site = site_of(trace, &event->open_wait);
    if (event->ending == THREAD_GOES_ON && event->open_wait.subject == SUBJECT_LOCK)
        thread.owner = live_memory_mutex_blocker(event->tid, event->open_wait.object);
    wait_ledger_add_thread(trace->task.ledger, &thread);
    if (event->tid == event->pid)
        trace_end_names(trace, trace_image(trace, event->image));
}
