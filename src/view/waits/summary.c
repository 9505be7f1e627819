#include "view/waits/summary.h"

#include "view/catalogue.h"
#include "view/style.h"
#include "view/waits/site_text.h"

enum {
    LEADING_SITES = 3,
    OTHER_SITES = 2,
    IDLE_SITES = 2,
};

/* These follow the kinds of wait, whatever their size. */
static const struct wait_kind appendices[] = {
    {"partial", "in waits cut by the start or the end"},
    {"cpu", "running"},
    {0},
};

static const struct wait_section *section_at(const struct wait_summary *summary, size_t index)
{
    return &g_array_index(summary->sections, struct wait_section, index);
}

static int64_t held_up(const struct wait_section *section)
{
    return section->sites->delays[WAIT_HELD_UP];
}

static int compare_sections(const void *a, const void *b)
{
    return (held_up(a) < held_up(b)) - (held_up(a) > held_up(b));
}

static gboolean add_sections(GArray *sections, const struct wait_kind *kinds,
                             const GPtrArray *recordings, wait_stack_reader *read, GError **error)
{
    for (const struct wait_kind *kind = kinds; kind->profile; kind++) {
        if (kind != wait_kinds && !catalogue_has_profile(recordings, kind->profile))
            continue;
        struct wait_section section = {kind,
                                       wait_ranking_new(recordings, kind->profile, read, error)};
        if (!section.sites)
            return FALSE;
        g_array_append_val(sections, section);
    }
    return TRUE;
}

struct wait_summary *wait_summary_new(const GPtrArray *recordings, wait_stack_reader *read,
                                      GError **error)
{
    OWNED(wait_summary) summary = g_new0(struct wait_summary, 1);
    summary->sections = g_array_new(FALSE, FALSE, sizeof(struct wait_section));
    if (!add_sections(summary->sections, wait_kinds, recordings, read, error))
        return NULL;
    g_array_sort(summary->sections, compare_sections);
    if (!add_sections(summary->sections, appendices, recordings, read, error))
        return NULL;
    return g_steal_pointer(&summary);
}

void wait_summary_free(struct wait_summary *summary)
{
    for (size_t i = 0; i < summary->sections->len; i++)
        wait_ranking_free(section_at(summary, i)->sites);
    g_array_unref(summary->sections);
    g_free(summary);
}

const char *wait_summary_leader(const struct wait_summary *summary)
{
    return section_at(summary, 0)->kind->profile;
}

static void print_section(struct output *output, const struct wait_section *section, size_t most)
{
    int64_t count = section->sites->counts[WAIT_HELD_UP];
    const char *noun = g_str_equal(section->kind->profile, "cpu") ? "sample" : "wait";
    g_autofree char *text = g_strdup_printf(
        "%s %s (%s %s%s)", wait_time_text(held_up(section)).text, section->kind->meaning,
        style_amount(UNIT_COUNT, count, false).text, noun, count == 1 ? "" : "s");
    wait_print_heading(output, section->kind->profile, text);
    wait_print_sites(output, section->sites->list, WAIT_HELD_UP, held_up(section), most);
}

GArray *wait_summary_merge(const struct wait_summary *summary, int64_t *idle, int64_t *runtime)
{
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(struct ranked_wait));
    *idle = *runtime = 0;
    for (size_t i = 0; i < summary->sections->len; i++) {
        const struct wait_ranking *kind = section_at(summary, i)->sites;
        g_array_append_vals(sites, kind->list->data, kind->list->len);
        *idle = metric_add(*idle, kind->delays[WAIT_IDLE]);
        *runtime = metric_add(*runtime, kind->delays[WAIT_RUNTIME]);
    }
    ranked_waits_sort(sites);
    return sites;
}

static void print_idle(const struct wait_summary *summary, struct output *output)
{
    int64_t idle, runtime;
    g_autoptr(GArray) sites = wait_summary_merge(summary, &idle, &runtime);
    if (!idle && !runtime)
        return;
    g_autofree char *text =
        g_strdup_printf("%s awaiting work, %s in the runtime", wait_time_text(idle).text,
                        wait_time_text(runtime).text);
    g_string_append_c(output->text, '\n');
    wait_print_heading(output, "Idle, not counted above", text);
    wait_print_sites(output, sites, WAIT_IDLE, idle, IDLE_SITES);
}

int64_t wait_summary_most_small(const struct wait_summary *summary)
{
    return held_up(section_at(summary, 0)) / WAIT_SMALLEST_PART;
}

char *wait_summary_describe_small(const struct wait_summary *summary)
{
    GString *small = g_string_new(NULL);
    for (size_t i = 0; i < summary->sections->len; i++) {
        const struct wait_section *section = section_at(summary, i);
        if (held_up(section) > 0 && held_up(section) <= wait_summary_most_small(summary))
            g_string_append_printf(small, "%s%s %s", small->len ? ", " : "", section->kind->profile,
                                   wait_time_text(held_up(section)).text);
    }
    return g_string_free(small, !small->len);
}

void wait_summary_print(const struct wait_summary *summary, struct output *output)
{
    int64_t least = output->limit ? 0 : wait_summary_most_small(summary);
    for (size_t i = 0; i < summary->sections->len; i++)
        if (held_up(section_at(summary, i)) > least)
            print_section(output, section_at(summary, i), i ? OTHER_SITES : LEADING_SITES);
    g_autofree char *small = output->limit ? NULL : wait_summary_describe_small(summary);
    if (small)
        style_paragraph(output, STYLE_STRONG, "smaller", small);
    if (!held_up(section_at(summary, 0)))
        style_print(output, STYLE_PLAIN, "No whole wait held the program up.\n");
    print_idle(summary, output);
}

void wait_summary_print_notes(const struct wait_summary *summary, struct output *output)
{
    style_notes(output, section_at(summary, 0)->sites->view->notes, true);
}
