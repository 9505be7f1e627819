#include "cli/actions.h"

#include "base/error.h"
#include "base/suggest.h"
#include "cli/commands.h"

int actions_run(const char *command, const struct action *actions,
                const struct table_column *columns, const struct arguments *arguments,
                GError **error)
{
    OWNED(tabling) tabling = tabling_read(arguments, columns, error);
    if (!tabling)
        return STATUS_USAGE;
    char *by_default[] = {(char *)actions->name, NULL};
    char **words = arguments->operands->len ? (char **)arguments->operands->pdata : by_default;
    unsigned count = g_strv_length(words + 1);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct action *action = actions; action->name; action++) {
        g_ptr_array_add(names, (void *)action->name);
        if (!g_str_equal(action->name, *words))
            continue;
        if (count < action->fewest || count > action->most)
            return !fail(error, ERROR_USAGE, "%s %s takes %s", command, action->name,
                         action->operands);
        return !action->run(tabling, arguments_get(arguments, OPTION_HOST), words + 1, error);
    }
    return !fail_unknown(error, "action", *words, names);
}
