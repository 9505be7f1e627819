#include "base/error.h"
#include "base/text.h"
#include "cli/actions.h"
#include "cli/commands.h"
#include "machine/remote/address.h"
#include "view/rules.h"
#include "view/settings_table.h"

static const struct settings *choose(const struct settings *all, const char *host, GError **error)
{
    const struct settings *chosen = all && host ? settings_find_host(all, host) : all;
    if (all && !chosen)
        settings_fail_unsaved(host, error);
    return chosen;
}

static gboolean list_settings(const struct tabling *tabling, const char *host,
                              char **words G_GNUC_UNUSED, GError **error)
{
    OWNED(settings) all = settings_read(error);
    const struct settings *settings = choose(all, host, error);
    if (!settings)
        return FALSE;
    OWNED(table) table = settings_table_new(settings);
    tabling_write(tabling, table);
    return destination_finish(tabling->destination, error);
}

static gboolean get_setting(const struct tabling *tabling, const char *host, char **words,
                            GError **error)
{
    enum setting_id id;
    OWNED(settings) all = setting_find(host, words[0], &id, error) ? settings_read(error) : NULL;
    const struct settings *settings = choose(all, host, error);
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

static gboolean check_text(enum setting_id id, const char *text, GError **error)
{
    g_auto(GStrv) command = id == SETTING_ADDRESS ? address_command(text, error) : NULL;
    OWNED(rules) rules = id == SETTING_RULES ? rules_load_named(text, error) : NULL;
    return command || rules;
}

/* Without a value, it unsets. */
static gboolean change_setting(const struct tabling *tabling G_GNUC_UNUSED, const char *host,
                               char **words, GError **error)
{
    enum setting_id id;
    if (!setting_find(host, words[0], &id, error))
        return FALSE;
    g_auto(GStrv) paths = g_new0(char *, g_strv_length(words));
    size_t count = 0;
    for (char **word = words + 1; *word; word++) {
        bool is_text = setting_table[id].kind == SETTING_TEXT;
        if (is_text && !check_text(id, *word, error))
            return FALSE;
        bool is_program = setting_table[id].kind == SETTING_PROGRAM && !strchr(*word, '/');
        g_autofree char *found = is_program ? g_find_program_in_path(*word) : NULL;
        paths[count++] = is_text || !**word || g_str_has_prefix(*word, "~/")
                             ? g_strdup(*word)
                             : g_canonicalize_filename(found ?: *word, NULL);
    }
    char **changes[SETTING_COUNT] = {0};
    changes[id] = paths;
    return settings_change(host, changes, error);
}

static const struct action actions[] = {
    {"list", "no operand", 0, 0, list_settings},
    {"get", "a setting's name", 1, 1, get_setting},
    {"set", "a setting's name and its value", 2, UINT_MAX, change_setting},
    {"unset", "a setting's name", 1, 1, change_setting},
    {0},
};

static int run_config(const struct arguments *arguments, GError **error)
{
    return actions_run("config", actions, settings_columns, arguments, error);
}

const struct command config_command = {
    .name = "config",
    .id = COMMAND_CONFIG,
    .run = run_config,
    .actions = actions,
    .operands = "[list | get|set|unset NAME [VALUE...]]",
    .summary = "show and change the settings",
    .description = "The settings hold for every command, and are kept in\n"
                   "$XDG_CONFIG_HOME/proclens/config (by default under ~/.config).\n"
                   "With --host, they are those of a saved host: see 'proclens devices'.\n"
                   "Formats are text, json and csv.",
    .examples =
        {
            {"proclens config", "list the settings"},
            {"proclens config set symbols.paths /srv/symbols ~/debug",
             "look for debug files in two more folders"},
            {"proclens config get recordings.folder", "print where the page keeps its recordings"},
        },
};
