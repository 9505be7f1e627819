#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/tabling.h"
#include "view/settings_table.h"

static gboolean list_settings(const struct tabling *tabling, char **words G_GNUC_UNUSED,
                              GError **error)
{
    OWNED(settings) settings = settings_read(error);
    if (!settings)
        return FALSE;
    OWNED(table) table = settings_table_new(settings);
    tabling_write(tabling, table);
    return destination_finish(tabling->destination, error);
}

static gboolean get_setting(const struct tabling *tabling, char **words, GError **error)
{
    enum setting_id id;
    OWNED(settings)
    settings = setting_find(NULL, words[0], &id, error) ? settings_read(error) : NULL;
    if (!settings)
        return FALSE;
    struct output *output = destination_begin(tabling->destination, 0);
    if (tabling->format == TABLE_JSON) {
        settings_append_value(output->text, settings, id);
        g_string_append_c(output->text, '\n');
    }
    for (char **value = settings->values[id]; tabling->format != TABLE_JSON && *value; value++) {
        (tabling->format == TABLE_CSV ? text_append_csv : text_append_terminal)(output->text,
                                                                                *value);
        g_string_append_c(output->text, '\n');
    }
    return destination_finish(tabling->destination, error);
}

/* Without a value, it unsets. */
static gboolean change_setting(const struct tabling *tabling G_GNUC_UNUSED, char **words,
                               GError **error)
{
    enum setting_id id;
    if (!setting_find(NULL, words[0], &id, error))
        return FALSE;
    g_auto(GStrv) paths = g_new0(char *, g_strv_length(words));
    size_t count = 0;
    for (char **word = words + 1; *word; word++) {
        bool is_program = setting_table[id].kind == SETTING_PROGRAM && !strchr(*word, '/');
        g_autofree char *found = is_program ? g_find_program_in_path(*word) : NULL;
        paths[count++] = !**word || g_str_has_prefix(*word, "~/")
                             ? g_strdup(*word)
                             : g_canonicalize_filename(found ?: *word, NULL);
    }
    char **changes[SETTING_COUNT] = {0};
    changes[id] = paths;
    return settings_change(NULL, changes, error);
}

static const struct action {
    const char *name, *operands;
    unsigned fewest, most;
    gboolean (*run)(const struct tabling *tabling, char **words, GError **error);
} actions[] = {
    {"list", "no operand", 0, 0, list_settings},
    {"get", "a setting's name", 1, 1, get_setting},
    {"set", "a setting's name and its value", 2, UINT_MAX, change_setting},
    {"unset", "a setting's name", 1, 1, change_setting},
};

static int run_config(const struct arguments *arguments, GError **error)
{
    OWNED(tabling) tabling = tabling_new(arguments, settings_columns, error);
    if (!tabling)
        return STATUS_USAGE;
    char **words =
        arguments->operands->len ? (char **)arguments->operands->pdata : (char *[]){"list", NULL};
    unsigned count = g_strv_length(words + 1);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct action *action = actions; action < actions + G_N_ELEMENTS(actions);
         action++) {
        g_ptr_array_add(names, (void *)action->name);
        if (!g_str_equal(action->name, *words))
            continue;
        if (count < action->fewest || count > action->most)
            return !fail(error, ERROR_USAGE, "config %s takes %s", action->name, action->operands);
        return !action->run(tabling, words + 1, error);
    }
    return !fail_unknown(error, "action", *words, names);
}

const struct command config_command = {
    .name = "config",
    .id = COMMAND_CONFIG,
    .run = run_config,
    .operands = "[list | get|set|unset NAME [VALUE...]]",
    .summary = "show and change the settings",
    .description = "The settings hold for every command, and are kept in\n"
                   "$XDG_CONFIG_HOME/proclens/config (by default under ~/.config).\n"
                   "Formats are text, json and csv.",
    .examples =
        {
            {"proclens config", "list the settings"},
            {"proclens config set symbols.paths /srv/symbols ~/debug",
             "look for debug files in two more folders"},
            {"proclens config get recordings.folder", "print where the page keeps its recordings"},
        },
};
