#include "view/style.h"

#include <string.h>

#include "base/text.h"

enum {
    LEAST_ROOM = 8,
    UNLIMITED_ROOM = 1 << 30, /* any room above this stands for an output without a width */
    MOST_NOTES_A_KIND = 5,
    LONGEST_NESTING_KEPT = 3,
};

void style_print(struct output *output, enum style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_STRONG] = "\033[1m",
        [STYLE_FAINT] = "\033[2m",
        [STYLE_ACCENT] = "\033[36m",
        [STYLE_WARNING] = "\033[1;33m",
    };
    bool coloured = output->colour && style != STYLE_PLAIN;
    if (coloured)
        g_string_append(output->text, codes[style]);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(output->text, format, arguments);
    va_end(arguments);
    if (coloured)
        g_string_append(output->text, "\033[0m");
}

size_t style_room(const struct output *output, size_t used)
{
    if (!output->width)
        return 2 * (size_t)UNLIMITED_ROOM;
    return output->width > used + LEAST_ROOM ? output->width - used : LEAST_ROOM;
}

struct unit_text style_amount(enum unit unit, int64_t value, bool signed_always)
{
    struct unit_text amount = {"unknown"};
    if (value != METRIC_UNKNOWN)
        g_snprintf(amount.text, sizeof amount.text, "%s%s", signed_always && value > 0 ? "+" : "",
                   unit_format(unit, value).text);
    return amount;
}

struct unit_text style_total(const struct view *view, size_t metric)
{
    return style_amount(view->metrics[metric].unit, view->metrics[metric].total[0], false);
}

struct unit_text style_share(int64_t part, int64_t whole)
{
    struct unit_text share = {""};
    if (part >= 0 && part <= whole && whole > 0)
        g_snprintf(share.text, sizeof share.text, "%.1f%%", 100.0 * (double)part / (double)whole);
    return share;
}

/* The length of `operator<<`, `->` and the like at `at`, whose angles are no brackets; else 0. */
static size_t operator_length(const char *at)
{
    if (g_str_has_prefix(at, "operator"))
        return strlen("operator") + strspn(at + strlen("operator"), "<=>-");
    return g_str_has_prefix(at, "->") ? 2 : 0;
}

/* Copies `name` with `<…>` for the arguments that are nested deeper than `kept`. */
static void collapse_templates(GString *out, const char *name, size_t kept)
{
    /* In Rust's `<Type as Trait>::method`, the first brackets hold what matters. */
    kept += *name == '<';
    g_string_truncate(out, 0);
    for (size_t depth = 0, length; *name; name += length) {
        length = MAX(operator_length(name), 1);
        if (*name == '>' && depth)
            depth--;
        if (depth <= kept)
            g_string_append_len(out, name, (gssize)length);
        if (*name == '<' && depth++ == kept)
            g_string_append(out, "…");
    }
}

