#include "cli/offers.h"

#include "base/settings.h"
#include "base/text.h"
#include "cli/actions.h"
#include "import/folded.h"
#include "machine/process.h"
#include "pages/grouping.h"
#include "view/format.h"
#include "view/maps_table.h"
#include "view/process_table.h"
#include "view/rule_files.h"
#include "view/rules.h"

void offers_add(struct offers *offers, const char *word, const char *meaning)
{
    g_autofree char *whole = g_strdup_printf("%.*s%s", (int)offers->kept, offers->typed, word);
    g_autofree char *safe = text_for_terminal(whole);
    if (!g_str_has_prefix(whole, offers->typed) || !g_str_equal(whole, safe))
        return;
    g_string_append_printf(offers->lines, "%s\t", whole);
    text_append_terminal(offers->lines, meaning);
    g_string_append_c(offers->lines, '\n');
}

static void add_all(struct offers *offers, const char *const *words)
{
    for (; *words; words++)
        offers_add(offers, *words, "");
}

/* Names, or after a digit pids. A Tab never connects to another machine. */
static void add_processes(struct offers *offers, const struct arguments *arguments)
{
    if (arguments_get(arguments, OPTION_HOST))
        return;
    g_autoptr(GArray) pids = machine_list_processes(machine_here());
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < pids->len; i++) {
        int pid = g_array_index(pids, int, i);
        PROCESS_FD process_fd = machine_open_process(machine_here(), pid);
        struct process_stat stat;
        if (process_fd < 0 || !process_read_stat(process_fd, &stat) || stat.is_kernel_thread ||
            process_has_exited(&stat) || machine_is_own_process(machine_here(), pid))
            continue;
        g_autofree char *number = g_strdup_printf("%d", pid);
        if (g_ascii_isdigit(offers->typed[offers->kept]))
            offers_add(offers, number, stat.name);
        /* A process chooses its own name, which must not become an option. */
        else if (*stat.name && *stat.name != '-' && g_hash_table_add(seen, g_strdup(stat.name)))
            offers_add(offers, stat.name, "");
    }
}

static void add_hosts(struct offers *offers)
{
    OWNED(settings) settings = settings_read(NULL);
    for (size_t i = 0; settings && i < settings->hosts->len; i++) {
        const struct settings *saved = settings->hosts->pdata[i];
        offers_add(offers, saved->host, saved->values[SETTING_ADDRESS][0]);
    }
}

static void add_rules(struct offers *offers)
{
    for (const struct builtin_rules *rules = builtin_rules; rules->name; rules++)
        offers_add(offers, rules->name, "");
    g_autoptr(GPtrArray) names = rule_files_list();
    for (size_t i = 0; i < names->len; i++)
        offers_add(offers, names->pdata[i], "");
}

static void add_formats(struct offers *offers, const struct command *command)
{
    if (!(option_table[OPTION_PROFILE].commands & command->id)) {
        add_all(offers, table_format_names);
        return;
    }
    bool has_files = option_table[OPTION_WHO].commands & command->id;
    for (const struct format *format = formats; format->name; format++)
        if (has_files || !format->only_files)
            offers_add(offers, format->name, format->meaning);
}

static void add_metrics(struct offers *offers, const char *profile)
{
    const struct profile_type *type = profile ? profile_type_find(profile) : NULL;
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (!type || g_strv_contains(type->metrics, metric->name))
            offers_add(offers, metric->name, metric->meaning);
}

static void add_levels(struct offers *offers)
{
    const char *list = offers->typed + offers->kept, *comma = strrchr(list, ',');
    g_autofree char *before = g_strndup(list, comma ? comma + 1 - list : 0);
    struct grouping grouping;
    grouping_parse(before, &grouping, NULL);
    offers->kept += strlen(before);
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++)
        if (!grouping_has(&grouping, dimension))
            offers_add(offers, dimension_name(dimension), "");
}

static void add_columns(struct offers *offers, const struct table_column *column)
{
    offers->kept += strspn(offers->typed + offers->kept, "+-");
    for (; column->name || column->heading; column++)
        if (column->name)
            offers_add(offers, column->name, "");
}

/* By what the help calls the value. */
static void add_by_usage(struct offers *offers, const struct arguments *arguments,
                         const char *usage)
{
    if (strstr(usage, "PID"))
        add_processes(offers, arguments);
    if (strstr(usage, "FILE"))
        offers->paths = "files";
    if (g_str_equal(usage, "DIR"))
        offers->paths = "folders";
}

void offers_add_values(struct offers *offers, const struct command *command,
                       const struct arguments *arguments, enum option_id option)
{
    switch (option) {
    case OPTION_HOST:
        add_hosts(offers);
        break;
    case OPTION_MODE:
        add_all(offers, wait_mode_names);
        break;
    case OPTION_BY:
        add_levels(offers);
        break;
    case OPTION_SORT:
        add_columns(offers, command->id == COMMAND_MAPS ? maps_columns : process_columns);
        break;
    case OPTION_RULES:
        add_rules(offers);
        offers->paths = "files";
        break;
    case OPTION_PROFILE:
        for (const struct profile_type *type = profile_types; type->name; type++)
            offers_add(offers, type->name, type->meaning);
        break;
    case OPTION_METRIC:
        add_metrics(offers, arguments_get(arguments, OPTION_PROFILE));
        break;
    case OPTION_UNIT:
        for (size_t i = 0; import_folded_unit_name(i); i++)
            offers_add(offers, import_folded_unit_name(i), "");
        break;
    case OPTION_FORMAT:
        add_formats(offers, command);
        break;
    case OPTION_PROCESS:
    case OPTION_ROOT_PID: /* These are of a recording, not of this machine. */
        break;
    default:
        add_by_usage(offers, arguments, option_table[option].argument);
    }
}

static void add_setting_operands(struct offers *offers, const char *host, char **words, size_t at)
{
    enum setting_id id;
    if (at == 1 && !g_str_equal(words[0], "list")) {
        for (id = 0; id < SETTING_COUNT; id++)
            if (setting_applies(host, id))
                offers_add(offers, setting_table[id].name, setting_table[id].meaning);
    } else if (g_str_equal(words[0], "set") && setting_find(host, words[1], &id, NULL)) {
        if (id == SETTING_RULES)
            add_rules(offers);
        else if (setting_table[id].kind != SETTING_TEXT)
            offers->paths = setting_table[id].kind == SETTING_PROGRAM ? "files" : "folders";
    }
}

void offers_add_operands(struct offers *offers, const struct command *command,
                         const struct arguments *arguments)
{
    char **words = (char **)arguments->operands->pdata;
    size_t at = arguments->operands->len - 1;
    if (!command->actions)
        add_by_usage(offers, arguments, command->operands);
    else if (at == 0)
        for (const struct action *action = command->actions; action->name; action++)
            offers_add(offers, action->name, "");
    else if (command->id == COMMAND_CONFIG)
        add_setting_operands(offers, arguments_get(arguments, OPTION_HOST), words, at);
    else if (at == 1 && g_str_equal(words[0], "forget"))
        add_hosts(offers);
}
