/* The overviews of `pages`, and of a saved smaps or maps file. */
#include "view/answers/overview/digest.h"
#include "view/overview_maps.h"
#include "view/pages_summary.h"

enum {
    MOST_ROWS = 40
};

gboolean pages_digest(struct digest *digest, const struct query *query, GError **error)
{
    OWNED(pages_summary) summary = pages_summary_new(query, PAGES_MOST_COLUMNS, MOST_ROWS, error);
    if (!summary)
        return FALSE;
    struct digest_section section = {"The largest parts", PAGES_KEY, .view = "flame",
                                     .metric = summary->view->metrics[0].name};
    for (size_t i = 0; i < summary->column_count; i++) {
        section.columns[i] = (struct digest_column){summary->columns[i]->name, .unit = UNIT_BYTES};
        digest_add_figure(digest, UNIT_BYTES, summary->columns[i]->total[0],
                          summary->columns[i]->name);
    }
    digest_add_remark(digest, "Exclusive", summary->reclaimable);
    digest_begin(digest, &section);
    for (size_t i = 1; i < summary->lines->len; i++) {
        const struct pages_line *line = &g_array_index(summary->lines, struct pages_line, i);
        struct digest_row row = {.name = line->name,
                                 .depth = line->depth - 1,
                                 .is_rest = line->is_rest,
                                 .focus = line->is_rest ? NULL : line->name};
        for (size_t j = 0; j < summary->column_count; j++)
            row.values[j] = line->values[j];
        digest_add(digest, &row);
    }
    return TRUE;
}

gboolean maps_digest(struct digest *digest, const struct query *query, GError **error)
{
    struct query whole = *query;
    whole.all_metrics = true;
    OWNED(view) view = query_run(&whole, error);
    if (!view)
        return FALSE;
    OWNED(table) table = maps_overview_table_new(view);
    size_t count = table->column_count - 1;
    struct digest_section section = {"The largest mappings, by name", .view = "flame"};
    for (size_t i = 0; i < count; i++)
        section.columns[i] = (struct digest_column){table->columns[i].heading, .unit = UNIT_BYTES};
    digest_begin(digest, &section);
    for (size_t i = 0; i < MIN(table->rows->len, MOST_ROWS); i++) {
        const struct cell *cells = table->rows->pdata[i];
        struct digest_row row = {.name = cells[count].text, .focus = i ? cells[count].text : NULL};
        for (size_t j = 0; j < count; j++)
            row.values[j] = cells[j].number;
        digest_add(digest, &row);
    }
    return TRUE;
}
