#include "cli/budget.h"

#include <string.h>

#include "base/error.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "view/files/who.h"
#include "view/rises.h"
#include "view/style.h"

enum {
    DEFAULT_OFFENDERS = 10
};

gboolean budget_read(struct budget *budget, enum unit unit, bool has_base, GError **error)
{
    const char *text = budget->text;
    budget->is_share = text && strchr(text, '%');
    if (!budget->is_share)
        return !text || option_parse_amount(OPTION_FAIL_ABOVE, text, unit, &budget->amount, error);
    if (!g_regex_match_simple("^ *\\+?[0-9]{1,9}(\\.[0-9]+)? *% *$", text, G_REGEX_RAW, 0))
        return fail(error, ERROR_USAGE, "--fail-above: '%s' is not a percentage such as 10%%",
                    text);
    budget->percent = g_ascii_strtod(text, NULL);
    return has_base ||
           fail(error, ERROR_USAGE, "--fail-above %s needs --base FILE to compare with", text);
}

static gboolean find_base_total(const struct view *view, int64_t *total, GError **error)
{
    struct query query = *view->query;
    query.shown = query.base;
    query.base = (struct query_side){0};
    query.profile = view->profile;
    query.metric = view->metrics[0].name;
    query.all_metrics = query.lean_metrics = false;
    query.series_length = 0;
    OWNED(view) base = query_run(&query, error);
    *total = base ? base->metrics[0].total[0] : 0;
    return base != NULL;
}

static void say_change(const struct budget *budget, const struct view *view, int64_t before,
                       bool is_over)
{
    const struct view_metric *metric = &view->metrics[0];
    int64_t change = metric->total[0];
    g_autofree char *share =
        before > 0 ? g_strdup_printf(" (%+.1f%%)", 100 * (double)change / (double)before)
                   : g_strdup("");
    g_autofree char *limit = budget->is_share
                                 ? g_strdup_printf("+%g%%", budget->percent)
                                 : g_strdup(style_amount(metric->unit, budget->amount, true).text);
    terminal_say("%s %s went from %s to %s: %s%s, which is %s the limit of %s", view->profile,
                 metric->name, unit_format(metric->unit, before).text,
                 unit_format(metric->unit, metric_add(before, change)).text,
                 style_amount(metric->unit, change, true).text, share, is_over ? "above" : "within",
                 limit);
}

static void say_excess(const struct budget *budget, const struct view *view)
{
    const struct view_metric *metric = &view->metrics[0];
    terminal_say("%s %s is %s, which is %s above the limit of %s", view->profile, metric->name,
                 unit_format(metric->unit, metric->total[0]).text,
                 unit_format(metric->unit, metric_add(metric->total[0], -budget->amount)).text,
                 unit_format(metric->unit, budget->amount).text);
}

static void say_offenders(const struct view *view, size_t limit)
{
    g_autoptr(GPtrArray) lines = view->files      ? who_summarise(view->files, limit)
                                 : view->compared ? rises_describe(view, limit)
                                                  : NULL;
    for (size_t i = 0; lines && i < lines->len; i++)
        terminal_say("  %s", (const char *)lines->pdata[i]);
}

int budget_judge(const struct budget *budget, const struct view *view, size_t limit, GError **error)
{
    const struct view_metric *metric = &view->metrics[0];
    int64_t total = metric->total[0], before = 0;
    if (!budget->text)
        return 0;
    if (total == METRIC_UNKNOWN)
        return !fail(error, ERROR_FAILED, "--fail-above cannot be checked: %s was not measured",
                     metric->name);
    if (view->compared && !find_base_total(view, &before, error))
        return STATUS_FAILED;
    bool is_over = budget->is_share ? 100 * (double)total > budget->percent * (double)before
                                    : total > budget->amount;
    if (!is_over && g_str_has_prefix(metric->name, "leaked") &&
        view_has_note(view, NOTE_INCOMPLETE))
        return !fail(error, ERROR_FAILED,
                     "--fail-above cannot be checked: the leak scan is incomplete");
    if (view->compared && (is_over || budget->is_share))
        say_change(budget, view, before, is_over);
    else if (is_over)
        say_excess(budget, view);
    if (is_over)
        say_offenders(view, limit ?: DEFAULT_OFFENDERS);
    return is_over ? STATUS_OVER_BUDGET : 0;
}
