#include "pages/collector.h"

#include "base/clock.h"
#include "base/error.h"
#include "machine/android.h"
#include "pages/accounting.h"

unsigned pages_amount_named(const char *metric)
{
    const char *const *names = profile_type_find("pages")->metrics;
    for (size_t i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(names[i], metric) == 0)
            return AMOUNT_BIT(i);
    return 0;
}

static gboolean check_read(const struct census *census, GError **error)
{
    bool any = false;
    for (size_t i = 0; i < census->chosen_count; i++) {
        const struct process_pages *process = census_process(census, i);
        any |= process->outcome == PROCESS_READ;
        if (process->error && i < census->request->required)
            return fail(error, ERROR_FAILED, "%s", process->error->message);
    }
    const GError *first = census->chosen_count ? census_process(census, 0)->error : NULL;
    if (!any && first)
        return fail(error, ERROR_FAILED, "no process can be read: %s", first->message);
    return any || fail(error, ERROR_FAILED, "there is no process to read but proclens itself");
}

static void add_notes(const struct census *census, struct recording *recording)
{
    size_t refused = 0;
    for (size_t i = 0; i < census->chosen_count; i++) {
        const struct process_pages *process = census_process(census, i);
        refused += process->outcome == PROCESS_REFUSED;
        if (process->outcome == PROCESS_TWIN)
            recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                               "pid %d runs in the address space of pid %d, and is counted there",
                               process->image.pid, process->twin_pid);
        if (process->outcome == PROCESS_READ && !process->extents.exact)
            recording_add_note(recording, NOTE_ESTIMATED, NO_IMAGE,
                               "rss may include memory that was only read: telling that from "
                               "shared memory takes root, or Linux 6.7");
    }
    if (refused)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "%zu %s left out: permission denied; root can read them all", refused,
                           refused == 1 ? "process is" : "processes are");
    if (refused && machine_facts(census->request->machine)->is_android)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE, "for root, " ANDROID_ROOT_ADVICE);
    if (census->detail == EXTENTS_FLAGS)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "only root can see who shares a page, so where pages are shared, "
                           "exclusive is unknown, and pss is known for whole mappings only");
}

gboolean pages_collect(const struct pages_request *request, struct recording *recording,
                       GError **error)
{
    int64_t start = clock_now();
    OWNED(census) census = census_take(request);
    bool usable = machine_check(request->machine, error) && check_read(census, error);
    if (usable) {
        recording->duration = clock_now() - start;
        recording_add_snapshot(recording, (struct snapshot){0});
        accounting_run(census, recording);
        add_notes(census, recording);
    }
    progress_report(request->progress, NULL, 0, 0);
    return usable;
}
