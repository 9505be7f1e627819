#include "view/graph.h"

#include "base/hash.h"
#include "view/flame_sites.h"

enum {
    USUAL_BOXES = 36,
    MOST_BOXES = 1000, /* Graphviz takes minutes beyond that */
};

static const double least_box_share = 0.005, least_edge_share = 0.01;

/* Numbers for pairs of numbers, from 1. */
static uint32_t number_pair(GHashTable *numbers, uint32_t first, uint32_t second)
{
    void *key = hash_key_of_pair(first, second);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
    if (!number) {
        number = g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, key, GUINT_TO_POINTER(number));
    }
    return number;
}

/* For each node, the box that it would have if nothing were pruned. */
static uint32_t *assign_boxes(const struct view *view)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(hash_wide_number, NULL);
    uint32_t *box_of = g_new0(uint32_t, view->node_count);
    for (uint32_t node = 1; node < view->node_count; node++) {
        enum frame_kind kind = view_frame_of(view, node)->kind;
        bool is_one = kind == FRAME_FUNCTION || kind == FRAME_ADDRESS || kind == FRAME_MAPPING;
        box_of[node] = number_pair(numbers, is_one ? 0 : box_of[view->nodes[node].parent],
                                   view->nodes[node].frame);
    }
    return box_of;
}

static double *weigh_nodes(const struct view *view)
{
    double *weights = g_new0(double, view->node_count);
    for (uint32_t node = view->node_count - 1; node > 0; node--) {
        weights[node] += (double)view_magnitude(view->metrics[0].self[node]);
        weights[view->nodes[node].parent] += weights[node];
    }
    return weights;
}

static void add_amount(struct graph_amount *sum, int64_t value, double weight)
{
    sum->value = metric_add(sum->value, value);
    sum->weight += weight;
}

/* A node with a box, on the path from the root. */
struct step {
    uint32_t node, box, edge;
};

struct tally {
    struct call_graph *graph;
    const double *weights;
    GHashTable *edge_numbers;
    GArray *path;                          /* of struct step */
    GArray *boxes_entered, *edges_entered; /* of uint32_t: how often each is on the path */
};

static uint32_t *count_at(GArray *counts, uint32_t index)
{
    g_array_set_size(counts, MAX(counts->len, index + 1));
    return &g_array_index(counts, uint32_t, index);
}

static uint32_t enter_edge(struct tally *tally, struct step from, uint32_t node, uint32_t box)
{
    const struct view *view = tally->graph->view;
    GArray *edges = tally->graph->edges;
    uint32_t index = number_pair(tally->edge_numbers, from.box, box) - 1;
    if (index == edges->len)
        g_array_append_vals(edges, &(struct graph_edge){.from = from.box, .to = box}, 1);
    struct graph_edge *edge = graph_edge_at(tally->graph, index);
    if ((*count_at(tally->edges_entered, index))++ == 0) {
        add_amount(&edge->amount, view->metrics[0].total[node], tally->weights[node]);
        edge->indirect += view->nodes[node].parent == from.node ? 0 : tally->weights[node];
    }
    return index;
}

static void enter(struct tally *tally, uint32_t node, uint32_t index)
{
    struct call_graph *graph = tally->graph;
    const struct view_metric *metric = &graph->view->metrics[0];
    g_array_set_size(graph->boxes, MAX(graph->boxes->len, index + 1));
    struct graph_box *box = graph_box_at(graph, index);
    box->frame = view_frame_of(graph->view, node);
    add_amount(&box->self, metric->self[node], (double)view_magnitude(metric->self[node]));
    if ((*count_at(tally->boxes_entered, index))++ == 0)
        add_amount(&box->total, metric->total[node], tally->weights[node]);
    else
        box->is_recursive = true;
    struct step step = {node, index, 0};
    if (node)
        step.edge = enter_edge(tally, g_array_index(tally->path, struct step, tally->path->len - 1),
                               node, index);
    g_array_append_val(tally->path, step);
}

static void leave(struct tally *tally)
{
    struct step step = g_array_index(tally->path, struct step, tally->path->len - 1);
    --*count_at(tally->boxes_entered, step.box);
    --*count_at(tally->edges_entered, step.edge);
    g_array_set_size(tally->path, tally->path->len - 1);
}

/* Every edge is there, the root's too. A node whose box is 0 is left out. */
static struct call_graph *tally_graph(const struct view *view, const uint32_t *box_of,
                                      const double *weights)
{
    struct call_graph *graph = g_new(struct call_graph, 1);
    *graph = (struct call_graph){view, g_array_new(FALSE, TRUE, sizeof(struct graph_box)),
                                 g_array_new(FALSE, FALSE, sizeof(struct graph_edge)), 0};
    g_autoptr(GHashTable) edge_numbers = g_hash_table_new(hash_wide_number, NULL);
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(struct step));
    g_autoptr(GArray) boxes_entered = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_autoptr(GArray) edges_entered = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    struct tally tally = {graph, weights, edge_numbers, path, boxes_entered, edges_entered};
    OWNED(view_walk) walk = view_walk_new(view, VIEW_UNSORTED);
    while (view_walk_next(walk)) {
        if (!walk->leaving && (box_of[walk->node] || !walk->node))
            enter(&tally, walk->node, box_of[walk->node]);
        else if (walk->leaving && box_of[walk->node])
            leave(&tally);
    }
    return graph;
}

struct candidate {
    uint32_t box;
    double heaviest_in, heaviest_out, worth;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->worth != b->worth)
        return a->worth > b->worth ? -1 : 1;
    return a->box < b->box ? -1 : 1;
}

