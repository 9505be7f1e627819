/*
 * A flame graph as one SVG. The wide boxes are drawn here, so that it is a picture anywhere. In a
 * browser, the script of web/flame redraws it from two tables that hold many more.
 */
#include <inttypes.h>
#include <string.h>

#include "base/asset.h"
#include "base/text.h"
#include "view/flame_header.h"
#include "view/flame_names.h"
#include "view/format.h"
#include "view/style.h"

ASSET(flame_script, "flame.js");
ASSET(flame_style, "flame.css");

enum {
    ROW = 18,
    BOTTOM_MARGIN = 40,
    LEAST_LETTERS = 3,
    AMOUNT_LETTERS = 10,
    STATIC_TITLE_LETTERS = 120,
};

static const struct flame_box *box_at(const struct flame_layout *layout, size_t index)
{
    return &g_array_index(layout->boxes, struct flame_box, index);
}

static struct unit_text amount(const struct view *view, int64_t value)
{
    return style_amount(view->metrics[0].unit, value, view->compared);
}

static void append_percent(GString *out, const char *attribute, double part)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, " %s=\"%s%%\"", attribute,
                           g_ascii_formatd(number, sizeof number, "%.3f", 100 * part));
}

/* A nested <svg> clips its text, at any width of the window. Returns the letters that fit. */
static size_t open_box(GString *out, const struct flame_layout *layout, const struct flame_box *box)
{
    double whole = (double)box_at(layout, 0)->weight;
    g_string_append_printf(out, "<svg y=\"%u\" height=\"%d\"", box->depth * ROW, ROW);
    append_percent(out, "x", (double)box->start / whole);
    append_percent(out, "width", (double)box->weight / whole);
    g_string_append(out, "><title>");
    return (size_t)((double)box->weight / whole * FLAME_WIDTH / FLAME_LETTER_WIDTH);
}

static void append_box(GString *out, const struct flame_layout *layout, const struct flame_box *box)
{
    const struct view *view = layout->view;
    const char *label = view_frame_of(view, box->node)->label;
    struct unit_text total = amount(view, view->metrics[0].total[box->node]);
    size_t letters = open_box(out, layout, box);
    flame_append_name(out, label, STATIC_TITLE_LETTERS);
    g_string_append_printf(
        out, " (%s, %s)</title><rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/>", total.text,
        flame_share(layout, box->weight).text, flame_box_colour(layout, box));
    if (letters >= LEAST_LETTERS) {
        const char *forms[FLAME_FORM_COUNT];
        g_autofree char *plain = flame_shorten(label, forms);
        size_t form = 0;
        while (form < FLAME_FORM_COUNT - 1 && text_width(forms[form]) > letters)
            form++;
        g_string_append(out, "<text x=\"4\" y=\"13\">");
        flame_append_name(out, forms[form], FLAME_LONGEST_NAME);
        if (text_width(forms[form]) + AMOUNT_LETTERS <= letters)
            g_string_append_printf(out, "<tspan dx=\"8\">%s</tspan>", total.text);
        g_string_append(out, "</text>");
    }
    g_string_append(out, "</svg>\n");
}

/* What is left of a box after `taken` and its own value: children too narrow or deep to draw. */
static void append_remainder(GString *out, const struct flame_layout *layout,
                             const struct flame_box *parent, int64_t taken)
{
    struct flame_box rest = {.depth = parent->depth + 1, .weight = parent->weight - parent->own};
    rest.weight -= MIN(taken, rest.weight);
    if (rest.weight <= box_at(layout, 0)->weight / FLAME_WIDTH / 2 ||
        __builtin_add_overflow(parent->start, taken, &rest.start))
        return;
    open_box(out, layout, &rest);
    g_string_append_printf(out,
                           "smaller frames (%s)</title>"
                           "<rect class=\"rest\" width=\"100%%\" height=\"100%%\"/></svg>\n",
                           flame_share(layout, rest.weight).text);
}

