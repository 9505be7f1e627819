#include "import/go/wait_sites.h"

#include <inttypes.h>
#include <string.h>

static uint32_t child_node(struct wait_sites *sites, uint32_t parent, uint32_t frame)
{
    uint64_t edge = (uint64_t)parent << 32 | frame;
    uint32_t node = (uint32_t)id_map_get(&sites->node_by_edge, edge).number;
    if (node)
        return node;
    node = sites->nodes->len;
    g_array_append_vals(sites->nodes, &(struct tree_node){parent, frame}, 1);
    id_map_put(&sites->node_by_edge, (struct id_slot){edge, {node}});
    return node;
}

static uint32_t add_site(struct wait_sites *sites, struct wait_site site)
{
    return g_array_append_val(sites->list, site)->len - 1;
}

static void add_labelled_site(struct wait_sites *sites, const char *label)
{
    uint32_t node = child_node(sites, 0, frames_add_label(sites->frames, label));
    add_site(sites, (struct wait_site){.node = node});
}

void wait_sites_init(struct wait_sites *sites, struct frames *frames)
{
    *sites = (struct wait_sites){
        .frames = frames,
        .list = g_array_new(FALSE, FALSE, sizeof(struct wait_site)),
        .nodes = g_array_new(FALSE, TRUE, sizeof(struct tree_node)),
        .reasons = {{0, ACTIVITY_GC}},
        .reason_count = 1,
    };
    g_array_set_size(sites->nodes, 1);
    add_labelled_site(sites, "[no stack]");
    add_labelled_site(sites, "[stack lost]");
}

void wait_sites_clear(struct wait_sites *sites)
{
    g_array_unref(sites->list);
    g_array_unref(sites->nodes);
    id_map_clear(&sites->frame_by_address);
    id_map_clear(&sites->frame_by_reason);
    id_map_clear(&sites->node_by_edge);
    id_map_clear(&sites->site_by_node);
}

static uint32_t add_frame(struct frames *frames, const struct go_frame *frame)
{
    g_autofree char *address =
        *frame->function ? NULL : g_strdup_printf("0x%" PRIx64, frame->address);
    struct frame added = {.address = frame->address, .line = frame->line};
    added.kind = address ? FRAME_ADDRESS : FRAME_FUNCTION;
    added.name = frames_intern(frames, address ?: frame->function);
    added.file = frames_intern(frames, frame->file);
    return frames_add(frames, added);
}

/* A frame whose name was cut off the file takes the name that its address had before. */
static bool is_same_frame(const struct frames *frames, uint32_t index, const struct go_frame *frame)
{
    const struct frame *known = frames_get(frames, index);
    if (known->address != frame->address)
        return false;
    return !*frame->function || (known->line == frame->line &&
                                 g_str_equal(frames_string(frames, known->name), frame->function) &&
                                 g_str_equal(frames_string(frames, known->file), frame->file));
}

/* An address nearly always tells the frame, so names are hashed only when it does not. */
static uint32_t find_frame(struct wait_sites *sites, struct go_frame frame)
{
    frame.function = frame.function ?: "";
    frame.file = frame.file ?: "";
    uint64_t key = frame.address;
    for (uint32_t index; (index = (uint32_t)id_map_get(&sites->frame_by_address, key).number);) {
        if (is_same_frame(sites->frames, index, &frame))
            return index;
        key +=
            (uint64_t)(g_str_hash(frame.function) ^ frame.line) << 32 | g_str_hash(frame.file) | 1;
    }
    uint32_t index = add_frame(sites->frames, &frame);
    id_map_put(&sites->frame_by_address, (struct id_slot){key, {index}});
    return index;
}

uint32_t wait_sites_add_stack(struct wait_sites *sites, const struct go_frame *frames, size_t count)
{
    if (!count || (count == 1 && !frames->address && !(frames->function && *frames->function)))
        return GO_NO_STACK;
    uint32_t node = 0, entry = 0;
    for (size_t i = count; i--;) {
        uint32_t frame = find_frame(sites, frames[i]);
        entry = entry ?: frames_get(sites->frames, frame)->name;
        node = child_node(sites, node, frame);
    }
    uint32_t site = (uint32_t)id_map_get(&sites->site_by_node, node).number;
    if (!site) {
        site = add_site(sites, (struct wait_site){.node = node, .entry = entry});
        id_map_put(&sites->site_by_node, (struct id_slot){node, {site}});
    }
    return site;
}

