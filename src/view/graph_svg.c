/* A call graph as one SVG without a script. Its letters have one width, so no font is measured. */
#include <math.h>

#include "base/text.h"
#include "view/flame_header.h"
#include "view/format.h"
#include "view/graph_caption.h"
#include "view/graph_layout.h"

enum {
    MARGIN = 14,
    PADDING = 6,
    LINE_GAP = 3,
    EDGE_LETTER_SIZE = 11,
    WIDEST_EDGE = 9,
    PALE_BOX = 0xf7f6f3,
    WARM_BOX = 0xf9a86b,
    PALE_EDGE = 0xa3a09a,
    WARM_EDGE = 0xc2410c,
    SHRUNK_EDGE = 0x1d5fae,
};

static const double letter_width = 0.61; /* of its size */

static const char style_sheet[] =
    "text{font-family:'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1c1b19;white-space:pre}"
    ".box text,.edge text{text-anchor:middle}.name{font-weight:bold}.faint{fill:#57534e}"
    ".warning{fill:#a33a00}.edge path{fill:none}"
    ".edge text{paint-order:stroke;stroke:#fff;stroke-width:3px}"
    ".edge:hover path,.box:hover rect{stroke:#000}.edge:hover polygon{fill:#000}";

static uint32_t blend(uint32_t from, uint32_t to, double part)
{
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double a = from >> shift & 0xff, b = to >> shift & 0xff;
        colour |= (uint32_t)(a + (b - a) * MIN(part, 1)) << shift;
    }
    return colour;
}

/* From 0 to 1. The root keeps small amounts apart. */
static double strength(const struct call_graph *graph, struct graph_amount amount)
{
    return sqrt(graph_share(graph, (double)view_magnitude(amount.value)));
}

static uint32_t line_colour(const struct call_graph *graph, struct graph_amount amount)
{
    return blend(PALE_EDGE, amount.value < 0 ? SHRUNK_EDGE : WARM_EDGE, strength(graph, amount));
}

static int edge_width(const struct call_graph *graph, const struct graph_edge *edge)
{
    return 1 + (int)((WIDEST_EDGE - 1) * pow(graph_share(graph, edge->amount.weight), 0.7));
}

static struct point measure(const GArray *caption)
{
    struct point size = {0};
    for (size_t i = 0; i < caption->len; i++) {
        const struct caption_line *line = &g_array_index(caption, struct caption_line, i);
        size.x = MAX(size.x, (double)text_width(line->text) * line->size * letter_width);
        size.y += line->size + LINE_GAP;
    }
    return size;
}

static void set_sizes(struct graph_layout *layout)
{
    const struct call_graph *graph = layout->graph;
    for (size_t i = 1; i < graph->boxes->len; i++) {
        g_autoptr(GArray) caption = graph_caption_of_box(graph, graph_box_at(graph, i));
        struct point size = measure(caption);
        layout->places[i].size = (struct point){size.x + 2 * PADDING, size.y + 2 * PADDING};
    }
    for (size_t i = 0; i < graph->edges->len; i++) {
        const struct graph_edge *edge = graph_edge_at(graph, i);
        double letters = (double)strlen(graph_amount_text(graph, edge->amount).text);
        double width = letters * EDGE_LETTER_SIZE * letter_width + edge_width(graph, edge);
        layout->routes[i].label.size = (struct point){width + PADDING, EDGE_LETTER_SIZE + LINE_GAP};
        layout->routes[i].arrow = 7 + edge_width(graph, edge);
    }
}

static void append_text(GString *out, const struct caption_line *line, struct point at)
{
    g_string_append_printf(out, "<text class=\"%s\" x=\"%.0f\" y=\"%.0f\" font-size=\"%d\">",
                           line->class, at.x, at.y, line->size);
    text_append_xml(out, line->text);
    g_string_append(out, "</text>");
}

static void append_caption(GString *out, const GArray *caption, struct point top)
{
    for (size_t i = 0; i < caption->len; i++) {
        const struct caption_line *line = &g_array_index(caption, struct caption_line, i);
        top.y += line->size;
        append_text(out, line, top);
        top.y += LINE_GAP;
    }
}

