#include "snapshot/ledger.h"

#include "base/hash.h"

struct ledger ledger_make(struct recording *recording, GHashTable *frames)
{
    return (struct ledger){.recording = recording,
                           .frames = frames,
                           .children = g_hash_table_new(hash_wide_number, NULL)};
}

static uint32_t frame_for(struct ledger *ledger, enum frame_kind kind, const char *name)
{
    struct frames *frames = &ledger->recording->frames;
    uint32_t string = frames_intern(frames, name);
    uint32_t frame =
        GPOINTER_TO_UINT(g_hash_table_lookup(ledger->frames, hash_key_of_pair(kind, string)));
    if (!frame) {
        frame = frames_add(frames, (struct frame){.kind = kind,
                                                  .name = string,
                                                  .file = kind == FRAME_MAPPING ? string : 0});
        g_hash_table_insert(ledger->frames, hash_key_of_pair(kind, string),
                            GUINT_TO_POINTER(frame));
    }
    return frame;
}

uint32_t ledger_child(struct ledger *ledger, uint32_t parent, enum frame_kind kind,
                      const char *name)
{
    uint32_t frame = frame_for(ledger, kind, name);
    uint32_t node =
        GPOINTER_TO_UINT(g_hash_table_lookup(ledger->children, hash_key_of_pair(parent, frame)));
    if (!node) {
        node = tree_writer_add(&ledger->tree, parent, frame);
        g_hash_table_insert(ledger->children, hash_key_of_pair(parent, frame),
                            GUINT_TO_POINTER(node));
    }
    return node;
}

uint32_t ledger_kind(struct ledger *ledger, const char *kind, const char *label)
{
    uint32_t node = ledger_child(ledger, 0, FRAME_LABEL, kind);
    return label ? ledger_child(ledger, node, FRAME_LABEL, label) : node;
}

void ledger_add(struct ledger *ledger, uint32_t node, struct amounts amounts)
{
    if (amounts_are_none(amounts))
        return;
    column_writer_add(&ledger->nodes, node - ledger->last_node);
    ledger->last_node = node;
    for (size_t place = 0; place < PAGE_PLACES; place++)
        column_writer_add(&ledger->values[place], amounts.in[place]);
}

struct ledger_stacks ledger_stacks_make(const struct tree_nodes *from, uint32_t under)
{
    struct ledger_stacks stacks = {from, g_new0(uint32_t, from->count)};
    stacks.copies[0] = under;
    return stacks;
}

void ledger_stacks_clear(struct ledger_stacks *stacks)
{
    g_free(stacks->copies);
}

void ledger_add_stack(struct ledger *ledger, struct ledger_stacks *stacks, uint32_t node,
                      struct amounts amounts)
{
    if (amounts_are_none(amounts))
        return;
    /* On the way up, each missing copy holds the node below it. */
    uint32_t below = 0, at = node;
    for (; !stacks->copies[at]; at = stacks->from->node[at].parent) {
        stacks->copies[at] = below;
        below = at;
    }
    for (uint32_t copy = stacks->copies[at]; below;) {
        at = below;
        below = stacks->copies[at];
        stacks->copies[at] = copy =
            tree_writer_add(&ledger->tree, copy, stacks->from->node[at].frame);
    }
    ledger_add(ledger, stacks->copies[node], amounts);
}

void ledger_finish(struct ledger *ledger, uint32_t image, uint32_t snapshot, bool with_copied)
{
    uint32_t tree = recording_add_tree(ledger->recording, tree_writer_finish(&ledger->tree));
    struct profile profile = profile_make("rss", image, snapshot, tree);
    profile.nodes = column_writer_finish(&ledger->nodes);
    profile_add_metric(&profile, metric_find("rss"), column_writer_finish(&ledger->values[IN_RAM]));
    profile_add_metric(&profile, metric_find("swap"),
                       column_writer_finish(&ledger->values[IN_SWAP]));
    struct column copied = column_writer_finish(&ledger->values[IN_WORKER]);
    if (with_copied)
        profile_add_metric(&profile, metric_find("copied"), copied);
    else
        column_clear(&copied);
    recording_add_profile(ledger->recording, profile);
    g_hash_table_unref(ledger->children);
}