static enum activity activity_of(const char *reason)
{
    if (g_str_equal(reason, "network"))
        return ACTIVITY_IO;
    if (strstr(reason, "chan") || strstr(reason, "sync") || strstr(reason, "select"))
        return ACTIVITY_BLOCK;
    return g_str_equal(reason, "sleep") ? ACTIVITY_SLEEP : ACTIVITY_GC;
}

uint32_t wait_sites_add_reason(struct wait_sites *sites, const char *text)
{
    uint32_t string = frames_intern(sites->frames, text);
    for (uint32_t i = 0; i < sites->reason_count; i++)
        if (sites->reasons[i].text == string)
            return i;
    if (sites->reason_count == MOST_REASONS)
        return 0;
    sites->reasons[sites->reason_count] = (struct wait_reason){string, activity_of(text)};
    return sites->reason_count++;
}

uint32_t wait_sites_add_variant(struct wait_sites *sites, uint32_t stack, uint32_t reason)
{
    const struct wait_site *plain = wait_sites_get(sites, stack);
    struct tree_node leaf = g_array_index(sites->nodes, struct tree_node, plain->node);
    uint64_t key = (uint64_t)leaf.frame << 8 | reason;
    uint32_t frame = (uint32_t)id_map_get(&sites->frame_by_reason, key).number;
    if (!frame) {
        struct frame copy = *frames_get(sites->frames, leaf.frame);
        copy.attributes = sites->reasons[reason].text;
        frame = frames_add(sites->frames, copy);
        id_map_put(&sites->frame_by_reason, (struct id_slot){key, {frame}});
    }
    struct wait_site variant = {.reason = reason, .next = plain->next};
    variant.node = child_node(sites, leaf.parent, frame);
    uint32_t site = add_site(sites, variant);
    wait_sites_get(sites, stack)->next = site;
    return site;
}

static const char *profile_name(unsigned tally)
{
    if (tally == TALLY_CPU)
        return "cpu";
    return tally == TALLY_WAKER ? "waker" : activity_names[tally];
}

static void write_profile(const struct wait_sites *sites, unsigned tally, uint32_t tree,
                          struct recording *recording)
{
    struct column_writer nodes = {0}, delays = {0}, counts = {0};
    int64_t previous = 0;
    for (uint32_t i = 0; i < sites->list->len; i++) {
        const struct wait_site *site = wait_sites_get(sites, i);
        if (!site->tallies[tally].count)
            continue;
        column_writer_add(&nodes, site->node - previous);
        column_writer_add(&delays, site->tallies[tally].delay);
        column_writer_add(&counts, site->tallies[tally].count);
        previous = site->node;
    }
    if (tally == TALLY_CPU && !nodes.count)
        return;
    const struct profile_type *type = profile_type_find(profile_name(tally));
    struct profile profile = profile_make(type->name, NO_IMAGE, 0, tree);
    profile.nodes = column_writer_finish(&nodes);
    profile_add_metric(&profile, metric_of(type, "delay"), column_writer_finish(&delays));
    profile_add_metric(&profile, metric_of(type, "count"), column_writer_finish(&counts));
    recording_add_profile(recording, profile);
}

void wait_sites_write(struct wait_sites *sites, struct recording *recording)
{
    struct tree_writer writer = {0};
    for (size_t i = 1; i < sites->nodes->len; i++) {
        struct tree_node node = g_array_index(sites->nodes, struct tree_node, i);
        tree_writer_add(&writer, node.parent, node.frame);
    }
    uint32_t tree = recording_add_tree(recording, tree_writer_finish(&writer));
    for (unsigned tally = 0; tally < TALLY_COUNT; tally++)
        write_profile(sites, tally, tree, recording);
}
