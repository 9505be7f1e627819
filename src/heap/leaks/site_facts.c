#include "heap/leaks/site_facts.h"

#include "profile/roles.h"

#define FURTHEST_SITE 256

enum answer {
    NOT_ASKED,
    NO,
    YES,
};

struct site_facts {
    const struct heap_tap *tap;
    const struct suppressions *suppressions;
    struct frames *frames;
    struct roles *roles;
    uint32_t node_count;
    struct heap_node *nodes;
    uint32_t *site_frames; /* 0 until it is needed */
    GHashTable *alone;     /* by frame: the one that stands for its function and line */
    GHashTable *by_place;  /* the same, by a text of those */
    uint8_t *site_answers, *location_answers; /* whether it is suppressed */
};

struct site_facts *site_facts_new(const struct heap_tap *tap,
                                  const struct suppressions *suppressions)
{
    uint32_t node_count = heap_read_count(tap->image->state_fd, HEAP_NODES);
    struct site_facts *facts = g_new(struct site_facts, 1);
    *facts = (struct site_facts){
        .tap = tap,
        .suppressions = suppressions,
        .frames = tap->namer->frames,
        .roles = roles_new(),
        .node_count = node_count,
        .nodes = g_new(struct heap_node, node_count),
        .site_frames = g_new0(uint32_t, tap->site_count),
        .alone = g_hash_table_new(NULL, NULL),
        .by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .site_answers = g_new0(uint8_t, tap->site_count),
        .location_answers = g_new0(uint8_t, tap->image->names->locations->len),
    };
    heap_read_table(tap->image->state_fd, HEAP_NODES, node_count, facts->nodes);
    return facts;
}

void site_facts_free(struct site_facts *facts)
{
    roles_free(facts->roles);
    g_free(facts->nodes);
    g_free(facts->site_frames);
    g_hash_table_unref(facts->alone);
    g_hash_table_unref(facts->by_place);
    g_free(facts->site_answers);
    g_free(facts->location_answers);
    g_free(facts);
}

/* Gives a node's location, and moves on to its caller. It is 0 at the end, and in a damaged tree.
 */
static uint32_t next_location(const struct site_facts *facts, uint32_t *node)
{
    if (*node >= facts->node_count || facts->nodes[*node].parent >= *node)
        return 0;
    uint32_t location = facts->nodes[*node].key >> 2;
    *node = facts->nodes[*node].parent;
    return location < facts->tap->image->names->locations->len ? location : 0;
}

static uint32_t frame_at(const struct site_facts *facts, uint32_t location)
{
    return g_array_index(facts->tap->image->names->locations, struct location_frames, location)
        .frame;
}

static uint32_t find_own_frame(const struct site_facts *facts, uint32_t node)
{
    uint32_t fallback = 0;
    for (uint32_t i = 0, location; i < FURTHEST_SITE && (location = next_location(facts, &node));
         i++) {
        for (uint32_t frame = frame_at(facts, location); frame;
             frame = frames_get(facts->frames, frame)->inlined_into) {
            enum role role = roles_judge(facts->roles, facts->frames, frame);
            if (role == ROLE_OWN || role == ROLE_UNNAMED)
                return frame;
            fallback = fallback || role == ROLE_WRAPPER ? fallback : frame;
        }
    }
    return fallback;
}

static uint32_t stand_alone(struct site_facts *facts, uint32_t index)
{
    struct frame frame = *frames_get(facts->frames, index);
    char *place = g_strdup_printf("%u %u %u", frame.name, frame.file, frame.line);
    uint32_t alone = GPOINTER_TO_UINT(g_hash_table_lookup(facts->by_place, place));
    if (!alone && frame.inlined_into) {
        frame.inlined_into = 0;
        alone = frames_add(facts->frames, frame);
    }
    alone = alone ?: index ?: frames_add_label(facts->frames, "[no stack]");
    g_hash_table_insert(facts->by_place, place, GUINT_TO_POINTER(alone));
    g_hash_table_insert(facts->alone, GUINT_TO_POINTER(index), GUINT_TO_POINTER(alone));
    return alone;
}

uint32_t site_facts_frame(struct site_facts *facts, uint32_t site)
{
    if (!facts->site_frames[site]) {
        uint32_t frame = find_own_frame(facts, facts->tap->sites[site].node);
        facts->site_frames[site] =
            GPOINTER_TO_UINT(g_hash_table_lookup(facts->alone, GUINT_TO_POINTER(frame)))
                ?: stand_alone(facts, frame);
    }
    return facts->site_frames[site];
}

bool site_facts_is_suppressed(struct site_facts *facts, uint32_t site)
{
    if (!facts->suppressions || facts->site_answers[site])
        return facts->site_answers[site] == YES;
    uint8_t answer = NO;
    for (uint32_t node = facts->tap->sites[site].node, location;
         answer == NO && (location = next_location(facts, &node));) {
        uint8_t *known = &facts->location_answers[location];
        if (!*known)
            *known =
                suppressions_match(facts->suppressions, facts->frames, frame_at(facts, location))
                    ? YES
                    : NO;
        answer = *known;
    }
    facts->site_answers[site] = answer;
    return answer == YES;
}
