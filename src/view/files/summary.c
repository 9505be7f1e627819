#include "view/files/summary.h"

#include "view/files/folding.h"
#include "view/files/names.h"
#include "view/notes.h"

enum {
    GROUP_DEPTH = 2, /* paths outside the project are added up to such as /usr/lib */
};

static void count_files(struct file_summary *summary)
{
    const struct file_set *set = summary->set;
    const uint32_t *rows = summary->folded[FILES_INPUTS];
    g_autofree bool *is_virtual = file_set_mark_virtual(set);
    g_autofree bool *has_row = g_new0(bool, set->count);
    for (uint32_t i = 0; i < set->count; i++) {
        const struct file_entry *entry = &set->entries[i];
        for (enum file_profile profile = 0; profile < FILE_PROFILE_COUNT; profile++)
            summary->counts[profile] += (entry->kept >> profile) & 1;
        if (!entry->kept || entry->facts.type == FILE_TYPE_DIRECTORY)
            continue;
        summary->all.count++;
        if (!(entry->facts.flags & PATH_REMAINS)) {
            summary->absent.count++;
        } else if (!is_virtual[i]) {
            file_amount_add(&summary->interesting, (struct file_amount){entry->facts.size, 1});
            summary->reduced.count += !has_row[rows[i]];
            has_row[rows[i]] = true;
        }
    }
}

static uint32_t find_project(const struct file_set *set)
{
    uint32_t start = file_set_find_start(set);
    return set->query->paths.root ? set->root : start ? start : NO_ENTRY;
}

struct file_summary *file_summary_new(const struct query *query, GError **error)
{
    OWNED(selection) selection = selection_new(query, error);
    struct file_set *set = selection ? file_set_new(selection, EVERY_FILE_PROFILE, error) : NULL;
    if (!set)
        return NULL;
    struct file_summary *summary = g_new(struct file_summary, 1);
    *summary =
        (struct file_summary){set, notes_gather(selection), true, .project = find_project(set)};
    for (size_t i = 0; i < summary->notes->len; i++)
        summary->is_complete &=
            g_array_index(summary->notes, struct view_note, i).kind != NOTE_INCOMPLETE;
    summary->is_own = file_set_mark_below(set, summary->project);
    for (size_t i = 0; i < G_N_ELEMENTS(summary->folded); i++)
        summary->folded[i] = file_set_fold(set, PROFILE_BIT(i));
    count_files(summary);
    return summary;
}

void file_summary_free(struct file_summary *summary)
{
    for (size_t i = 0; i < G_N_ELEMENTS(summary->folded); i++)
        g_free(summary->folded[i]);
    g_free(summary->is_own);
    g_array_unref(summary->notes);
    file_set_free(summary->set);
    g_free(summary);
}

/* Gives a row to each directory at GROUP_DEPTH and to each variable, and none to the project. */
static uint32_t *group_others(const struct file_summary *summary, const uint32_t *folded,
                              bool groups)
{
    const struct file_set *set = summary->set;
    g_autofree uint8_t *depths = g_malloc0(set->count);
    uint32_t *rows = g_new0(uint32_t, set->count);
    for (uint32_t i = 1; i < set->count; i++) {
        uint32_t parent = set->entries[i].parent;
        bool joins = groups && depths[parent] == GROUP_DEPTH && !set->entries[i].alias;
        depths[i] = set->entries[i].alias ? GROUP_DEPTH : MIN(depths[parent] + 1, GROUP_DEPTH);
        rows[i] = summary->is_own[i] ? NO_ENTRY : joins ? rows[parent] : folded[i];
    }
    return rows;
}

/* A few files are named; many give way to their directories. */
static void rank_others(const struct file_summary *summary, const uint32_t *folded,
                        struct file_ranking *ranking)
{
    size_t count = 0;
    for (uint32_t i = 0; i < summary->set->count; i++)
        count += !summary->is_own[i] && (summary->set->entries[i].kept & ranking->profiles);
    g_autofree uint32_t *rows = group_others(summary, folded, count > ranking->limit);
    ranking->rows = rows;
    file_ranking_fill(ranking);
    ranking->rows = NULL;
}

struct file_amount file_summary_rank(const struct file_summary *summary, enum file_profile profile,
                                     struct file_ranking *own, struct file_ranking *others)
{
    const struct file_set *set = own->set = others->set = summary->set;
    own->profiles = others->profiles = PROFILE_BIT(profile);
    g_autofree uint32_t *rows = g_new(uint32_t, set->count);
    for (uint32_t entry = 0; entry < set->count; entry++)
        rows[entry] = summary->is_own[entry] ? summary->folded[profile][entry] : NO_ENTRY;
    own->rows = rows;
    file_ranking_fill(own);
    own->rows = NULL;
    rank_others(summary, summary->folded[profile], others);
    struct file_amount total = own->total;
    file_amount_add(&total, others->total);
    return total;
}
