#include "view/graph_layout.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/settings.h"

enum {
    PIXELS_IN_AN_INCH = 72,
    PLAIN_ARROW = 10,
    LONGEST_SECONDS = 120,
    HEAVIEST_PULL = 50,
};

struct graph_layout *graph_layout_new(const struct call_graph *graph)
{
    struct graph_layout layout = {.graph = graph,
                                  .places = g_new0(struct graph_place, graph->boxes->len),
                                  .routes = g_new0(struct graph_route, graph->edges->len)};
    for (size_t i = 0; i < graph->edges->len; i++)
        layout.routes[i].curve = g_array_new(FALSE, FALSE, sizeof(struct point));
    return g_memdup2(&layout, sizeof layout);
}

void graph_layout_free(struct graph_layout *layout)
{
    for (size_t i = 0; i < layout->graph->edges->len; i++)
        g_array_unref(layout->routes[i].curve);
    g_free(layout->routes);
    g_free(layout->places);
    g_free(layout);
}

static void append_attribute(GString *text, const char *name, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, " %s=%s", name,
                           g_ascii_formatd(number, sizeof number, "%.3f", value));
}

static bool has_calls(const struct call_graph *graph)
{
    for (size_t i = 1; i < graph->boxes->len; i++)
        if (graph_box_at(graph, i)->frame->kind <= FRAME_ADDRESS)
            return true;
    return false;
}

static GString *describe(const struct graph_layout *layout)
{
    const struct call_graph *graph = layout->graph;
    GString *text = g_string_new("digraph { nodesep=0.2 ranksep=0.25\n"
                                 "node [shape=box fixedsize=true label=\"\"]\n");
    /* Files and sections make shallow trees with many leaves, which read best as a column. */
    if (!has_calls(graph))
        g_string_append(text, "rankdir=LR nodesep=0.1\n");
    /* dot breaks cycles by a search from the boxes that it is told first. */
    for (size_t i = 1; i < graph->boxes->len; i++)
        if (graph_box_at(graph, i)->is_entry)
            g_string_append_printf(text, "%zu\n", i);
    for (size_t i = 1; i < graph->boxes->len; i++) {
        g_string_append_printf(text, "%zu [", i);
        append_attribute(text, "width", layout->places[i].size.x / PIXELS_IN_AN_INCH);
        append_attribute(text, "height", layout->places[i].size.y / PIXELS_IN_AN_INCH);
        g_string_append(text, "]\n");
    }
    for (size_t i = 0; i < graph->edges->len; i++) {
        const struct graph_edge *edge = graph_edge_at(graph, i);
        const struct graph_route *route = &layout->routes[i];
        g_string_append_printf(text,
                               "%u -> %u [weight=%d label=<<table fixedsize=\"true\" width=\"%d\" "
                               "height=\"%d\"><tr><td></td></tr></table>>",
                               edge->from, edge->to,
                               1 + (int)(HEAVIEST_PULL * graph_share(graph, edge->amount.weight)),
                               (int)route->label.size.x, (int)route->label.size.y);
        append_attribute(text, "arrowsize", route->arrow / PLAIN_ARROW);
        g_string_append(text, "]\n");
    }
    return g_string_append(text, "}\n");
}

static void prepare_child(void *description)
{
    dup2(GPOINTER_TO_INT(description), STDIN_FILENO);
    signal(SIGALRM, SIG_DFL);
    alarm(LONGEST_SECONDS);
}

static gboolean fail_running(int status, char *complaint, GError **error)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return fail(error, ERROR_FAILED, "Graphviz found no layout in %d s: try a lower --limit",
                    LONGEST_SECONDS);
    complaint[strcspn(complaint, "\n")] = '\0';
    return fail(error, ERROR_FAILED, "Graphviz's dot failed: %s",
                *complaint ? complaint : "it gives no reason");
}

static gboolean run_dot(int description, char **answer, GError **error)
{
    g_autofree char *complaint = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    g_auto(GStrv) chosen = settings_get(SETTING_DOT);
    if (!g_spawn_sync(NULL, (char *[]){*chosen ?: "dot", "-Tplain", NULL}, NULL,
                      G_SPAWN_SEARCH_PATH, prepare_child, GINT_TO_POINTER(description), answer,
                      &complaint, &status, &failure))
        return fail(error, ERROR_FAILED, "a graph needs dot, from the package graphviz: %s",
                    failure->message);
    return status == 0 || fail_running(status, complaint, error);
}

static gboolean ask_dot(const GString *question, char **answer, GError **error)
{
    int fd = memfd_create("graph", MFD_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot pass the graph to Graphviz");
    gboolean done = pwrite(fd, question->str, question->len, 0) == (ssize_t)question->len
                        ? run_dot(fd, answer, error)
                        : fail_errno(error, "cannot pass the graph to Graphviz");
    close(fd);
    return done;
}

static struct point read_size(char **at)
{
    double x = g_ascii_strtod(*at, at), y = g_ascii_strtod(*at, at);
    return (struct point){x * PIXELS_IN_AN_INCH, y * PIXELS_IN_AN_INCH};
}

static struct point read_point(const struct graph_layout *layout, char **at)
{
    struct point from_bottom = read_size(at);
    return (struct point){from_bottom.x, layout->size.y - from_bottom.y};
}

/* `TAIL HEAD COUNT X Y ... <LABEL> X Y STYLE COLOUR` */
static void read_edge(struct graph_layout *layout, char *at)
{
    uint64_t from = g_ascii_strtoull(at, &at, 10), to = g_ascii_strtoull(at, &at, 10);
    uint64_t count = g_ascii_strtoull(at, &at, 10);
    char *after_label = strrchr(at, '>');
    if (!after_label || count > strlen(at))
        return;
    after_label += strcspn(after_label, " ");
    for (size_t i = 0; i < layout->graph->edges->len; i++) {
        const struct graph_edge *edge = graph_edge_at(layout->graph, i);
        if (edge->from != from || edge->to != to)
            continue;
        for (size_t j = 0; j < count; j++) {
            struct point point = read_point(layout, &at);
            g_array_append_val(layout->routes[i].curve, point);
        }
        layout->routes[i].label.centre = read_point(layout, &after_label);
    }
}

static void read_line(struct graph_layout *layout, char *line)
{
    char *at = line + strcspn(line, " ");
    if (g_str_has_prefix(line, "graph ")) {
        g_ascii_strtod(at, &at); /* the scale, which is 1 */
        layout->size = read_size(&at);
    } else if (g_str_has_prefix(line, "node ")) {
        uint64_t box = g_ascii_strtoull(at, &at, 10);
        if (box < layout->graph->boxes->len)
            layout->places[box].centre = read_point(layout, &at);
    } else if (g_str_has_prefix(line, "edge ")) {
        read_edge(layout, at);
    }
}

gboolean graph_layout_arrange(struct graph_layout *layout, GError **error)
{
    if (layout->graph->boxes->len == 1)
        return TRUE;
    g_autoptr(GString) question = describe(layout);
    g_autofree char *answer = NULL;
    if (!ask_dot(question, &answer, error))
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(answer ?: "", "\n", -1);
    for (char **line = lines; *line; line++)
        read_line(layout, *line);
    return layout->size.x > 0 || fail(error, ERROR_FAILED, "Graphviz's dot gave no layout");
}
