#include "view/flame_header.h"

#include "base/text.h"
#include "view/flame_sites.h"
#include "view/style.h"

enum {
    LINE = 19,
    GAP = 8,
    LETTERS = FLAME_WIDTH / FLAME_LETTER_WIDTH,
    MOST_NOTES = 4,
    MOST_SITES = 6,
    BAR_WIDTH = 110,
    PLACE_LETTERS = 32,
};

struct header {
    GString *out;
    const struct flame_layout *layout;
    int y; /* the baseline of the last line */
};

void flame_append_name(GString *out, const char *name, size_t width)
{
    g_autofree char *shown = style_name(name, width);
    text_append_xml(out, shown);
}

struct unit_text flame_share(const struct flame_layout *layout, int64_t weight)
{
    return style_share(weight, g_array_index(layout->boxes, struct flame_box, 0).weight);
}

static void start_line(struct header *header, const char *class)
{
    header->y += LINE;
    g_string_append_printf(header->out, "<text class=\"%s\" x=\"1%%\" y=\"%d\">", class, header->y);
}

static void append_title(struct header *header)
{
    const struct view *view = header->layout->view;
    const struct view_metric *metric = &view->metrics[0];
    g_autofree char *heading =
        g_strdup_printf("%s %s: %s%s", view->profile, metric->name,
                        style_amount(metric->unit, metric->total[0], view->compared).text,
                        view->compared ? " against the base" : "");
    start_line(header, "heading");
    flame_append_name(header->out, heading, LETTERS / 3);
    g_string_append(header->out, "</text>\n");
    start_line(header, "faint");
    flame_append_name(header->out, view->title, LETTERS);
    g_string_append(header->out, "</text>\n");
}

/* Only those that qualify the figures. Each has its whole text as a tooltip. */
static void append_notes(struct header *header)
{
    const GArray *notes = header->layout->view->notes;
    for (size_t i = 0, shown = 0; i < notes->len; i++) {
        const struct view_note *note = &g_array_index(notes, struct view_note, i);
        bool is_first_of_kind = i == 0 || note[-1].kind != note->kind;
        if (note->kind == NOTE_HINT || (shown++ >= MOST_NOTES && !is_first_of_kind))
            continue;
        start_line(header, "warning");
        g_string_append_printf(header->out, "%s: ", view_note_kind_name(note->kind));
        flame_append_name(header->out, note->text, LETTERS);
        g_string_append(header->out, "<title>");
        text_append_xml(header->out, note->text);
        g_string_append(header->out, "</title></text>\n");
    }
}

static void append_site(struct header *header, const struct flame_site *site, int64_t largest)
{
    const struct view *view = header->layout->view;
    GString *out = header->out;
    int64_t weight = view_magnitude(site->value);
    uint32_t colour = !view->compared   ? flame_module_colour(header->layout, site->frame->module)
                      : site->value > 0 ? FLAME_GROWN
                                        : FLAME_SHRUNK;
    header->y += LINE;
    g_string_append_printf(out, "<svg class=\"site\" x=\"1%%\" y=\"%d\" data-name=\"",
                           header->y - LINE);
    flame_append_name(out, site->frame->label, FLAME_LONGEST_NAME);
    g_string_append_printf(
        out,
        "\" height=\"%d\"><text class=\"amount\" x=\"72\" y=\"14\">%s</text>"
        "<text class=\"faint share\" x=\"124\" y=\"14\">%s</text>"
        "<rect x=\"134\" y=\"4\" width=\"%d\" height=\"12\" rx=\"2\" fill=\"#%06x\"/>"
        "<text class=\"name\" x=\"%d\" y=\"14\">",
        LINE, style_amount(view->metrics[0].unit, site->value, view->compared).text,
        flame_share(header->layout, weight).text,
        1 + (int)(BAR_WIDTH * (double)weight / (double)largest), colour, 144 + BAR_WIDTH);
    flame_append_name(out, site->frame->label, LETTERS * 3 / 4 - PLACE_LETTERS);
    g_string_append(out, "<tspan class=\"faint\" dx=\"12\">");
    g_autofree char *place = style_place(site->frame, PLACE_LETTERS);
    text_append_xml(out, place);
    g_string_append(out, "</tspan></text></svg>\n");
}

static void append_sites(struct header *header)
{
    g_autoptr(GArray) ranked = flame_sites_rank(header->layout->view);
    const struct flame_site *sites = (const void *)ranked->data;
    if (!ranked->len)
        return;
    header->y += GAP;
    start_line(header, "section");
    g_string_append(header->out, header->layout->view->compared ? "Largest changes" : "Largest");
    g_string_append(header->out, ", by the program's nearest named function</text>\n");
    header->y += GAP / 2;
    for (size_t i = 0; i < MIN(ranked->len, MOST_SITES); i++)
        append_site(header, &sites[i], view_magnitude(sites[0].value));
}

static void append_key(GString *out, uint32_t colour, const char *name)
{
    g_string_append_printf(out, "<tspan class=\"key\" dx=\"14\" fill=\"#%06x\">■</tspan> ", colour);
    flame_append_name(out, name, PLACE_LETTERS);
}

static void append_legend(struct header *header)
{
    const struct flame_layout *layout = header->layout;
    GString *out = header->out;
    header->y += GAP / 2;
    start_line(header, "faint");
    if (!g_array_index(layout->boxes, struct flame_box, 0).weight) {
        g_string_append(out, layout->view->metrics[0].total[0] == METRIC_UNKNOWN
                                 ? "Nothing to draw: this was not measured.</text>\n"
                                 : "Nothing to draw: every value is 0.</text>\n");
        return;
    }
    g_string_append(out, "<tspan class=\"section\">Callers above, callees below</tspan>");
    if (layout->view->compared) {
        append_key(out, FLAME_GROWN, "grown");
        append_key(out, FLAME_SHRUNK, "shrunk");
        append_key(out, FLAME_NEUTRAL, "both alike");
    }
    size_t keys = layout->view->compared ? 0 : MIN(layout->modules->len, FLAME_COLOURED_MODULES);
    for (size_t i = 0; i < keys; i++) {
        const char *module = ((const struct flame_module *)layout->modules->pdata[i])->name;
        append_key(out, flame_module_colour(layout, module), text_base_name(module));
    }
    g_string_append(out, "</text>\n");
}

int flame_header_append(GString *out, const struct flame_layout *layout)
{
    struct header header = {out, layout, GAP};
    append_title(&header);
    append_notes(&header);
    append_sites(&header);
    append_legend(&header);
    return header.y + GAP * 3 / 2;
}
