#include "cli/showing.h"

#include <string.h>

#include "base/error.h"
#include "cli/leak_options.h"
#include "cli/lives.h"
#include "cli/path_options.h"
#include "cli/terminal.h"
#include "cli/undeclared.h"
#include "jobs/open.h"

/* Splits FILE, FILE@N or @N. `*path` stays NULL for the last. A file can have `@` in its name. */
static gboolean parse_base(const char *text, char **path, uint32_t *snapshot, GError **error)
{
    const char *at = strrchr(text, '@');
    if (!at || g_file_test(text, G_FILE_TEST_EXISTS) ||
        (at > text && at[1 + strspn(at + 1, G_CSET_DIGITS)])) {
        *path = g_strdup(text);
        return TRUE;
    }
    if (at > text)
        *path = g_strndup(text, (size_t)(at - text));
    return parse_snapshot(at + 1, snapshot, error);
}

static gboolean read_format(struct showing *showing, const struct arguments *arguments,
                            GError **error)
{
    const char *name = arguments_get(arguments, OPTION_FORMAT);
    if (!name && !showing->format)
        name = path_options_implied_format(arguments);
    if (g_strcmp0(name, "text") == 0 &&
        (arguments_get(arguments, OPTION_GOROUTINES) || arguments_get(arguments, OPTION_THREADS)))
        name = formats[0].name;
    if (name)
        showing->format = format_find(name, error);
    if (name && !showing->format)
        return FALSE;
    for (enum option_id option = 0; !showing->format && option < OPTION_COUNT; option++)
        if (option_table[option].shapes_view && arguments_get(arguments, option))
            showing->format = &formats[0];
    if (showing->format && showing->format->by_address)
        showing->query.detail = VIEW_BY_ADDRESS;
    showing->query.all_metrics = showing->query.lean_metrics =
        showing->format && showing->format->all_metrics;
    return TRUE;
}

static gboolean read_limit(struct showing *showing, const char *text, GError **error)
{
    if (!parse_limit(text, &showing->limit, error))
        return FALSE;
    if (text && showing->limit != OUTPUT_NO_LIMIT && showing->format && !showing->format->has_rows)
        return fail(error, ERROR_USAGE, "--limit does not apply to %s, which is always whole",
                    showing->format->name);
    return TRUE;
}

static gboolean read_rules(struct showing *showing, const char *name, GError **error)
{
    if (!name)
        return TRUE;
    showing->query.rules = showing->rules = rules_load(name, error);
    showing->query.series_length = showing->format->has_series ? SIZE_MAX : 0;
    return showing->rules != NULL;
}

static gboolean check_heap_dump(struct showing *showing, const struct arguments *arguments,
                                GError **error)
{
    static const enum option_id refused[] = {OPTION_RULES, OPTION_BASE, OPTION_HIDE, OPTION_LINES,
                                             OPTION_AT};
    struct query *query = &showing->query;
    if (!showing->format || !showing->format->dumps_heap)
        return TRUE;
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        if (arguments_get(arguments, refused[i]))
            return fail(error, ERROR_USAGE, "--%s does not apply to heap_dump",
                        option_table[refused[i]].name);
    if (query->metric && g_ascii_strcasecmp(query->metric, "live") != 0)
        return fail(error, ERROR_USAGE, "heap_dump has only the metric 'live'");
    query->metric = "live";
    query->with_blocks = arguments_get(arguments, OPTION_BLOCKS) != NULL;
    return TRUE;
}

static struct parameters *gather_options(const struct arguments *arguments)
{
    struct parameters *options = parameters_new();
    for (enum option_id option = 0; option < OPTION_COUNT; option++) {
        const char *name = option_table[option].name;
        const GPtrArray *values = arguments->values[option];
        for (size_t i = 0; name && g_strv_contains(view_option_names, name) && i < values->len; i++)
            parameters_add(options, name, values->pdata[i]);
    }
    return options;
}

