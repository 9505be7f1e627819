#include "view/sites.h"

#include <string.h>

#include "base/memory.h"
#include "profile/roles.h"
#include "view/kinds.h"
#include "view/ownership.h"

/* The searches are bounded, so that deep stacks do not cost their depth for each row. */
enum {
    CALLERS = 2,
    FURTHEST_SITE = 256,
    FURTHEST_CALLER = 12,
    FURTHEST_NAME = 16,
    DISTANCE_BITS = 5,
};

/* After this many rows, a value is worth a look at its callers if it is 1/SAMPLES of the sum. */
enum {
    EXACT_ROWS = 20000,
    SAMPLES = 8192
};

struct frame_facts {
    uint32_t inlined_into, module;
    uint32_t site_node, by_name; /* a node and a frame of the view; 0 until they are needed */
    uint32_t site_group;         /* the parent of site_node */
    enum role role;              /* likewise */
    enum script_layer script;
    bool stands_in; /* for the code without a name that it calls */
};

struct search {
    struct classifier classifier;
    struct builder *builder;
    struct roles *roles;
    const struct frames *frames;
    const uint8_t *matches; /* from filter_match_frames, or NULL */
    struct frame_facts *facts;
    const struct tree_nodes *tree;
    struct ownership *ownerships; /* for each node of an rss tree; else NULL */
    uint32_t group;               /* the parent of the current row's site */
    uint32_t *named;              /* from find_named_callers, or NULL */
    uint32_t *scripts;            /* from find_scripts, or NULL */
    bool has_scripts;
    size_t rows_seen;
    double *sums; /* of each metric so far */
};

/* One frame of a stack: a node's own, or one that it is inlined into. Above the last, `frame` is 0.
 */
struct position {
    uint32_t node, frame;
};

static struct frame_facts learn_facts(const struct search *search, uint32_t index)
{
    const struct frame *frame = frames_get(search->frames, index);
    bool is_hidden = search->matches && (search->matches[index] & FILTER_HIDE);
    enum role role = is_hidden ? ROLE_WRAPPER : roles_judge(search->roles, search->frames, index);
    bool is_main = strcmp(frames_string(search->frames, frame->name), "main") == 0;
    enum script_layer script = roles_script_layer(frames_string(search->frames, frame->attributes),
                                                  frames_string(search->frames, frame->file));
    return (struct frame_facts){frame->inlined_into, frame->module, .role = role,
                                .script = is_hidden ? SCRIPT_NONE : script,
                                .stands_in = role != ROLE_SYSTEM && !is_main};
}

static inline struct frame_facts *facts_at(const struct search *search, struct position at)
{
    struct frame_facts *facts = &search->facts[at.frame];
    if (G_UNLIKELY(!facts->role))
        *facts = learn_facts(search, at.frame);
    return facts;
}

static inline struct position caller_of(const struct search *search, struct position at)
{
    uint32_t outer = facts_at(search, at)->inlined_into;
    if (outer)
        return (struct position){at.node, outer};
    uint32_t parent = search->tree->node[at.node].parent;
    return (struct position){parent, search->tree->node[parent].frame};
}

/* The nearest caller within FURTHEST_NAME frames that is not ROLE_UNNAMED. Its frame is 0 if none.
 */
static struct position find_named_caller(const struct search *search, struct position at)
{
    if (search->named) {
        uint32_t node = search->named[at.node] >> DISTANCE_BITS;
        return (struct position){node, search->tree->node[node].frame};
    }
    for (int i = 0; i < FURTHEST_NAME && (at = caller_of(search, at)).frame; i++)
        if (facts_at(search, at)->role != ROLE_UNNAMED)
            return at;
    return (struct position){0};
}

/*
 * The same for every node in one pass, as the caller's node above the distance to it. That is
 * cheaper than a search for each row if there are many rows in code without names; else NULL.
 */
static uint32_t *find_named_callers(const struct search *search, size_t row_count)
{
    const struct tree_nodes *tree = search->tree;
    if (row_count < EXACT_ROWS || row_count < tree->count / 8 ||
        tree->count >> (32 - DISTANCE_BITS))
        return NULL;
    size_t frame_count = search->frames->list->len, unnamed_count = 0;
    g_autofree bool *is_unnamed = g_new0(bool, frame_count);
    for (uint32_t frame = 1; frame < frame_count; frame++)
        unnamed_count += is_unnamed[frame] =
            frames_get(search->frames, frame)->kind == FRAME_ADDRESS &&
            facts_at(search, (struct position){0, frame})->role == ROLE_UNNAMED;
    if (unnamed_count < frame_count / 8)
        return NULL;
    uint32_t *named =
        memory_on_huge_pages(g_new(uint32_t, tree->count), tree->count * sizeof *named);
    named[0] = 0;
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t above = named[tree->node[node].parent];
        uint32_t further = above % (1 << DISTANCE_BITS) < FURTHEST_NAME ? above + 1 : 0;
        named[node] = is_unnamed[tree->node[node].frame] ? further : node << DISTANCE_BITS;
    }
    return named;
}

