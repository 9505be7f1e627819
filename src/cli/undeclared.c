#include "cli/undeclared.h"

#include "base/error.h"
#include "builds/builds.h"
#include "cli/commands.h"
#include "cli/terminal.h"

gboolean undeclared_read_options(struct showing *showing, const struct arguments *arguments,
                                 GError **error)
{
    static const enum option_id refused[] = {
        OPTION_RULES,    OPTION_PROFILE, OPTION_METRIC,  OPTION_SNAPSHOT,
        OPTION_AT,       OPTION_PROCESS, OPTION_BASE,    OPTION_HIDE,
        OPTION_LINES,    OPTION_WHO,     OPTION_ALLOW,   OPTION_ROOT_DIR,
        OPTION_VARIABLE, OPTION_EXPAND,  OPTION_MACHINE, OPTION_BY_MACHINE};
    static const char *const usable[] = {"top", "json", "paths", NULL};
    showing->wants_undeclared = arguments_get(arguments, OPTION_UNDECLARED) != NULL;
    if (!showing->wants_undeclared)
        return TRUE;
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        if (arguments_get(arguments, refused[i]))
            return fail(error, ERROR_USAGE, "--%s does not go with --undeclared",
                        option_table[refused[i]].name);
    if (!g_strv_contains(usable, showing->format->name))
        return fail(error, ERROR_USAGE, "--undeclared writes a list, json or paths, but not %s",
                    showing->format->name);
    return !showing->budget.text || option_parse_amount(OPTION_FAIL_ABOVE, showing->budget.text,
                                                        UNIT_COUNT, &showing->budget.amount, error);
}

static void write_findings(const struct showing *showing, const struct undeclared *undeclared,
                           struct output *output)
{
    if (g_str_equal(showing->format->name, "json")) {
        undeclared_write_json(undeclared, output);
    } else if (g_str_equal(showing->format->name, "paths")) {
        undeclared_write_paths(undeclared, showing->query.paths.ends_with_null ? '\0' : '\n',
                               output);
        for (size_t i = 0; i < undeclared->doubts->len; i++)
            terminal_say("incomplete: %s", (const char *)undeclared->doubts->pdata[i]);
    } else {
        undeclared_write_list(undeclared, output);
    }
}

int undeclared_present(const struct showing *showing, const GPtrArray *recordings, bool is_trusted,
                       struct destination *destination, GError **error)
{
    OWNED(undeclared) undeclared = undeclared_new();
    for (size_t i = 0; i < recordings->len; i++)
        if (!builds_check(recordings->pdata[i], is_trusted, undeclared, error))
            return STATUS_FAILED;
    if (!undeclared_settle(undeclared, &showing->query.filter, error))
        return STATUS_FAILED;
    write_findings(showing, undeclared, destination_begin(destination, showing->limit));
    if (!destination_finish(destination, error))
        return STATUS_FAILED;
    if (!showing->budget.text || undeclared->findings->len <= showing->budget.amount)
        return 0;
    terminal_say("undeclared dependencies: %u, which is above the limit of %s",
                 undeclared->findings->len, unit_format(UNIT_COUNT, showing->budget.amount).text);
    return STATUS_OVER_BUDGET;
}
