#include "view/options.h"

#include "base/error.h"
#include "view/output.h"

const char *const view_option_names[] = {
    "profile", "metric", "process",       "lines",   "snapshot", "at",         "focus",
    "ignore",  "hide",   "base_snapshot", "base_at", "machine",  "by-machine", NULL,
};

gboolean parse_snapshot(const char *text, uint32_t *snapshot, GError **error)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &number, NULL))
        return fail(error, ERROR_USAGE, "'%s' is not a snapshot: they are numbered from 1", text);
    *snapshot = (uint32_t)number;
    return TRUE;
}

gboolean parse_limit(const char *text, size_t *limit, GError **error)
{
    guint64 rows;
    if (!text)
        return TRUE;
    if (!g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &rows, NULL))
        return fail(error, ERROR_USAGE, "--limit: '%s' is not a number of rows", text);
    *limit = rows ? rows : OUTPUT_NO_LIMIT;
    return TRUE;
}

static gboolean read_moment(struct query_side *side, const char *snapshot, const char *time,
                            GError **error)
{
    if (snapshot && time)
        return fail(error, ERROR_USAGE, "--snapshot and --at both choose the moment: give one");
    side->at_time = time != NULL;
    if (time && !unit_parse(UNIT_NANOSECONDS, time, &side->time, error)) {
        g_prefix_error(error, "--at: ");
        return FALSE;
    }
    return !snapshot || parse_snapshot(snapshot, &side->snapshot, error);
}

static gboolean read_patterns(struct filter *filter, enum filter_action action,
                              const struct parameters *options, const char *name, GError **error)
{
    g_autoptr(GPtrArray) patterns = parameters_get_all(options, name);
    return filter_add_all(filter, action, patterns, error);
}

gboolean view_options_read(const struct parameters *options, struct query *query, GError **error)
{
    query->options = options;
    query->profile = parameters_get(options, "profile");
    query->metric = parameters_get(options, "metric");
    query->process = parameters_get(options, "process");
    query->machine = parameters_get(options, "machine");
    query->by_machine = parameters_get(options, "by-machine") != NULL;
    query->detail = parameters_get(options, "lines") ? VIEW_BY_LINE : VIEW_BY_NAME;
    return read_moment(&query->shown, parameters_get(options, "snapshot"),
                       parameters_get(options, "at"), error) &&
           read_moment(&query->base, parameters_get(options, "base_snapshot"),
                       parameters_get(options, "base_at"), error) &&
           read_patterns(&query->filter, FILTER_FOCUS, options, "focus", error) &&
           read_patterns(&query->filter, FILTER_IGNORE, options, "ignore", error) &&
           read_patterns(&query->filter, FILTER_HIDE, options, "hide", error);
}
