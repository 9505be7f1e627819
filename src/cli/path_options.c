#include "cli/path_options.h"

#include <string.h>

#include "base/error.h"

static const struct path_option {
    const char *spelling, *format;
    enum option_id id;
    bool needs_format;
} path_options[] = {
    {"-0", "paths", OPTION_NULL, true},           {"--target", "depfile", OPTION_TARGET, true},
    {"--who", "accesses", OPTION_WHO, false},     {"--allow", NULL, OPTION_ALLOW, false},
    {"--root-dir", NULL, OPTION_ROOT_DIR, false}, {"-V", NULL, OPTION_VARIABLE, false},
    {"-b", NULL, OPTION_BLACKLIST, false},        {"--expand", NULL, OPTION_EXPAND, false},
};

const char *path_options_implied_format(const struct arguments *arguments)
{
    for (size_t i = 0; i < G_N_ELEMENTS(path_options); i++)
        if (path_options[i].format && arguments_get(arguments, path_options[i].id))
            return path_options[i].format;
    return NULL;
}

static gboolean check_formats(struct showing *showing, const struct arguments *arguments,
                              GError **error)
{
    const struct format *format = showing->format;
    if (format && format->only_files)
        showing->query.paths.needed_by = format->name;
    for (size_t i = 0; i < G_N_ELEMENTS(path_options); i++) {
        const struct path_option *option = &path_options[i];
        if (!arguments_get(arguments, option->id))
            continue;
        showing->query.paths.needed_by = option->spelling;
        if (format && format->is_page)
            return fail(error, ERROR_USAGE, "%s does not apply to %s", option->spelling,
                        format->name);
        if (option->needs_format && !(format && g_str_equal(format->name, option->format)))
            return fail(error, ERROR_USAGE, "%s goes with --format %s", option->spelling,
                        option->format);
    }
    return TRUE;
}

static gboolean check_variables(const GPtrArray *variables, GError **error)
{
    for (size_t i = 0; i < variables->len; i++) {
        const char *definition = variables->pdata[i], *equals = strchr(definition, '=');
        if (!equals || equals == definition || !equals[1])
            return fail(error, ERROR_USAGE, "-V '%s' is not NAME=DIR", definition);
    }
    return TRUE;
}

gboolean path_options_read(struct showing *showing, const struct arguments *arguments,
                           GError **error)
{
    struct query *query = &showing->query;
    const struct format *format = showing->format;
    query->paths = (struct path_options){
        .root = arguments_get(arguments, OPTION_ROOT_DIR),
        .variables = arguments->values[OPTION_VARIABLE],
        .allowed = arguments->values[OPTION_ALLOW],
        .targets = arguments->values[OPTION_TARGET],
        .shape = format ? format->path_shape : PATHS_TOTAL,
        .expanded = arguments_get(arguments, OPTION_EXPAND) != NULL,
        .ends_with_null = arguments_get(arguments, OPTION_NULL) != NULL,
    };
    if (query->paths.allowed->len) {
        query->profile = query->profile ?: "inputs,outputs,scratch";
        showing->budget.text = showing->budget.text ?: "0";
    }
    if (!query->profile &&
        (arguments_get(arguments, OPTION_WHO) || (format && format->all_profiles)))
        query->profile = "all";
    query->has_budget = showing->budget.text != NULL;
    return check_formats(showing, arguments, error) &&
           check_variables(query->paths.variables, error);
}
