/*
 *     # Files
 *
 *     a.o: CFLAGS = -O2
 *     a.o: a.c a.h | objects
 *     #  Implicit rule search has been done.
 *     #  Also makes: a.d
 *     #  recipe to execute (from 'Makefile', line 7):
 *             $(CC) -c $<
 */
#include "builds/make_database.h"

#include <string.h>

#include "base/error.h"
#include "builds/ask.h"

enum {
    MOST_WORDS_IN_A_NAME = 8
};

struct entry {
    struct target *target;
    char *prerequisites;
    const char *siblings;
    bool is_phony, is_absent, is_in_recipe;
};

char *make_database_find(char *output, GError **error)
{
    char *start = g_strrstr(output, "\n# Make data base, printed on ");
    if (!start || !strstr(start, "\n# Files\n")) {
        fail(error, ERROR_FAILED, "it printed no database, as GNU make does");
        return NULL;
    }
    return start;
}

/* make does not escape spaces here, but each file has an entry: the longest known name wins. */
static void add_names(struct graph *graph, const char *text, GPtrArray *targets)
{
    while (*(text += strspn(text, " "))) {
        const char *end = strchrnul(text, ' '), *further = end;
        for (int words = 1; *further && words < MOST_WORDS_IN_A_NAME; words++) {
            further = strchrnul(further + 1, ' ');
            g_autofree char *longer = g_strndup(text, (size_t)(further - text));
            if (g_hash_table_contains(graph->by_name, longer))
                end = further;
        }
        g_autofree char *name = g_strndup(text, (size_t)(end - text));
        g_ptr_array_add(targets, graph_target(graph, name));
        text = end;
    }
}

static bool read_heading(struct graph *graph, char *line, struct entry *entry)
{
    char *colon = strstr(line, ": ");
    if (!colon && !g_str_has_suffix(line, ":"))
        return false;
    if (!colon)
        colon = strrchr(line, ':');
    entry->prerequisites = colon + 1;
    *(colon > line && colon[-1] == ':' ? colon - 1 : colon) = '\0';
    entry->target = graph_target(graph, line);
    entry->target->is_described = true;
    return true;
}

static void read_detail(struct entry *entry, const char *line)
{
    static const char siblings[] = "#  Also makes:";
    if (entry->is_in_recipe)
        entry->target->has_recipe |= line[strspn(line, " \t")] != '\0';
    else if (g_str_has_prefix(line, siblings))
        entry->siblings = line + strlen(siblings);
    entry->is_phony |= g_str_has_prefix(line, "#  Phony target");
    entry->is_absent |= g_str_has_prefix(line, "#  File does not exist");
    entry->is_in_recipe |= g_str_has_prefix(line, "#  recipe to execute");
}

/* An entry's heading is the line before its first detail. */
static GArray *read_entries(struct graph *graph, char *text)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    struct entry entry = {0};
    char *previous = NULL;
    for (char *line; (line = answer_next_line(&text)); previous = line) {
        if (!*line && entry.target) {
            g_array_append_val(entries, entry);
            entry = (struct entry){0};
        }
        bool is_first_detail = previous && *previous != '#' && g_str_has_prefix(line, "#  ");
        if (entry.target || (is_first_detail && read_heading(graph, previous, &entry)))
            read_detail(&entry, line);
    }
    return entries;
}

/* `forcing` has the targets that are never up to date. */
static void link_entry(struct graph *graph, const struct entry *entry, GHashTable *forcing)
{
    struct target *target = entry->target;
    char *order_only = strstr(entry->prerequisites, " | ");
    if (order_only)
        *order_only = '\0';
    size_t first = target->declared->len;
    add_names(graph, entry->prerequisites, target->declared);
    target->always_runs |= entry->is_phony;
    for (size_t i = first; i < target->declared->len; i++)
        target->always_runs |= g_hash_table_contains(forcing, target->declared->pdata[i]);
    if (order_only)
        add_names(graph, order_only + strlen(" | "), target->declared);
    if (entry->siblings)
        add_names(graph, entry->siblings, target->declared);
}

static char *find_makefiles(const char *text)
{
    static const char assignment[] = "\nMAKEFILE_LIST := ";
    const char *start = strstr(text, assignment);
    start = start ? start + strlen(assignment) : "";
    return g_strndup(start, strcspn(start, "\n"));
}

void make_database_read(struct graph *graph, char *text)
{
    g_autofree char *makefiles = find_makefiles(text);
    g_autoptr(GArray) entries = read_entries(graph, g_strrstr(text, "\n# Files\n"));
    g_autoptr(GHashTable) forcing = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        if (entry->is_phony || (entry->is_absent && !entry->target->has_recipe))
            g_hash_table_add(forcing, entry->target);
    }
    for (size_t i = 0; i < entries->len; i++)
        link_entry(graph, &g_array_index(entries, struct entry, i), forcing);
    add_names(graph, makefiles, graph->makefiles);
}