/* Drops leading scopes, as far as it takes and as long as a name is left. */
static void drop_scopes(GString *text, size_t width)
{
    while (text_width(text->str) > width) {
        size_t start = g_str_has_prefix(text->str, "…::") ? strlen("…::") : 0;
        const char *end = text->str + start;
        end += strspn(end, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (g_str_has_prefix(end, "<…>"))
            end += strlen("<…>");
        if (!g_str_has_prefix(end, "::"))
            return;
        g_string_prepend(g_string_erase(text, 0, end - text->str), "…");
    }
}

char *style_name(const char *name, size_t width)
{
    g_autofree char *whole = text_for_terminal(name);
    GString *text = g_string_new(whole);
    if (width < UNLIMITED_ROOM)
        g_string_replace(text, "(anonymous namespace)::", "", 0);
    g_autofree char *plain = g_strdup(text->str);
    for (size_t kept = LONGEST_NESTING_KEPT; kept-- && text_width(text->str) > width;)
        collapse_templates(text, plain, kept);
    drop_scopes(text, width);
    text_elide_middle(text, width);
    return g_string_free(text, FALSE);
}

char *style_place(const struct view_frame *frame, size_t width)
{
    GString *text = g_string_new(NULL);
    if (frame->kind == FRAME_MAPPING)
        return g_string_free(text, FALSE); /* Its name says where it is. */
    if (*frame->file)
        text_append_terminal(text, text_base_name(frame->file));
    else if (frame->kind != FRAME_ADDRESS)
        text_append_terminal(text, text_base_name(frame->module));
    if (*frame->file && frame->line)
        g_string_append_printf(text, ":%u", frame->line);
    text_elide_middle(text, width);
    return g_string_free(text, FALSE);
}

size_t style_frame(struct output *output, const struct view_frame *frame, size_t width)
{
    g_autofree char *place = style_place(frame, width * 2 / 5);
    size_t place_width = *place ? 2 + text_width(place) : 0;
    g_autofree char *name = style_name(frame->name, *frame->file ? width - place_width : width);
    size_t used = text_width(name);
    g_string_append(output->text, name);
    if (!*place || used + place_width > width)
        return used;
    style_print(output, STYLE_FAINT, "  %s", place);
    return used + place_width;
}

void style_title(struct output *output, const char *title)
{
    g_autofree char *shown = style_name(title, style_room(output, 0));
    g_string_append_c(output->text, '\n');
    style_print(output, STYLE_STRONG, "%s", shown);
    g_string_append_c(output->text, '\n');
}

void style_right(struct output *output, enum style style, size_t width, const char *text)
{
    style_print(output, style, "%*s%s", (int)(width - MIN(text_width(text), width)), "", text);
}

void style_figures(struct output *output, enum unit unit, int64_t value, int64_t whole)
{
    struct unit_text amount = style_amount(unit, value, false);
    style_right(output, STYLE_ACCENT, 11, amount.text);
    /* A count above 999,999,999 takes its extra columns from the share. */
    if (text_width(amount.text) > 11)
        style_print(output, STYLE_PLAIN, "%*s", 18 - MIN((int)text_width(amount.text), 18), "");
    else
        style_print(output, STYLE_FAINT, "%7s", style_share(value, whole).text);
    g_string_append(output->text, "  ");
}

void style_paragraph(struct output *output, enum style style, const char *label, const char *text)
{
    g_autofree char *safe = text_for_terminal(text);
    g_auto(GStrv) words = g_strsplit(safe, " ", -1);
    style_print(output, style, "%s:", label);
    size_t column = text_width(label) + 1;
    for (char **word = words; *word; word++) {
        size_t width = 1 + text_width(*word);
        if (output->width && column + width > output->width) {
            g_string_append(output->text, "\n ");
            column = 1;
        }
        style_print(output, STYLE_PLAIN, " %s", *word);
        column += width;
    }
    g_string_append_c(output->text, '\n');
}

static void print_notes_of_kind(struct output *output, const GArray *notes, enum note_kind kind)
{
    enum style style = kind == NOTE_HINT ? STYLE_STRONG : STYLE_WARNING;
    size_t count = 0, most = MAX(output->limit, MOST_NOTES_A_KIND);
    for (size_t i = 0; i < notes->len; i++) {
        const struct view_note *note = &g_array_index(notes, struct view_note, i);
        if (note->kind == kind && count++ < most)
            style_paragraph(output, style, view_note_kind_name(kind), note->text);
    }
    if (count > most) {
        g_autofree char *rest = g_strdup_printf("%zu more, which --limit 0 shows", count - most);
        style_paragraph(output, style, view_note_kind_name(kind), rest);
    }
}

void style_notes(struct output *output, const GArray *notes, bool with_hints)
{
    print_notes_of_kind(output, notes, NOTE_INCOMPLETE);
    print_notes_of_kind(output, notes, NOTE_ESTIMATED);
    if (with_hints)
        print_notes_of_kind(output, notes, NOTE_HINT);
}

void style_heading(struct output *output, const struct view *view)
{
    const struct view_metric *metric = &view->metrics[0];
    bool repeats = g_str_equal(view->profile, metric->name);
    g_autofree char *total = g_strdup_printf(
        "%s%s%s: %s%s", repeats ? "" : view->profile, repeats ? "" : " ", metric->name,
        style_amount(metric->unit, metric->total[0], view->compared).text,
        view->compared ? " against the base" : "");
    g_autofree char *shown = style_name(total, style_room(output, 0));
    g_autoptr(GString) title = g_string_new(NULL);
    text_append_terminal(title, view->title);
    style_print(output, STYLE_STRONG, "%s", shown);
    size_t used = text_width(shown) + 2;
    text_elide_end(title, style_room(output, used));
    if (title->len && (!output->width || used + text_width(title->str) <= output->width))
        style_print(output, STYLE_FAINT, "  %s", title->str);
    g_string_append_c(output->text, '\n');
    style_notes(output, view->notes, false);
    g_string_append_c(output->text, '\n');
}

void style_figure(struct output *output, const char *amount, const char *meaning)
{
    g_autofree char *shown = style_name(meaning, style_room(output, 13));
    style_right(output, STYLE_STRONG, 11, amount);
    style_print(output, STYLE_PLAIN, "  %s\n", shown);
}
