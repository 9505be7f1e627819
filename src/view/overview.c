#include "view/overview.h"
#include "view/rules.h"

#include <string.h>
#include <sys/wait.h>

#include "base/text.h"
#include "profile/imported.h"
#include "recording/file.h"
#include "view/catalogue.h"
#include "view/format.h"
#include "view/style.h"

enum {
    WIDEST_COMMAND = 160
};

static gboolean plain_overview_write(const struct query *query, struct output *output,
                                     GError **error)
{
    OWNED(view) view = query_run(query, error);
    return view && top_write(view, output, error);
}

static const struct overview {
    const char *recorder;
    overview_writer *write;
    const char *next_options;
    overview_suggester *suggest;
} overviews[] = {
    {"heap", heap_overview_write, "--metric peak --format flame -o peak.svg", NULL},
    {"snapshot", snapshot_overview_write, "--format tree", snapshot_overview_suggest},
    {"pages", pages_overview_write, "--metric written --format tree", NULL},
    {"smaps", maps_overview_write, "--rules linux --format tree", NULL},
    {"files", files_overview_write, "--profile inputs --format tree", NULL},
    {"go", go_overview_write, "--format tree", go_overview_suggest},
    {"waits", waits_overview_write, "--format tree", waits_overview_suggest},
    {DUMP_RECORDER, dump_overview_write, "--format flame -o heap.svg", NULL},
    {ARCHIVE_RECORDER, archive_overview_write, "--format tree", NULL},
    {NULL, plain_overview_write, "--format tree", NULL},
};

static const struct overview *find_overview(const char *recorder)
{
    const struct overview *overview = overviews;
    while (overview->recorder && g_strcmp0(overview->recorder, recorder) != 0)
        overview++;
    return overview;
}

char *overview_describe_status(int status)
{
    if (!WIFSIGNALED(status))
        return g_strdup_printf("exit status %d", WEXITSTATUS(status));
    const char *name = sigabbrev_np(WTERMSIG(status));
    return name ? g_strdup_printf("killed by SIG%s", name)
                : g_strdup_printf("killed by signal %d", WTERMSIG(status));
}

static char *describe_ending(const struct recording *recording)
{
    int status = recording->wait_status;
    struct unit_text time = unit_format(UNIT_NANOSECONDS, recording->duration);
    guint snapshots = recording->snapshots->len;
    if (status == -1 && recording_is_series(recording))
        return g_strdup_printf("%u snapshots in %s", snapshots, time.text);
    if (status == -1 && recording_is_snapshots(recording))
        return g_strdup("one snapshot");
    if (status == -1)
        return g_strdup_printf("recorded for %s", time.text);
    g_autofree char *ending = overview_describe_status(status);
    return g_strdup_printf("%s after %s", ending, time.text);
}

static char *describe_subject(const struct recording *recording)
{
    if (recording_is_snapshots(recording) && recording->images->len) {
        const struct image *first = &g_array_index(recording->images, struct image, 0);
        GString *text = g_string_new(first->name);
        g_string_append_printf(text, " (pid %d)", first->pid);
        if (recording->images->len > 1)
            g_string_append_printf(text, " and %u more", recording->images->len - 1);
        return g_string_free(text, FALSE);
    }
    return recording->command ? text_shell_command(recording->command)
                              : g_strdup(recording->recorder);
}

static void print_run(struct output *output, const struct recording *recording)
{
    g_autofree char *ending = describe_ending(recording);
    g_autofree char *words = describe_subject(recording);
    g_autoptr(GString) command = g_string_new(NULL);
    text_append_terminal(command, words);
    text_elide_end(command, MIN(style_room(output, text_width(ending) + 2), WIDEST_COMMAND));
    style_print(output, STYLE_STRONG, "%s", command->str);
    style_print(output, recording->wait_status > 0 ? STYLE_WARNING : STYLE_PLAIN, ": %s", ending);
    g_string_append_c(output->text, '\n');
}

/* It is never shortened or wrapped, since it is there to be copied. */
static void print_next_command(struct output *output, const GPtrArray *recordings,
                               const char *options)
{
    g_autoptr(GString) command = g_string_new("proclens report ");
    for (size_t i = 0; i < recordings->len; i++) {
        const char *path = ((const struct recording *)recordings->pdata[i])->source;
        if (!path || recording_is_discarded(path))
            return;
        if (*path == '-')
            g_string_append(command, "./");
        text_append_shell(command, path);
        g_string_append_c(command, ' ');
    }
    style_print(output, STYLE_STRONG, "next:");
    style_print(output, STYLE_PLAIN, " %s%s\n", command->str, options);
}

gboolean overview_write_buckets(const struct query *query, struct output *output, GError **error)
{
    OWNED(rules) rules = catalogue_load_own_rules(query->shown.recordings);
    if (!rules)
        return TRUE;
    struct query ruled = *query;
    ruled.rules = rules;
    OWNED(view) view = query_run(&ruled, error);
    if (!view)
        return FALSE;
    g_string_append_c(output->text, '\n');
    return tree_write(view, output, error);
}

gboolean overview_write(const GPtrArray *recordings, const struct query *options,
                        struct output *output, GError **error)
{
    const struct recording *first = recordings->pdata[0];
    /* A merge has no threads or goroutines, from which those overviews start. */
    bool has_lost_lives =
        recording_is_merge(first) && (recording_is_go(first) || recording_is_waits(first));
    const struct overview *overview = find_overview(has_lost_lives ? NULL : first->recorder);
    if (recording_is_merge(first))
        style_print(output, STYLE_PLAIN, "%s\n", MERGE_LABEL);
    else if (recordings->len > 1)
        style_print(output, STYLE_PLAIN, "%u recordings, added together\n", recordings->len);
    else if (first->start_time && !recording_is_go(first))
        print_run(output, first);
    struct query query = {
        .shown.recordings = recordings,
        .filter = {options->filter.patterns, options->filter.actions & FILTER_BLACKLIST},
        .paths = options->paths,
        .progress = options->progress,
    };
    query.paths.allowed = NULL;
    if (!overview->write(&query, output, error))
        return FALSE;
    bool is_series = recordings->len == 1 && recording_is_series(first);
    g_autofree char *suggested = overview->suggest ? overview->suggest(recordings) : NULL;
    print_next_command(output, recordings,
                       is_series ? "--base @1" : suggested ?: overview->next_options);
    return TRUE;
}