static double *weigh_sites(const struct view *view)
{
    double *weights = g_new0(double, view->frame_count);
    g_autoptr(GArray) sites = flame_sites_rank(view);
    for (size_t i = 0; i < sites->len; i++) {
        const struct flame_site *site = &g_array_index(sites, struct flame_site, i);
        weights[site->frame - view->frames] += (double)view_magnitude(site->value);
    }
    return weights;
}

/*
 * The best first, without the root. A box tells most where cost arises, where the program's own
 * code asked for it, and where paths start, part or meet. A link in a chain, or one without a name,
 * tells least.
 */
static struct candidate *rank_boxes(const struct call_graph *whole, double least_share)
{
    struct candidate *ranked = g_new0(struct candidate, whole->boxes->len);
    g_autofree double *sites = weigh_sites(whole->view);
    for (size_t i = 0; i < whole->edges->len; i++) {
        const struct graph_edge *edge = graph_edge_at(whole, i);
        double weight = edge->from && edge->from != edge->to ? edge->amount.weight : 0;
        ranked[edge->to].heaviest_in = MAX(ranked[edge->to].heaviest_in, weight);
        ranked[edge->from].heaviest_out = MAX(ranked[edge->from].heaviest_out, weight);
    }
    for (uint32_t i = 1; i < whole->boxes->len; i++) {
        const struct graph_box *box = graph_box_at(whole, i);
        double total = box->total.weight;
        double parting = total - ranked[i].heaviest_out, meeting = total - ranked[i].heaviest_in;
        double site = MIN(sites[box->frame - whole->view->frames], total);
        double position = parting + meeting / 2 + total / 40;
        double worth =
            2 * box->self.weight + site + position / (box->frame->kind == FRAME_ADDRESS ? 3 : 1);
        /* A symbol or a file means little without what it is in, which so ranks no lower. */
        worth = box->frame->kind > FRAME_ADDRESS ? 2 * total : worth;
        bool is_shown = box->total.value == METRIC_UNKNOWN ||
                        (total > 0 && graph_share(whole, total) >= least_share);
        ranked[i - 1] = (struct candidate){.box = is_shown ? i : 0, .worth = is_shown ? worth : -1};
    }
    qsort(ranked, whole->boxes->len - 1, sizeof *ranked, compare_candidates);
    return ranked;
}

static int compare_edges(const void *left, const void *right)
{
    const struct graph_edge *a = left, *b = right;
    return (a->amount.weight < b->amount.weight) - (a->amount.weight > b->amount.weight);
}

/* Marks the heaviest edges by which the root reaches every box. */
static void mark_spanning_edges(const struct call_graph *graph, bool *is_kept)
{
    g_autofree bool *is_reached = g_new0(bool, graph->boxes->len);
    is_reached[0] = true;
    for (size_t i = 0; i < graph->edges->len;) {
        const struct graph_edge *edge = graph_edge_at(graph, i++);
        if (is_reached[edge->from] && !is_reached[edge->to]) {
            is_kept[i - 1] = is_reached[edge->to] = true;
            graph_box_at(graph, edge->to)->is_entry = edge->from == 0;
            i = 0;
        }
    }
}

/* Besides those, each box keeps its heaviest way on, and the graph a few more that are heavy. */
static void prune_edges(struct call_graph *graph)
{
    g_array_sort(graph->edges, compare_edges);
    g_autofree bool *is_kept = g_new0(bool, graph->edges->len + 1);
    g_autofree bool *leads_on = g_new0(bool, graph->boxes->len);
    mark_spanning_edges(graph, is_kept);
    size_t kept = 0, spare = MAX(graph->boxes->len / 3, USUAL_BOXES / 3);
    for (size_t i = 0; i < graph->edges->len; i++) {
        struct graph_edge edge = *graph_edge_at(graph, i);
        if (!edge.from || edge.from == edge.to)
            continue;
        if (!is_kept[i] && leads_on[edge.from]) {
            if (!spare || graph_share(graph, edge.amount.weight) < least_edge_share)
                continue;
            spare--;
        }
        leads_on[edge.from] = true;
        *graph_edge_at(graph, kept++) = edge;
    }
    g_array_set_size(graph->edges, (guint)kept);
}

struct call_graph *call_graph_new(const struct view *view, size_t limit)
{
    g_autofree uint32_t *box_of = assign_boxes(view);
    g_autofree double *weights = weigh_nodes(view);
    OWNED(call_graph) whole = tally_graph(view, box_of, weights);
    size_t candidates = whole->boxes->len - 1;
    size_t count = MIN(candidates, MIN(limit ?: USUAL_BOXES, MOST_BOXES));
    g_autofree struct candidate *ranked =
        rank_boxes(whole, limit || count == candidates ? 0 : least_box_share);
    g_autofree uint32_t *kept_as = g_new0(uint32_t, whole->boxes->len);
    for (uint32_t i = 0; i < count && ranked[i].box; i++)
        kept_as[ranked[i].box] = i + 1;
    for (uint32_t node = 1; node < view->node_count; node++)
        box_of[node] = kept_as[box_of[node]];
    struct call_graph *graph = tally_graph(view, box_of, weights);
    graph->candidates = candidates;
    prune_edges(graph);
    return graph;
}

void call_graph_free(struct call_graph *graph)
{
    g_array_unref(graph->boxes);
    g_array_unref(graph->edges);
    g_free(graph);
}
