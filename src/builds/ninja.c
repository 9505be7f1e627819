#include "builds/ninja.h"

#include <jansson.h>
#include <string.h>

#include "builds/ask.h"

/*     a.o: compile */
static void read_targets(struct graph *graph, char *text)
{
    for (char *line; (line = answer_next_line(&text));) {
        char *rule = g_strrstr(line, ": ");
        if (!rule)
            continue;
        *rule = '\0';
        graph_target(graph, line)->has_recipe = !g_str_equal(rule + strlen(": "), "phony");
    }
}

static struct target *read_node(struct graph *graph, char *label)
{
    if (!g_str_has_suffix(label, "\"]"))
        return graph_add_junction(graph);
    label[strlen(label) - strlen("\"]")] = '\0';
    struct target *target = graph_target(graph, label);
    target->is_described = true;
    return target;
}

static void add_arrow(struct target *from, struct target *to)
{
    if (!from || !to)
        return;
    g_ptr_array_add(to->declared, from);
    /* Whoever depends on one output of a step has the others too. */
    if (!from->path)
        g_ptr_array_add(from->declared, to);
}

/*
 * A step with more than one input or output is a node of its own. Arrows can precede their nodes.
 *
 *     "0x10" [label="a.o"]
 *     "0x20" [label="compile", shape=ellipse]
 *     "0x20" -> "0x10"
 *     "0x30" -> "0x20" [arrowhead=none]
 */
static void read_graph(struct graph *graph, char *text)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) ends = g_ptr_array_new();
    for (char *line; (line = answer_next_line(&text));) {
        if (*line++ != '"')
            continue;
        char *node = strsep(&line, "\"");
        const char *between = strsep(&line, "\"");
        if (line && g_str_equal(between, " [label=")) {
            g_hash_table_insert(nodes, node, read_node(graph, line));
        } else if (line && g_str_equal(between, " -> ")) {
            g_ptr_array_add(ends, node);
            g_ptr_array_add(ends, strsep(&line, "\""));
        }
    }
    for (size_t i = 0; i < ends->len; i += 2)
        add_arrow(g_hash_table_lookup(nodes, ends->pdata[i]),
                  g_hash_table_lookup(nodes, ends->pdata[i + 1]));
}

/*
 *     a.o: #deps 2, deps mtime 1700000000 (VALID)
 *         a.c
 */
static void read_deps_log(struct graph *graph, char *text)
{
    static const char indent[] = "    ";
    struct target *target = NULL;
    for (char *line; (line = answer_next_line(&text));) {
        char *count = g_strrstr(line, ": #deps ");
        if (target && g_str_has_prefix(line, indent)) {
            g_ptr_array_add(target->discovered, graph_target(graph, line + strlen(indent)));
        } else if (count) {
            *count = '\0';
            target = graph_target(graph, line);
        }
    }
}

/* Text that is not UTF-8 is no JSON. Commands are then matched by what they wrote alone. */
static void read_commands(struct graph *graph, char *text)
{
    json_auto_t *steps = json_loads(text, 0, NULL);
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *command, *output;
        if (!json_unpack(json_array_get(steps, i), "{ssss}", "command", &command, "output",
                         &output))
            graph_add_command(graph, graph_target(graph, output), command);
    }
}

gboolean ninja_describe(const struct invocation *invocation, char **environment,
                        struct graph *graph, GError **error)
{
    /* Without -n, a tool may compact the logs. */
    static const struct {
        const char *words[5];
        bool with_goals;
        void (*read)(struct graph *graph, char *text);
    } questions[] = {
        {{"-n", "-t", "targets", "all"}, false, read_targets},
        {{"-n", "-t", "graph"}, true, read_graph},
        {{"-n", "-t", "deps"}, false, read_deps_log},
        {{"-n", "-t", "compdb"}, false, read_commands},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        g_autoptr(GString) answer =
            ask(invocation, environment, questions[i].words, questions[i].with_goals, error);
        if (!answer)
            return FALSE;
        questions[i].read(graph, answer->str);
    }
    return TRUE;
}
