#include "cli/leak_options.h"

#include "base/error.h"

gboolean leak_options_read(const struct arguments *arguments, bool *finds_leaks,
                           struct suppressions **suppressions, GError **error)
{
    const GPtrArray *paths = arguments->values[OPTION_SUPPRESSIONS];
    const char *metric = arguments_get(arguments, OPTION_METRIC);
    *finds_leaks = arguments_get(arguments, OPTION_LEAKS) != NULL;
    if (!*finds_leaks && paths->len)
        return fail(error, ERROR_USAGE, "--suppressions needs --leaks");
    if (!*finds_leaks && metric && g_ascii_strncasecmp(metric, "leaked", strlen("leaked")) == 0)
        return fail(error, ERROR_USAGE, "--metric %s needs --leaks", metric);
    if (*finds_leaks && arguments_get(arguments, OPTION_NO_PAUSE))
        return fail(error, ERROR_USAGE,
                    "--leaks has to pause the process, so it does not go with -n");
    return !paths->len || (*suppressions = suppressions_read(paths, error));
}

void leak_options_choose_metric(const struct arguments *arguments, struct query *query)
{
    if (arguments_get(arguments, OPTION_LEAKS) && !query->metric && !query->shown.at_time &&
        (!query->profile || g_ascii_strcasecmp(query->profile, "heap") == 0))
        query->metric = "leaked";
}
