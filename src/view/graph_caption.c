#include "view/graph_caption.h"

#include <math.h>

#include "base/text.h"
#include "view/style.h"

enum {
    SMALL = 11,
    USUAL = 12,
    HEADING = 17,
    LARGEST = 24,
    NAME_LETTERS = 64,
    LINE_LETTERS = 24,
    HEADING_LETTERS = 110,
};

static void clear_line(void *line)
{
    g_free(((struct caption_line *)line)->text);
}

static GArray *caption_new(void)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct caption_line));
    g_array_set_clear_func(lines, clear_line);
    return lines;
}

/* Takes over `text`. */
static void add_line(GArray *lines, int size, const char *class, char *text)
{
    g_array_append_vals(lines, &(struct caption_line){text, size, class}, 1);
}

struct unit_text graph_amount_text(const struct call_graph *graph, struct graph_amount amount)
{
    return style_amount(graph->view->metrics[0].unit, amount.value, graph->view->compared);
}

/* After the last separator that fits; failing that, after the first. */
static const char *find_break(const char *name)
{
    const char *found = NULL, *at = name;
    for (size_t letters = 0; *at && (letters < LINE_LETTERS || !found); letters++) {
        bool separates = letters > 2 && strchr(":./ ,+", *at) && at[1] != ':' && at[1] != '.';
        at = g_utf8_next_char(at);
        found = separates ? at : found;
    }
    return *at || (found && text_width(name) > LINE_LETTERS + 4) ? found : at;
}

static void add_amount(GArray *lines, const struct call_graph *graph, struct graph_amount amount,
                       const char *meaning, int size)
{
    int64_t whole = graph->view->compared ? 0 : graph_box_at(graph, 0)->total.value;
    char *text = g_strdup_printf("%s%s %s", meaning, graph_amount_text(graph, amount).text,
                                 style_share(amount.value, whole).text);
    add_line(lines, size, "amount", g_strchomp(text));
}

GArray *graph_caption_of_box(const struct call_graph *graph, const struct graph_box *box)
{
    double largest = 1;
    for (size_t i = 1; i < graph->boxes->len; i++)
        largest = MAX(largest, graph_box_at(graph, i)->self.weight);
    int size = USUAL + (int)((LARGEST - USUAL) * sqrt(box->self.weight / largest));
    GArray *lines = caption_new();
    g_autofree char *name = style_name(box->frame->label, NAME_LETTERS);
    for (const char *at = name, *end; *at; at = end) {
        end = find_break(at);
        add_line(lines, size, "name", g_strndup(at, (size_t)(end - at)));
    }
    char *place = *box->frame->file ? style_place(box->frame, LINE_LETTERS) : NULL;
    if (place && *place && graph->view->detail == VIEW_BY_NAME)
        add_line(lines, SMALL - 1, "faint", g_steal_pointer(&place));
    g_free(place);
    bool has_own = box->self.value || box->self.weight > 0;
    if (has_own)
        add_amount(lines, graph, box->self, "self ", MAX(SMALL, size * 3 / 4));
    if (!has_own || box->total.weight != box->self.weight)
        add_amount(lines, graph, box->total, has_own ? "total " : "", SMALL);
    if (box->is_recursive)
        add_line(lines, SMALL - 1, "faint", g_strdup("recursive"));
    return lines;
}

static char *describe_pruning(const struct call_graph *graph)
{
    if (graph->boxes->len == 1)
        return g_strdup("Nothing to draw: every value is 0.");
    double shown = 0;
    for (size_t i = 1; i < graph->boxes->len; i++)
        shown += graph_box_at(graph, i)->self.weight;
    if (graph->boxes->len - 1 == graph->candidates)
        return g_strdup("Every frame has a box.");
    return g_strdup_printf("%u of %s frames, whose own cost is %d%% of all; --limit shows more.",
                           graph->boxes->len - 1,
                           unit_format(UNIT_COUNT, (int64_t)graph->candidates).text,
                           (int)(100 * graph_share(graph, shown)));
}

GArray *graph_caption_of_whole(const struct call_graph *graph)
{
    g_autoptr(GString) text = g_string_new(NULL);
    style_heading(&(struct output){.text = text, .width = HEADING_LETTERS}, graph->view);
    g_auto(GStrv) heading = g_strsplit(g_strchomp(text->str), "\n", -1);
    GArray *lines = caption_new();
    for (size_t i = 0; heading[i]; i++)
        add_line(lines, i ? USUAL : HEADING, i ? "warning" : "name", g_strdup(heading[i]));
    add_line(lines, USUAL, "faint", describe_pruning(graph));
    if (graph->boxes->len > 1)
        add_line(lines, USUAL, "faint",
                 g_strdup_printf(
                     "Large box: own cost. %s Wide arrow: weight. Dashed: frames left out.",
                     graph->view->compared ? "Red: grown. Blue: shrunk." : "Deep colour: total."));
    return lines;
}
