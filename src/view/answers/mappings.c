/* The mappings that a snapshot stored of one process. */
#include "view/answers/writers.h"
#include "view/json.h"
#include "view/maps_table.h"
#include "view/selection.h"

/* Of several processes, it takes the first that has mappings at that snapshot. */
static const struct mapping_table *find_table(const struct query *query, GError **error)
{
    const struct mapping_table *first;
    return maps_table_count(query, &first) ? first : maps_table_find(query, error);
}

gboolean mappings_answer(const struct question *question, struct output *output, GError **error)
{
    CLEARED(query) query;
    const struct mapping_table *stored =
        question_read_query(question, &query, error) ? find_table(&query, error) : NULL;
    if (!stored)
        return FALSE;
    g_autoptr(GArray) resident = stored->resident.count
                                     ? page_runs_unpack(&stored->resident, stored->page_size, error)
                                     : NULL;
    if (stored->resident.count && !resident)
        return FALSE;
    const GArray *images = ((const struct recording *)query.shown.recordings->pdata[0])->images;
    OWNED(table) table = maps_table_new(stored->mappings, resident, stored->page_size);
    json_append_value(output->text, "{\"pid\":",
                      stored->image == NO_IMAGE
                          ? METRIC_UNKNOWN
                          : g_array_index(images, struct image, stored->image).pid);
    table_append_answer(g_string_append(output->text, ",\"mappings\":"), table, NULL);
    g_string_append_c(output->text, '}');
    return TRUE;
}
