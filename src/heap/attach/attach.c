#include "heap/attach/attach.h"

#include "base/error.h"
#include "heap/attach/steps.h"
#include "machine/process.h"
#include "machine/process_choice.h"

struct attachments {
    struct reception *reception;
    GPtrArray *targets;
    GPtrArray *remarks; /* for notes, which the recording cannot take while it is being made */
};

enum step {
    STEP_PREPARE,
    STEP_HOOK,
    STEP_RESTORE,
};

struct errand {
    enum step step;
    struct target *target;
    struct reception *reception;
    GError *failure;
};

static void *run_errand(void *context)
{
    struct errand *errand = context;
    if (errand->step == STEP_PREPARE)
        target_prepare(errand->target, errand->reception, &errand->failure);
    else if (errand->step == STEP_HOOK)
        target_hook(errand->target, &errand->failure);
    else
        target_restore(errand->target, &errand->failure);
    return NULL;
}

/* A thread that would not stop cannot be let go, except by the end of the thread that traces it. */
static GError *take_step(const struct attachments *attachments, struct target *target,
                         enum step step)
{
    struct errand errand = {step, target, attachments->reception, NULL};
    g_thread_join(g_thread_new("tracer", run_errand, &errand));
    struct process_stat stat = {.name = "?"};
    if (errand.failure)
        process_read_stat(target->process_fd, &stat);
    g_prefix_error(&errand.failure, "cannot %s %s (pid %d): ",
                   step == STEP_RESTORE ? "wholly detach from" : "attach to", stat.name,
                   target->pid);
    return errand.failure;
}

struct attachments *attachments_new(struct reception *reception)
{
    struct attachments *attachments = g_new(struct attachments, 1);
    *attachments =
        (struct attachments){reception, g_ptr_array_new_with_free_func((GDestroyNotify)target_free),
                             g_ptr_array_new_with_free_func(g_free)};
    return attachments;
}

void attachments_free(struct attachments *attachments)
{
    g_ptr_array_unref(attachments->targets);
    g_ptr_array_unref(attachments->remarks);
    g_free(attachments);
}

/* Takes over the failure, which may be NULL. */
static gboolean bear(struct attachments *attachments, size_t index, GError *failure, GError **error)
{
    if (failure && !index) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    if (failure && failure->code != ERROR_GONE)
        g_ptr_array_add(attachments->remarks, g_strdup(failure->message));
    g_clear_error(&failure);
    return TRUE;
}

gboolean attachments_prepare(struct attachments *attachments, const GArray *pids, GError **error)
{
    for (size_t i = 0; i < pids->len; i++) {
        GError *failure = NULL;
        OWNED(target) target = target_new(g_array_index(pids, int, i), &failure);
        if (target && !(failure = take_step(attachments, target, STEP_PREPARE)))
            g_ptr_array_add(attachments->targets, g_steal_pointer(&target));
        if (!bear(attachments, i, failure, error))
            return FALSE;
    }
    return TRUE;
}

gboolean attachments_begin(struct attachments *attachments, void (*tell)(const char *text),
                           GError **error)
{
    for (size_t i = 0; i < attachments->targets->len; i++)
        if (!bear(attachments, i, take_step(attachments, attachments->targets->pdata[i], STEP_HOOK),
                  error))
            return FALSE;
    g_autofree char *text =
        g_strdup_printf("attached; meanwhile, 'proclens snapshot %d' shows its heap",
                        ((const struct target *)attachments->targets->pdata[0])->pid);
    if (tell)
        tell(text);
    return TRUE;
}

bool attachments_are_over(const struct attachments *attachments)
{
    g_autoptr(GArray) running = reception_running_pids(attachments->reception);
    size_t replaced = 0;
    for (size_t i = 0; i < attachments->targets->len; i++) {
        const struct target *target = attachments->targets->pdata[i];
        if (target_has_same_program(target))
            return false;
        for (size_t j = 0; j < running->len; j++)
            replaced += g_array_index(running, int, j) == target->pid;
    }
    return running->len == replaced;
}

/* Whether the process had our session. A forked child has it even if it was never tracked. */
static bool restore(struct attachments *attachments, int pid, struct recording *recording)
{
    OWNED(target) target = target_new(pid, NULL);
    const struct mapping *session = target ? target_session(target) : NULL;
    if (!session || !reception_owns_session(attachments->reception, session))
        return false;
    g_autoptr(GError) failure = take_step(attachments, target, STEP_RESTORE);
    /* Any step can fail in a process that is just ending. */
    if (failure && failure->code != ERROR_GONE && target_has_same_program(target))
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "%s. It is not tracked any more, and the next attach tidies up",
                           failure->message);
    return true;
}

void attachments_end(struct attachments *attachments, struct recording *recording)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    for (size_t i = 0; i < attachments->targets->len; i++) {
        const struct target *target = attachments->targets->pdata[i];
        struct process_stat stat;
        g_array_append_val(pids, target->pid);
        if (!restore(attachments, target->pid, recording) && !target_has_same_program(target) &&
            process_read_stat(target->process_fd, &stat) && stat.vm)
            recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                               "process %d started another program, which ended the tracking",
                               target->pid);
    }
    size_t attached = pids->len;
    for (size_t i = 0; i < recording->images->len; i++)
        g_array_append_val(pids, g_array_index(recording->images, struct image, i).pid);
    processes_add_descendants(machine_here(), pids);
    for (size_t i = attached; i < pids->len; i++)
        restore(attachments, g_array_index(pids, int, i), recording);
    for (size_t i = 0; i < attachments->remarks->len; i++)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "%s",
                           (const char *)attachments->remarks->pdata[i]);
}
