#include "heap/leaks/findings.h"

struct leak_findings *leak_findings_new(void)
{
    struct leak_findings *findings = g_new0(struct leak_findings, 1);
    findings->losses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    findings->holders = g_array_new(FALSE, TRUE, sizeof(struct holder));
    g_array_set_size(findings->holders, 1);
    return findings;
}

void leak_findings_free(struct leak_findings *findings)
{
    g_free(findings->failure);
    g_free(findings->remark);
    g_hash_table_unref(findings->losses);
    g_array_unref(findings->holders);
    g_free(findings);
}

int64_t *leak_findings_of(struct leak_findings *findings, uint32_t site)
{
    int64_t *amounts = g_hash_table_lookup(findings->losses, GUINT_TO_POINTER(site));
    if (!amounts)
        g_hash_table_insert(findings->losses, GUINT_TO_POINTER(site),
                            amounts = g_new0(int64_t, LEAK_METRICS));
    return amounts;
}

bool leak_findings_fill(const struct leak_findings *findings, uint32_t index,
                        const struct heap_site *site, int64_t values[LEAK_METRICS])
{
    const int64_t *amounts = g_hash_table_lookup(findings->losses, GUINT_TO_POINTER(index));
    if (findings->failure ? !site->live_count : !amounts)
        return false;
    for (size_t i = 0; i < LEAK_METRICS; i++)
        values[i] = findings->failure ? METRIC_UNKNOWN : amounts[i];
    return true;
}

static void add_holders(const struct leak_findings *findings, struct recording *recording,
                        uint32_t image, uint32_t snapshot)
{
    struct tree_writer tree = {0};
    struct column_writer nodes = {0}, live = {0}, counts = {0};
    for (size_t i = 1; i < findings->holders->len; i++) {
        const struct holder *holder = &g_array_index(findings->holders, struct holder, i);
        tree_writer_add(&tree, holder->parent, holder->frame);
        column_writer_add(&nodes, 1);
        column_writer_add(&live, holder->live);
        column_writer_add(&counts, holder->live_count);
    }
    if (findings->failure) {
        column_writer_add(&nodes, 0);
        column_writer_add(&live, METRIC_UNKNOWN);
        column_writer_add(&counts, METRIC_UNKNOWN);
    }
    struct profile profile = profile_make("holders", image, snapshot,
                                          recording_add_tree(recording, tree_writer_finish(&tree)));
    profile.nodes = column_writer_finish(&nodes);
    profile_add_metric(&profile, metric_find("live"), column_writer_finish(&live));
    profile_add_metric(&profile, metric_find("live_count"), column_writer_finish(&counts));
    recording_add_profile(recording, profile);
}

void leak_findings_record(const struct leak_findings *findings, struct recording *recording,
                          uint32_t image, uint32_t snapshot)
{
    add_holders(findings, recording, image, snapshot);
    if (findings->failure)
        recording_add_note(recording, NOTE_INCOMPLETE, image, "its leaks are unknown: %s",
                           findings->failure);
    if (findings->remark)
        recording_add_note(recording, NOTE_HINT, image,
                           "it was held for the whole leak scan, since no copy could be made: %s",
                           findings->remark);
    if (findings->lacks_own_suppressions)
        recording_add_note(recording, NOTE_HINT, image,
                           "its __lsan_default_suppressions is not used, since it does more than "
                           "return a string; give them with --suppressions");
    if (findings->is_partial)
        recording_add_note(recording, NOTE_INCOMPLETE, image,
                           "leaks may be missed, since not all of its blocks are tracked");
    else if (findings->has_old_heap)
        recording_add_note(recording, NOTE_HINT, image,
                           "its heap from before tracking counts as a root, free parts included, "
                           "so some leaks may be missed");
}
