#include "view/waits/site_text.h"

#include <string.h>

#include "base/text.h"
#include "view/style.h"

enum {
    NARROWEST_CAUSE = 20
};

struct unit_text wait_time_text(int64_t delay)
{
    return style_amount(UNIT_NANOSECONDS, delay, false);
}

static void print_site(struct output *output, const struct ranked_wait *site, int64_t whole)
{
    size_t room = style_room(output, STYLE_FIGURES_WIDTH);
    style_figures(output, UNIT_NANOSECONDS, site->delay, whole);
    size_t used = style_frame(output, site->verdict.site, room) + 2;
    size_t needed = MIN(strlen(site->verdict.cause), NARROWEST_CAUSE);
    if (needed && used + needed <= room) {
        g_autofree char *cause = style_name(site->verdict.cause, room - used);
        style_print(output, STYLE_PLAIN, "  %s", cause);
    }
    g_string_append_c(output->text, '\n');
}

void wait_print_sites(struct output *output, const GArray *sites, enum wait_purpose purpose,
                      int64_t whole, size_t most)
{
    for (size_t i = 0, shown = 0; i < sites->len && shown < output_limit(output, most); i++) {
        const struct ranked_wait *site = &g_array_index(sites, struct ranked_wait, i);
        if (site->verdict.purpose != purpose)
            continue;
        if (shown++ && !output->limit && site->delay < whole / WAIT_SMALLEST_PART)
            break;
        print_site(output, site, whole);
    }
}

void wait_print_heading(struct output *output, const char *label, const char *text)
{
    g_autoptr(GString) rest = g_string_new(text);
    text_elide_end(rest, style_room(output, text_width(label) + 2));
    style_print(output, STYLE_STRONG, "%s:", label);
    style_print(output, STYLE_PLAIN, " %s\n", rest->str);
}

void wait_append_label(GString *text, const char *label)
{
    size_t length = strlen(label), bracket = *label == '[' && label[length - 1] == ']';
    g_string_append_len(text, label + bracket, (gssize)(length - 2 * bracket));
}

void wait_append_subject(GString *text, const struct wait_verdict *verdict)
{
    /* Behind most locks and conditions is the same call, which says nothing. */
    bool tells_call = *verdict->call && !g_str_equal(verdict->call, verdict->cause) &&
                      !g_str_has_prefix(verdict->call, "[futex") && *verdict->cause == '[';
    if (tells_call) {
        wait_append_label(text, verdict->call);
        g_string_append(text, " on ");
    } else if (verdict->topic == TOPIC_LOCK && *verdict->cause != '[') {
        g_string_append(text, "lock in ");
    }
    wait_append_label(text, *verdict->cause ? verdict->cause : "unknown");
}