static struct showing *showing_new(const struct arguments *arguments, const struct format *implied,
                                   GError **error)
{
    OWNED(showing) showing = g_new0(struct showing, 1);
    showing->format = implied;
    showing->budget.text = arguments_get(arguments, OPTION_FAIL_ABOVE);
    showing->options = gather_options(arguments);
    showing->query.progress = terminal_progress();
    struct filter *filter = &showing->query.filter;
    if (!view_options_read(showing->options, &showing->query, error) ||
        !filter_add_all(filter, FILTER_FOCUS, arguments->values[OPTION_WHO], error) ||
        !filter_add_all(filter, FILTER_BLACKLIST, arguments->values[OPTION_BLACKLIST], error) ||
        !read_format(showing, arguments, error) || !path_options_read(showing, arguments, error) ||
        !read_limit(showing, arguments_get(arguments, OPTION_LIMIT), error) ||
        !check_heap_dump(showing, arguments, error) ||
        !lives_read_options(showing, arguments, error) ||
        !undeclared_read_options(showing, arguments, error) ||
        !read_rules(showing, arguments_get(arguments, OPTION_RULES), error))
        return NULL;
    leak_options_choose_metric(arguments, &showing->query);
    return g_steal_pointer(&showing);
}

void showing_free(struct showing *showing)
{
    filter_clear(&showing->query.filter);
    g_clear_pointer(&showing->destination, destination_free);
    g_clear_pointer(&showing->base, g_ptr_array_unref);
    g_clear_pointer(&showing->rules, rules_free);
    parameters_free(showing->options);
    importing_clear(&showing->importing);
    g_free(showing);
}

/* `inputs` holds the paths that the view must not overwrite. */
static gboolean open_base_and_destination(struct showing *showing, const char *base,
                                          const char *path, GPtrArray *inputs, GError **error)
{
    g_autofree char *base_path = NULL;
    if (base && !parse_base(base, &base_path, &showing->query.base.snapshot, error))
        return FALSE;
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    if (inputs)
        g_ptr_array_extend(kept, inputs, NULL, NULL);
    if (base_path)
        g_ptr_array_add(kept, base_path);
    if (showing->rules)
        g_ptr_array_add(kept, showing->rules->name);
    showing->destination =
        destination_open(path, kept, showing->format && showing->format->is_private, error);
    if (!showing->destination)
        return FALSE;
    if (showing->format && showing->format->binary && destination_is_terminal(showing->destination))
        return fail(error, ERROR_USAGE, "%s is binary and not for a terminal: add -o FILE",
                    showing->format->name);
    if (base_path)
        showing->base = importing_open((char *[]){base_path, NULL}, &showing->importing,
                                       showing->query.progress, error);
    return !base_path || showing->base;
}

struct showing *showing_for_recorder(const struct arguments *arguments, const char *recorder,
                                     GError **error)
{
    const char *path = arguments_get(arguments, OPTION_OUTPUT);
    const struct format *named = path ? format_for_path(path) : NULL;
    const struct format *implied = format_claims_output(named) ? named : NULL;
    bool names_view = implied || arguments_get(arguments, OPTION_FORMAT);
    enum unit unit;
    OWNED(showing) showing = showing_new(arguments, implied, error);
    if (!showing || !query_check(&showing->query, recorder, &unit, error) ||
        !budget_read(&showing->budget, unit, arguments_get(arguments, OPTION_BASE), error) ||
        !open_base_and_destination(showing, arguments_get(arguments, OPTION_BASE),
                                   names_view ? path : NULL, NULL, error))
        return NULL;
    showing->recording_path = names_view ? NULL : path;
    return g_steal_pointer(&showing);
}

struct showing *showing_for_files(const struct arguments *arguments, GError **error)
{
    const char *path = arguments_get(arguments, OPTION_OUTPUT);
    OWNED(showing) showing = showing_new(arguments, path ? format_for_path(path) : NULL, error);
    bool saves =
        path && g_str_has_suffix(path, ".lens") && !arguments_get(arguments, OPTION_FORMAT);
    g_autoptr(GPtrArray) inputs = open_list_files((char **)arguments->operands->pdata);
    if (!showing || !importing_read(arguments, &showing->importing, error) ||
        (saves && !destination_check_is_no_input(path, inputs, error)) ||
        !open_base_and_destination(showing, arguments_get(arguments, OPTION_BASE),
                                   saves ? NULL : path, inputs, error))
        return NULL;
    showing->recording_path = saves ? path : NULL;
    return g_steal_pointer(&showing);
}