/*
 * An address tells the reader little, and is often a wrapper. So code without a name belongs to the
 * named function of its module that it works for, if one is near. Everything works for `main`.
 */
static struct position find_named(const struct search *search, struct position at)
{
    struct position above = find_named_caller(search, at);
    if (!above.frame)
        return at;
    const struct frame_facts *facts = facts_at(search, above);
    return facts->stands_in && facts->module == search->facts[at.frame].module ? above : at;
}

static struct position position_of(const struct search *search, uint32_t node)
{
    return (struct position){node, search->tree->node[node].frame};
}

static enum script_layer script_at(const struct search *search, uint32_t node)
{
    return node ? facts_at(search, position_of(search, node))->script : SCRIPT_NONE;
}

/* For each node, the nearest function of the script, or else of its standard library; or 0. */
static uint32_t *find_scripts(const struct search *search)
{
    uint32_t *scripts = g_new0(uint32_t, search->tree->count);
    for (uint32_t node = 1; node < search->tree->count; node++) {
        uint32_t above = scripts[search->tree->node[node].parent];
        enum script_layer layer = script_at(search, node);
        scripts[node] = layer && layer >= script_at(search, above) ? node : above;
    }
    return scripts;
}

/* A stack with none of the program's code is charged to its first frame that is no wrapper. */
static struct position find_site(const struct search *search, struct position leaf)
{
    if (search->scripts && search->scripts[leaf.node])
        return position_of(search, search->scripts[leaf.node]);
    struct position at = leaf, fallback = leaf;
    for (int i = 0; i < FURTHEST_SITE && at.frame; i++, at = caller_of(search, at)) {
        if (facts_at(search, at)->role == ROLE_UNNAMED)
            at = find_named(search, at);
        enum role role = facts_at(search, at)->role;
        if (role == ROLE_OWN || role == ROLE_UNNAMED)
            return at;
        if (search->facts[fallback.frame].role == ROLE_WRAPPER)
            fallback = at;
    }
    return fallback;
}

static uint32_t site_node(const struct search *search, struct position at)
{
    struct frame_facts *facts = facts_at(search, at);
    if (G_UNLIKELY(!facts->site_node || facts->site_group != search->group)) {
        enum view_detail detail = search->builder->view->compared ? VIEW_BY_NAME : VIEW_BY_LINE;
        facts->site_group = search->group;
        facts->site_node =
            builder_child(search->builder, search->group,
                          builder_frame(search->builder, search->frames, at.frame, detail));
    }
    return facts->site_node;
}

static uint32_t frame_by_name(const struct search *search, struct position at)
{
    struct frame_facts *facts = facts_at(search, at);
    if (G_UNLIKELY(!facts->by_name))
        facts->by_name = builder_frame(search->builder, search->frames, at.frame, VIEW_BY_NAME);
    return facts->by_name;
}

static uint32_t callers_node(const struct search *search, struct position at)
{
    uint32_t node = site_node(search, at), last = frame_by_name(search, at);
    bool is_script = facts_at(search, at)->script;
    for (int i = 0, found = 0; i < FURTHEST_CALLER && found < CALLERS; i++) {
        at = caller_of(search, at);
        if (is_script)
            at = position_of(search, search->scripts[at.node]);
        if (!at.frame)
            break;
        if (facts_at(search, at)->role != ROLE_OWN || frame_by_name(search, at) == last)
            continue;
        last = frame_by_name(search, at);
        node = builder_child(search->builder, node, last);
        found++;
    }
    return node;
}

/* The node of a row that has no call stack. For any other it is 0, and `at` is its site. */
static inline uint32_t locate(struct search *search, uint32_t leaf, struct position *at)
{
    if (!leaf)
        return builder_named_row(search->builder, "[no stack]");
    if (search->ownerships && search->ownerships[leaf].site)
        return search->ownerships[leaf].site;
    search->group = search->ownerships ? search->ownerships[leaf].group : 0;
    *at = find_site(search, (struct position){leaf, search->tree->node[leaf].frame});
    return 0;
}

/*
 * Looking up callers is most of the cost. So a row's value waits at its site, and all that waits
 * goes to the callers of the row that makes it worth a look. That samples rows by their value.
 * A series is exact, since noise would pass for swings.
 */
