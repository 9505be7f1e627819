#include "server/metrics.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "machine/machine.h"
#include "server/metrics_process.h"

#define MOST_GROUPS 100
#define OTHER_LABELS "program=\"[other]\",cgroup=\"[other]\""
/* A group takes another's series only if it is twice as large, and this much more. */
#define HEAD_START ((int64_t)1 << 20)

struct metrics {
    GHashTable *shown; /* the labels of the last survey */
    int64_t surveys;
};

static const struct family {
    const char *name, *help;
    enum figure figure;
    enum figure needs; /* without such processes the figure is unknown */
} families[] = {
    {"processes", "Processes whose memory was read.", FIGURE_READ, FIGURE_COUNT},
    {"unreadable_processes", "Processes that may not be read, and are in no other figure.",
     FIGURE_UNREADABLE, FIGURE_COUNT},
    {"tracked_processes", "Processes whose heap is tracked.", FIGURE_TRACKED, FIGURE_TRACKED},
    {"pss_bytes", "Memory in RAM, each page split among all that map it.", FIGURE_PSS, FIGURE_READ},
    {"uss_bytes", "Memory in RAM that only one process maps.", FIGURE_USS, FIGURE_READ},
    {"swap_bytes", "Memory in swap.", FIGURE_SWAP, FIGURE_READ},
    {"heap_live_bytes", "Live blocks of the tracked processes.", FIGURE_HEAP_LIVE, FIGURE_TRACKED},
    {"rss_bytes", "Memory in RAM, by kind.", FIGURE_RSS, FIGURE_READ},
};

/* Those that whole mappings have. */
static const enum kind shown_kinds[] = {KIND_HEAP_UNTRACKED, KIND_STACK, KIND_FILE,
                                        KIND_SHARED,         KIND_ANON,  KIND_PROCLENS};

struct metrics *metrics_new(void)
{
    struct metrics *state = g_new0(struct metrics, 1);
    state->shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return state;
}

void metrics_free(struct metrics *state)
{
    g_hash_table_unref(state->shown);
    g_free(state);
}

struct survey {
    const GArray *pids;
    struct tally *tallies;
};

static void measure_one(void *context, size_t index)
{
    const struct survey *survey = context;
    survey->tallies[index] = metrics_measure(g_array_index(survey->pids, int, index));
}

static void tally_add(struct tally *sum, const struct tally *part)
{
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        sum->figures[i] = metric_add(sum->figures[i], part->figures[i]);
}

/* The first tally with some labels becomes the sum of all that have them. */
static GPtrArray *add_up_groups(struct tally *tallies, size_t count)
{
    GPtrArray *groups = g_ptr_array_new();
    g_autoptr(GHashTable) by_labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (struct tally *tally = tallies; tally < tallies + count; tally++) {
        if (!tally->labels)
            continue;
        struct tally *group = g_hash_table_lookup(by_labels, tally->labels);
        if (group) {
            tally_add(group, tally);
        } else {
            g_hash_table_insert(by_labels, tally->labels, tally);
            g_ptr_array_add(groups, tally);
        }
    }
    return groups;
}

static int64_t claim_of(const struct tally *group, GHashTable *shown)
{
    int64_t size =
        view_magnitude(metric_add(group->figures[FIGURE_PSS], group->figures[FIGURE_SWAP]));
    return g_hash_table_contains(shown, group->labels) ? 2 * size + HEAD_START : size;
}

static int compare_claims(const void *left, const void *right, void *shown)
{
    const struct tally *a = *(struct tally *const *)left, *b = *(struct tally *const *)right;
    int64_t first = claim_of(a, shown), second = claim_of(b, shown);
    return first != second ? (first < second) - (first > second) : strcmp(a->labels, b->labels);
}

static void keep_largest(struct metrics *state, GPtrArray *groups, struct tally *other)
{
    g_ptr_array_sort_with_data(groups, compare_claims, state->shown);
    while (groups->len > MOST_GROUPS)
        tally_add(other, g_ptr_array_steal_index(groups, groups->len - 1));
    g_hash_table_remove_all(state->shown);
    for (size_t i = 0; i < groups->len; i++)
        g_hash_table_add(state->shown, g_strdup(((const struct tally *)groups->pdata[i])->labels));
    g_ptr_array_add(groups, other);
}

static void append_heading(GString *text, const char *name, const char *type, const char *help)
{
    g_string_append_printf(text, "# HELP proclens_%s %s\n# TYPE proclens_%s %s\n", name, help, name,
                           type);
}

static void append_sample(GString *text, const struct family *family, const struct tally *group,
                          enum kind kind)
{
    int64_t value = group->figures[family->figure + kind];
    if (value == METRIC_UNKNOWN ||
        (family->needs != FIGURE_COUNT && !group->figures[family->needs]))
        return;
    g_string_append_printf(text, "proclens_%s{%s", family->name, group->labels);
    if (kind)
        g_string_append_printf(text, ",kind=\"%s\"", kinds[kind].name);
    g_string_append_printf(text, "} %" PRId64 "\n", value);
}

static void append_family(GString *text, const struct family *family, const GPtrArray *groups)
{
    append_heading(text, family->name, "gauge", family->help);
    for (size_t i = 0; i < groups->len; i++) {
        if (family->figure != FIGURE_RSS)
            append_sample(text, family, groups->pdata[i], KIND_NONE);
        else
            for (size_t j = 0; j < G_N_ELEMENTS(shown_kinds); j++)
                append_sample(text, family, groups->pdata[i], shown_kinds[j]);
    }
}

void metrics_survey(struct metrics *state, GString *text)
{
    int64_t start = clock_now();
    g_autoptr(GArray) pids = machine_list_processes(machine_here());
    g_autofree struct tally *tallies = g_new(struct tally, pids->len);
    parallel_for(pids->len, measure_one, &(struct survey){pids, tallies});
    g_autoptr(GPtrArray) groups = add_up_groups(tallies, pids->len);
    struct tally other = {.labels = OTHER_LABELS};
    keep_largest(state, groups, &other);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        append_family(text, &families[i], groups);
    for (size_t i = 0; i < pids->len; i++)
        g_free(tallies[i].labels);
    append_heading(text, "surveys_total", "counter", "Times that all processes were read.");
    g_string_append_printf(text, "proclens_surveys_total %" PRId64 "\n", ++state->surveys);
    append_heading(text, "survey_duration_seconds", "gauge", "How long that took the last time.");
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(seconds, sizeof seconds, "%.6f", (double)(clock_now() - start) / SECOND);
    g_string_append_printf(text, "proclens_survey_duration_seconds %s\n", seconds);
}