static void append_box(GString *out, const struct graph_layout *layout, size_t index)
{
    const struct call_graph *graph = layout->graph;
    const struct graph_box *box = graph_box_at(graph, index);
    struct graph_place place = layout->places[index];
    double top = place.centre.y - place.size.y / 2;
    uint32_t deepest = graph->view->compared ? FLAME_GROWN : WARM_BOX;
    g_string_append(out, "<g class=\"box\"><title>");
    flame_append_name(out, box->frame->label, FLAME_LONGEST_NAME);
    g_string_append_printf(
        out,
        "</title><rect x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" rx=\"4\" "
        "fill=\"#%06x\" stroke=\"#%06x\"/>",
        place.centre.x - place.size.x / 2, top, place.size.x, place.size.y,
        blend(PALE_BOX, box->total.value < 0 ? FLAME_SHRUNK : deepest, strength(graph, box->total)),
        line_colour(graph, box->total));
    g_autoptr(GArray) caption = graph_caption_of_box(graph, box);
    append_caption(out, caption, (struct point){place.centre.x, top + PADDING});
    g_string_append(out, "</g>\n");
}

static void append_arrow(GString *out, const struct graph_route *route, uint32_t colour)
{
    const struct point *end = &g_array_index(route->curve, struct point, route->curve->len - 1);
    double angle = atan2(end->y - end[-1].y, end->x - end[-1].x), half = route->arrow / 2;
    g_string_append_printf(out,
                           "<polygon points=\"-1,%.0f %.0f,0 -1,%.0f\" fill=\"#%06x\" "
                           "transform=\"translate(%.0f %.0f) rotate(%.0f)\"/>",
                           -half, route->arrow, half, colour, end->x, end->y, angle * 180 / G_PI);
}

static void append_edge(GString *out, const struct graph_layout *layout, size_t index)
{
    const struct call_graph *graph = layout->graph;
    const struct graph_edge *edge = graph_edge_at(graph, index);
    const struct graph_route *route = &layout->routes[index];
    if (route->curve->len < 2)
        return;
    g_string_append(out, "<g class=\"edge\"><title>");
    flame_append_name(out, graph_box_at(graph, edge->from)->frame->label, FLAME_LONGEST_NAME);
    g_string_append(out, " → ");
    flame_append_name(out, graph_box_at(graph, edge->to)->frame->label, FLAME_LONGEST_NAME);
    g_string_append(out, "</title><path d=\"");
    for (size_t i = 0; i < route->curve->len; i++) {
        struct point point = g_array_index(route->curve, struct point, i);
        g_string_append_printf(out, "%c%.0f,%.0f", "MC "[MIN(i, 2)], point.x, point.y);
    }
    uint32_t colour = line_colour(graph, edge->amount);
    int width = edge_width(graph, edge);
    g_string_append_printf(out, "\" stroke=\"#%06x\" stroke-width=\"%d\"", colour, width);
    if (edge->indirect > edge->amount.weight / 2)
        g_string_append_printf(out, " stroke-dasharray=\"%d 4\"", 4 + width);
    g_string_append(out, "/>");
    append_arrow(out, route, colour);
    struct unit_text amount = graph_amount_text(graph, edge->amount);
    append_text(out, &(struct caption_line){amount.text, EDGE_LETTER_SIZE, "amount"},
                (struct point){route->label.centre.x + width / 2.0,
                               route->label.centre.y + EDGE_LETTER_SIZE / 3.0});
    g_string_append(out, "</g>\n");
}

gboolean graph_write(const struct view *view, struct output *output, GError **error)
{
    OWNED(call_graph) graph = call_graph_new(view, output->limit);
    OWNED(graph_layout) layout = graph_layout_new(graph);
    set_sizes(layout);
    if (!graph_layout_arrange(layout, error))
        return FALSE;
    g_autoptr(GArray) heading = graph_caption_of_whole(graph);
    struct point above = measure(heading);
    double width = MAX(above.x, layout->size.x) + 2 * MARGIN, top = above.y + 2 * MARGIN;
    double height = top + layout->size.y + MARGIN;

    GString *out = output->text;
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" "
                           "height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\">\n<style>%s</style>\n"
                           "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                           width, height, width, height, style_sheet);
    append_caption(out, heading, (struct point){MARGIN, MARGIN});
    g_string_append_printf(out, "\n<g transform=\"translate(%d %.0f)\">\n", MARGIN, top);
    for (size_t i = 0; i < graph->edges->len; i++)
        append_edge(out, layout, i);
    for (size_t i = 1; i < graph->boxes->len; i++)
        append_box(out, layout, i);
    g_string_append(out, "</g>\n</svg>\n");
    return TRUE;
}