static void add_row(struct search *search, const struct rows *rows, size_t row)
{
    struct position at = {0};
    uint32_t stackless = locate(search, rows->nodes[row], &at), callers = 0;
    if (stackless) {
        builder_add_row(search->builder, stackless, rows, row, false);
        return;
    }
    uint32_t site = site_node(search, at);
    bool is_exact = search->rows_seen++ < EXACT_ROWS || rows->first_column;
    builder_add_row(search->builder, site, rows, row, false);
    for (size_t i = 0; i < rows->metric_count; i++) {
        if (!rows->values[i] || rows->values[i][row] <= 0)
            continue;
        const struct view_metric *metric = &search->builder->view->metrics[rows->first_column + i];
        int64_t waiting = metric->self[site];
        search->sums[i] += (double)rows->values[i][row];
        if (!is_exact && (double)waiting * SAMPLES < search->sums[i])
            continue;
        if (!callers)
            callers = callers_node(search, at);
        metric->self[site] = 0;
        metric->self[callers] = metric_add(metric->self[callers], waiting);
    }
}

bool sites_is_group(const struct view *sites, uint32_t node)
{
    uint32_t parent = sites->nodes[node].parent;
    if (!node || !view_has_kinds(sites))
        return !node;
    return !parent || (!sites->nodes[parent].parent &&
                       g_str_equal(view_frame_of(sites, node)->name, HOLES_LABEL));
}

uint32_t sites_site_of(const struct view *sites, uint32_t node)
{
    while (!sites_is_group(sites, sites->nodes[node].parent))
        node = sites->nodes[node].parent;
    return node;
}

char *sites_describe_group(const struct view *owners, uint32_t group)
{
    const char *name = view_frame_of(owners, group)->name;
    if (owners->nodes[group].parent)
        return g_strdup("holes around ");
    enum kind kind = group ? kind_find(name) : KIND_NONE;
    return kind > KIND_HEAP ? g_strconcat(name, ": ", NULL) : g_strdup("");
}

static bool has_scripts(const struct frames *frames)
{
    for (uint32_t i = 1; i < frames->list->len; i++) {
        uint32_t attributes = frames_get(frames, i)->attributes;
        if (attributes && roles_script_layer(frames_string(frames, attributes), ""))
            return true;
    }
    return false;
}

static void begin_rows(struct search *search, const struct frames *frames, const struct rows *rows)
{
    if (search->frames != frames) {
        search->frames = frames;
        g_free(search->facts);
        search->facts = g_new0(struct frame_facts, frames->list->len);
        search->has_scripts = has_scripts(frames);
    }
    search->tree = rows->tree;
    g_free(search->scripts);
    search->scripts = rows->count && search->has_scripts ? find_scripts(search) : NULL;
    g_free(search->ownerships);
    search->ownerships = rows->count && view_has_kinds(search->builder->view)
                             ? ownerships_find(search->builder, frames, rows->tree)
                             : NULL;
    g_clear_pointer(&search->named, g_free);
    search->named = rows->count ? find_named_callers(search, rows->count) : NULL;
}

static gboolean place(struct classifier *classifier, struct classified_rows input, uint32_t *nodes,
                      GError **error G_GNUC_UNUSED)
{
    struct search *search = (struct search *)classifier;
    search->matches = input.matches;
    begin_rows(search, input.frames, input.rows);
    for (size_t row = 0; row < input.rows->count; row++) {
        struct position at = {0};
        nodes[row] = locate(search, input.rows->nodes[row], &at) ?: callers_node(search, at);
    }
    return TRUE;
}

static void free_search(struct classifier *classifier)
{
    struct search *search = (struct search *)classifier;
    roles_free(search->roles);
    g_free(search->facts);
    g_free(search->ownerships);
    g_free(search->named);
    g_free(search->scripts);
    g_free(search->sums);
    g_free(search);
}

struct classifier *site_classifier_new(struct builder *builder)
{
    struct search *search = g_new(struct search, 1);
    *search = (struct search){{.place = place, .free = free_search},
                              builder,
                              roles_new(),
                              .sums = g_new0(double, builder->view->metric_count)};
    return &search->classifier;
}

struct view *sites_build(const struct selection *selection, struct tree_cache *cache,
                         GError **error)
{
    OWNED(builder) builder = builder_new(selection);
    OWNED(classifier) classifier = site_classifier_new(builder);
    struct search *search = (struct search *)classifier;
    const struct part *parts = (const struct part *)selection->parts->data;
    size_t done = 0;
    for (; done < selection->parts->len; done++) {
        progress_report(selection->query->progress, "finding sites", done, selection->parts->len);
        OWNED(rows) rows = rows_unpack(selection, &parts[done], cache, error);
        if (!rows)
            break;
        begin_rows(search, &parts[done].recording->frames, rows);
        builder_add_unmeasured(builder, rows);
        for (size_t row = 0; row < rows->count; row++)
            add_row(search, rows, row);
    }
    progress_report(selection->query->progress, NULL, 0, 0);
    return done == selection->parts->len ? builder_finish(builder) : NULL;
}