/* Goes backwards, so that children come before their parent. Returns the number of rows. */
static uint32_t append_boxes(GString *out, const struct flame_layout *layout)
{
    g_autofree uint64_t *taken = g_new0(uint64_t, layout->boxes->len + 1);
    uint32_t rows = 0;
    for (size_t i = layout->boxes->len; i--;) {
        const struct flame_box *box = box_at(layout, i);
        if (box->weight < layout->least_static)
            continue;
        append_remainder(out, layout, box, (int64_t)MIN(taken[box->depth + 1], INT64_MAX));
        append_box(out, layout, box);
        taken[box->depth + 1] = 0;
        taken[box->depth] += (uint64_t)box->weight;
        rows = MAX(rows, box->depth + 2);
    }
    return rows;
}

static void append_name_row(GString *out, const struct view_frame *frame)
{
    flame_append_name(out, frame->label, FLAME_LONGEST_NAME);
    g_string_append_c(out, '\t');
    text_append_xml(out, frame->file);
    if (*frame->file && frame->line)
        g_string_append_printf(out, ":%u", frame->line);
    g_string_append_c(out, '\t');
    text_append_xml(out, text_base_name(frame->module));
    const char *forms[FLAME_FORM_COUNT];
    g_autofree char *plain = flame_shorten(frame->label, forms);
    for (size_t i = 0; i < FLAME_FORM_COUNT; i++) {
        if (strcmp(forms[i], i ? forms[i - 1] : frame->label) != 0) {
            g_string_append_c(out, '\t');
            flame_append_name(out, forms[i], FLAME_LONGEST_NAME);
        }
    }
    g_string_append_c(out, '\n');
}

/* Lines of fields between tabs, which escaped text never holds. web/flame/boxes.ts reads them. */
static void append_tables(GString *out, const struct flame_layout *layout)
{
    const struct view *view = layout->view;
    g_autofree uint32_t *row_of = g_new0(uint32_t, view->frame_count); /* from 1 */
    g_autoptr(GString) names = g_string_new(NULL);
    uint32_t name_count = 0;
    g_string_append(out, "<metadata id=\"boxes\">");
    for (size_t i = 0; i < layout->boxes->len; i++) {
        const struct flame_box *box = box_at(layout, i);
        uint32_t frame = view->nodes[box->node].frame;
        if (!row_of[frame]) {
            row_of[frame] = ++name_count;
            append_name_row(names, &view->frames[frame]);
        }
        int64_t self = view->metrics[0].self[box->node];
        g_string_append_printf(out, "%u\t%u\t%" PRId64 "\t%" PRId64 "\t%06x\t%s\t%s\n", box->depth,
                               row_of[frame] - 1, box->weight, box->own,
                               flame_box_colour(layout, box),
                               amount(view, view->metrics[0].total[box->node]).text,
                               self ? amount(view, self).text : "");
    }
    g_string_append_printf(out, "</metadata>\n<metadata id=\"names\">%s</metadata>\n", names->str);
}

gboolean flame_write(const struct view *view, struct output *output, G_GNUC_UNUSED GError **error)
{
    OWNED(flame_layout) layout = flame_layout_new(view);
    g_autoptr(GString) header = g_string_new(NULL), boxes = g_string_new(NULL);
    int top = flame_header_append(header, layout);
    uint32_t height = top + append_boxes(boxes, layout) * ROW + BOTTOM_MARGIN;

    GString *out = output->text;
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\">\n"
                           "<style><![CDATA[%s]]></style>\n"
                           "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s"
                           "<svg id=\"graph\" x=\"1%%\" y=\"%d\" width=\"98%%\" data-row=\"%d\">\n"
                           "%s</svg>\n",
                           FLAME_WIDTH, height, flame_style, header->str, top, ROW, boxes->str);
    append_tables(out, layout);
    g_string_append_printf(out, "<script><![CDATA[%s]]></script>\n</svg>\n", flame_script);
    return TRUE;
}
