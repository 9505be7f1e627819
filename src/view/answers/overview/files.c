/* The overview of `files`. */
#include "view/answers/overview/digest.h"
#include "view/files/names.h"
#include "view/files/programs.h"
#include "view/files/summary.h"
#include "view/style.h"

static void add_ranking(struct digest *digest, struct file_ranking *ranking, uint32_t top)
{
    g_autoptr(GArray) largest = ranking->largest;
    g_autoptr(GString) path = g_string_new(NULL);
    for (size_t i = 0; i < largest->len; i++) {
        const struct file_row *row = &g_array_index(largest, struct file_row, i);
        g_autoptr(GString) name = file_row_describe(ranking, row, top);
        digest_add(digest,
                   &(struct digest_row){.name = name->str,
                                        .values = {row->amount.size, row->amount.count},
                                        .below = file_set_path(ranking->set, row->entry, path)});
    }
    g_autofree char *more = g_strdup_printf("[%zu more]", ranking->row_count - largest->len);
    if (largest->len < ranking->row_count)
        digest_add(digest,
                   &(struct digest_row){.name = more,
                                        .is_rest = true,
                                        .values = {ranking->rest.size, ranking->rest.count}});
}

static void add_profile(struct digest *digest, const struct file_summary *summary,
                        const char *title, enum file_profile profile)
{
    struct file_ranking own = {.limit = DIGEST_ROWS}, others = {.limit = DIGEST_ROWS};
    struct file_amount total = file_summary_rank(summary, profile, &own, &others);
    g_autofree char *remark = g_strdup_printf("%s, the project's own first",
                                              style_amount(UNIT_BYTES, total.size, false).text);
    digest_begin(
        digest, &(struct digest_section){title, remark, .view = "flame",
                                         .profile = file_profile_name(profile), .whole = total.size,
                                         .columns = {{.heading = "size", .unit = UNIT_BYTES},
                                                     {.heading = "paths", .unit = UNIT_COUNT}}});
    add_ranking(digest, &own, summary->project);
    add_ranking(digest, &others, NO_ENTRY);
}

static void add_programs(struct digest *digest, const struct file_set *set)
{
    g_autoptr(GPtrArray) images = programs_list_last(set);
    g_autoptr(GArray) programs = programs_count(images);
    digest_add_figure(digest, UNIT_COUNT, images->len, images->len == 1 ? "process" : "processes");
    g_autofree char *remark = g_strdup_printf("the most common of %u", programs->len);
    digest_begin(digest, &(struct digest_section){
                             "Programs", programs->len > 2 * DIGEST_ROWS ? remark : NULL,
                             .view = "processes", .whole = images->len,
                             .columns = {{.heading = "processes", .unit = UNIT_COUNT}}});
    for (size_t i = 0; i < MIN(programs->len, 2 * DIGEST_ROWS); i++) {
        struct program program = g_array_index(programs, struct program, i);
        digest_add(digest, &(struct digest_row){.name = program.name,
                                                .values = {(int64_t)program.runs},
                                                .focus = program.name});
    }
}

gboolean files_digest(struct digest *digest, const struct query *query, GError **error)
{
    OWNED(file_summary) summary = file_summary_new(query, error);
    if (!summary)
        return FALSE;
    for (enum file_profile profile = 0; profile < FILE_PROFILE_COUNT; profile++)
        digest_add_figure(digest, UNIT_COUNT, summary->counts[profile], file_profile_name(profile));
    if (summary->is_complete)
        digest_add_remark(digest, "Complete", "nothing is known to be left out");
    add_profile(digest, summary, "Inputs", FILES_INPUTS);
    add_profile(digest, summary, "Outputs", FILES_OUTPUTS);
    add_programs(digest, summary->set);
    return TRUE;
}
