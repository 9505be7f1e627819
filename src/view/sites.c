#include "view/sites.h"

#include "view/builder.h"
#include "view/roles.h"

/* The searches are bounded, so that deep stacks do not cost their depth for each row. */
enum {
    CALLERS = 2,
    FURTHEST_SITE = 256,
    FURTHEST_CALLER = 12,
    FURTHEST_WRAPPER = 2,
};

struct frame_facts {
    uint32_t inlined_into;
    uint32_t as_site, as_caller; /* frames of the view; 0 until they are needed */
    enum role role;              /* likewise */
};

struct search {
    struct builder *builder;
    struct roles *roles;
    const struct frames *frames;
    struct frame_facts *facts;
    const struct tree_nodes *tree;
};

/* One frame of a stack: a node's own, or one that it is inlined into. Above the last, `frame` is 0.
 */
struct position {
    uint32_t node, frame;
};

static struct frame_facts *facts_at(const struct search *search, struct position at)
{
    struct frame_facts *facts = &search->facts[at.frame];
    if (G_UNLIKELY(!facts->role)) {
        facts->role = roles_judge(search->roles, search->frames, at.frame);
        facts->inlined_into = frames_get(search->frames, at.frame)->inlined_into;
    }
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

/* A stripped library exports its wrapper, but not the functions that the wrapper calls. */
static bool serves_a_wrapper(const struct search *search, struct position at)
{
    struct position above = at;
    for (int i = 0; i < FURTHEST_WRAPPER && (above = caller_of(search, above)).frame; i++) {
        enum role role = facts_at(search, above)->role;
        if (role != ROLE_UNNAMED)
            return role == ROLE_WRAPPER && frames_get(search->frames, above.frame)->module ==
                                               frames_get(search->frames, at.frame)->module;
    }
    return false;
}

/* A stack with none of the program's code is charged to its first frame that is no wrapper. */
static struct position find_site(const struct search *search, struct position leaf)
{
    struct position at = leaf, fallback = leaf;
    for (int i = 0; i < FURTHEST_SITE && at.frame; i++, at = caller_of(search, at)) {
        enum role role = facts_at(search, at)->role;
        if (role == ROLE_OWN || (role == ROLE_UNNAMED && !serves_a_wrapper(search, at)))
            return at;
        if (search->facts[fallback.frame].role == ROLE_WRAPPER)
            fallback = at;
    }
    return fallback;
}

static uint32_t merged_frame(const struct search *search, struct position at,
                             enum view_detail detail)
{
    struct frame_facts *facts = facts_at(search, at);
    uint32_t *merged = detail == VIEW_BY_LINE ? &facts->as_site : &facts->as_caller;
    if (G_UNLIKELY(!*merged))
        *merged = builder_frame(search->builder, search->frames, at.frame, detail);
    return *merged;
}

static uint32_t place_stack(const struct search *search, uint32_t leaf)
{
    if (!leaf)
        return builder_named_row(search->builder, "[no stack]");
    struct position at = find_site(search, (struct position){leaf, search->tree->node[leaf].frame});
    uint32_t node = builder_child(search->builder, 0, merged_frame(search, at, VIEW_BY_LINE));
    uint32_t last = merged_frame(search, at, VIEW_BY_NAME);
    for (int i = 0, found = 0; i < FURTHEST_CALLER && found < CALLERS; i++) {
        at = caller_of(search, at);
        if (!at.frame)
            break;
        if (facts_at(search, at)->role != ROLE_OWN ||
            merged_frame(search, at, VIEW_BY_NAME) == last)
            continue;
        last = merged_frame(search, at, VIEW_BY_NAME);
        node = builder_child(search->builder, node, last);
        found++;
    }
    return node;
}

static gboolean add_part(struct search *search, const struct selection *selection,
                         const struct part *part, struct tree_cache *cache, GError **error)
{
    OWNED(rows) rows = rows_unpack(selection, part, cache, error);
    if (!rows)
        return FALSE;
    if (search->frames != &part->recording->frames) {
        search->frames = &part->recording->frames;
        g_free(search->facts);
        search->facts = g_new0(struct frame_facts, search->frames->list->len);
    }
    search->tree = rows->tree;
    builder_add_unmeasured(search->builder, rows);
    for (size_t row = 0; row < rows->count; row++)
        builder_add_row(search->builder, place_stack(search, rows->nodes[row]), rows, row,
                        part->subtracted);
    return TRUE;
}

struct view *sites_build(const struct selection *selection, struct tree_cache *cache,
                         GError **error)
{
    OWNED(builder) builder = builder_new(selection);
    OWNED(roles) roles = roles_new();
    struct search search = {.builder = builder, .roles = roles};
    const GArray *parts = selection->parts;
    gboolean added = TRUE;
    for (size_t i = 0; added && i < parts->len; i++) {
        progress_report(selection->query->progress, "finding sites", i, parts->len);
        added = add_part(&search, selection, &g_array_index(parts, struct part, i), cache, error);
    }
    g_free(search.facts);
    progress_report(selection->query->progress, NULL, 0, 0);
    return added ? builder_finish(builder) : NULL;
}
