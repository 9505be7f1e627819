/* The first screen about a recording. Each recorder has its own, as a row here. */
#include "base/error.h"
#include "profile/imported.h"
#include "view/answers/overview/digest.h"
#include "view/answers/writers.h"
#include "view/selection.h"

static const struct {
    const char *recorder;
    digest_filler *fill;
} fillers[] = {
    {"heap", heap_digest},   {"snapshot", snapshot_digest}, {"pages", pages_digest},
    {"smaps", maps_digest},  {"files", files_digest},       {"go", go_digest},
    {"waits", waits_digest}, {DUMP_RECORDER, dump_digest},  {ARCHIVE_RECORDER, archive_digest},
};

gboolean overview_answer(const struct question *question, struct output *output, GError **error)
{
    const struct query query = {.shown.recordings = subject_recordings(question->subject)};
    const struct recording *first = query.shown.recordings->pdata[0];
    for (size_t i = 0; i < G_N_ELEMENTS(fillers); i++) {
        if (g_strcmp0(fillers[i].recorder, first->recorder) != 0)
            continue;
        OWNED(digest) digest = digest_new();
        if (!fillers[i].fill(digest, &query, error))
            return FALSE;
        digest_append(output->text, digest);
        return TRUE;
    }
    return fail(error, ERROR_ABSENT, "this kind of recording has no overview");
}
