#include "builds/make.h"

#include <string.h>

#include "builds/ask.h"
#include "builds/make_database.h"

/*
 * Even with -n, make runs some recipes. So each target gets a shell that does nothing; and one that
 * has a shell of its own gets the flag to only read commands. $(shell) outside recipes still works.
 */
#define WITHOUT_RECIPES                                                                            \
    "--dry-run", "--ignore-errors", "--no-print-directory", "--eval=%: override SHELL := true",    \
        ".SHELLFLAGS=$(if $@,-nc,-c)"

#define EXPORTS_GOAL ".proclens-exports"

/* The environment without the flags of a make above, and with messages in English. */
static char **environment_for(const struct invocation *invocation, char **environment)
{
    static const char *const flags[] = {"MAKEFLAGS", "GNUMAKEFLAGS", "MFLAGS", "MAKEOVERRIDES",
                                        ".SHELLFLAGS"};
    char **result = g_environ_setenv(g_strdupv(environment), "LANGUAGE", "C", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        result = g_environ_unsetenv(result, flags[i]);
    return g_environ_setenv(result, "PWD", invocation->start, TRUE);
}

/*
 *     Makefile:3: update target 'a.o' due to: a.c
 *     cc -c a.c \
 *         -o a.o
 */
static void read_trace(struct graph *graph, char *text)
{
    g_autoptr(GRegex) heading =
        g_regex_new("^(?:.*:\\d+|<builtin>): (?:update )?target '(.*)' (?:due to:|does not exist)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) command = g_string_new(NULL);
    g_autoptr(GString) recipe = g_string_new(NULL);
    struct target *target = NULL;
    for (char *line; (line = answer_next_line(&text));) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(heading, line, 0, &match)) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            target = graph_target(graph, name);
            g_string_truncate(recipe, 0);
            continue;
        }
        g_string_append(command, line);
        if (g_str_has_suffix(line, "\\"))
            continue;
        if (target) {
            graph_add_command(graph, target, command->str);
            /* Under .ONESHELL, the lines are one command. */
            graph_add_command(graph, target, g_string_append(recipe, command->str)->str);
        }
        g_string_truncate(command, 0);
    }
}

gboolean make_describe(const struct invocation *invocation, char **environment, struct graph *graph,
                       GError **error)
{
    static const char *const with_commands[] = {WITHOUT_RECIPES, "--print-data-base", "--trace",
                                                "--always-make", NULL};
    /* Expanding every recipe fails if one of them has $(file >...). */
    static const char *const without_commands[] = {WITHOUT_RECIPES, "--print-data-base", NULL};
    g_auto(GStrv) variables = environment_for(invocation, environment);
    g_autoptr(GString) answer = ask(invocation, variables, with_commands, true, NULL);
    if (!answer)
        answer = ask(invocation, variables, without_commands, true, error);
    char *database = answer ? make_database_find(answer->str, error) : NULL;
    if (!database)
        return FALSE;
    make_database_read(graph, database + 1);
    *database = '\0';
    read_trace(graph, answer->str);
    return TRUE;
}

char **make_exports(const struct invocation *invocation, char **environment)
{
    static const char *const question[] = {
        WITHOUT_RECIPES,
        "--eval=" EXPORTS_GOAL ": override SHELL := /bin/sh",
        "--eval=" EXPORTS_GOAL ": override .SHELLFLAGS := -c",
        "--eval=" EXPORTS_GOAL ": ; +@printf '\\0'; /usr/bin/env -0",
        EXPORTS_GOAL,
        NULL,
    };
    g_auto(GStrv) variables = environment_for(invocation, environment);
    g_autoptr(GString) answer = ask(invocation, variables, question, false, NULL);
    if (!answer || strlen(answer->str) == answer->len)
        return NULL;
    g_autoptr(GStrvBuilder) exports = g_strv_builder_new();
    const char *end = memrchr(answer->str, '\0', answer->len);
    for (const char *entry = strchr(answer->str, '\0') + 1; entry < end; entry += strlen(entry) + 1)
        g_strv_builder_add(exports, entry);
    return g_strv_builder_end(exports);
}
