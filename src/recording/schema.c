#include "recording/schema.h"

#include "base/error.h"

#define FIELD(number, owner, member, ...)                                                          \
    {                                                                                              \
        .id = (number), .name = #member, .offset = offsetof(struct owner, member),                 \
        .size = sizeof(typeof(((struct owner *)0)->member)), .type = __VA_ARGS__                   \
    }

static const struct field header_fields[] = {
    FIELD(1, recording, recorder, FIELD_TEXT),
    FIELD(2, recording, command, FIELD_TEXTS, .optional = true),
    FIELD(3, recording, start_time, FIELD_INTEGER),
    FIELD(4, recording, duration, FIELD_INTEGER),
    FIELD(5, recording, wait_status, FIELD_INTEGER),
    FIELD(6, recording, is_uploaded, FIELD_INTEGER),
    {0},
};

static const struct field string_fields[] = {
    {.id = 1, .name = "text", .type = FIELD_TEXT},
    {0},
};

static const struct field module_fields[] = {
    FIELD(1, module, path, FIELD_INTEGER, .index_of = LIST_STRINGS),
    FIELD(2, module, build_id, FIELD_INTEGER, .index_of = LIST_STRINGS),
    FIELD(3, module, detail, FIELD_INTEGER, .choices = MODULE_DETAIL_COUNT),
    FIELD(4, module, is_fetched, FIELD_INTEGER, .choices = 2),
    {0},
};

static const struct field frame_fields[] = {
    FIELD(1, frame, kind, FIELD_INTEGER, .choices = FRAME_KIND_COUNT),
    FIELD(2, frame, name, FIELD_STEP, .index_of = LIST_STRINGS),
    FIELD(3, frame, file, FIELD_STEP, .index_of = LIST_STRINGS),
    FIELD(4, frame, line, FIELD_INTEGER),
    FIELD(5, frame, module, FIELD_INTEGER, .index_of = LIST_MODULES),
    FIELD(6, frame, address, FIELD_STEP),
    FIELD(7, frame, attributes, FIELD_INTEGER, .index_of = LIST_STRINGS),
    FIELD(8, frame, inlined_into, FIELD_EARLIER),
    {0},
};

static const struct field image_fields[] = {
    FIELD(1, image, machine, FIELD_TEXT),
    FIELD(2, image, pid, FIELD_INTEGER),
    FIELD(3, image, parent_pid, FIELD_INTEGER),
    FIELD(4, image, start_ticks, FIELD_INTEGER),
    FIELD(5, image, exec_number, FIELD_INTEGER),
    FIELD(6, image, name, FIELD_TEXT),
    FIELD(7, image, executable, FIELD_TEXT),
    FIELD(8, image, arguments, FIELD_TEXTS),
    FIELD(9, image, started, FIELD_INTEGER),
    FIELD(10, image, ended, FIELD_INTEGER),
    FIELD(11, image, directory, FIELD_TEXT, .optional = true),
    FIELD(12, image, ending, FIELD_INTEGER, .choices = ENDING_COUNT),
    FIELD(13, image, wait_status, FIELD_INTEGER),
    FIELD(14, image, rules, FIELD_TEXT, .optional = true),
    {0},
};

static const struct field snapshot_fields[] = {
    FIELD(1, snapshot, time, FIELD_INTEGER),
    FIELD(2, snapshot, label, FIELD_TEXT, .optional = true),
    {0},
};

static const struct field tree_fields[] = {
    FIELD(1, tree, parents, FIELD_COLUMN),
    FIELD(2, tree, frames, FIELD_COLUMN),
    {0},
};

static const struct field metric_fields[] = {
    FIELD(1, profile_metric, name, FIELD_TEXT),
    FIELD(2, profile_metric, unit, FIELD_INTEGER, .choices = UNIT_COUNT + 1),
    FIELD(3, profile_metric, merge, FIELD_INTEGER, .choices = MERGE_UNION + 1),
    FIELD(4, profile_metric, values, FIELD_COLUMN),
    {0},
};

static const struct layout metric_layout = {
    .name = "metric", .size = sizeof(struct profile_metric), .fields = metric_fields};

static const struct field profile_fields[] = {
    FIELD(1, profile, name, FIELD_TEXT),
    FIELD(2, profile, image, FIELD_INTEGER, .index_of = LIST_IMAGES, .optional = true),
    FIELD(3, profile, snapshot, FIELD_INTEGER, .index_of = LIST_SNAPSHOTS),
    FIELD(4, profile, tree, FIELD_INTEGER, .index_of = LIST_TREES),
    FIELD(5, profile, nodes, FIELD_COLUMN),
    FIELD(6, profile, metrics, FIELD_ENTRIES, .layout = &metric_layout),
    {0},
};

static const struct field timeline_fields[] = {
    FIELD(1, timeline, profile, FIELD_TEXT),
    FIELD(2, timeline, metric, FIELD_TEXT),
    FIELD(3, timeline, image, FIELD_INTEGER, .index_of = LIST_IMAGES, .optional = true),
    FIELD(4, timeline, tree, FIELD_INTEGER, .index_of = LIST_TREES),
    FIELD(5, timeline, times, FIELD_COLUMN),
    FIELD(6, timeline, totals, FIELD_COLUMN),
    FIELD(7, timeline, change_counts, FIELD_COLUMN),
    FIELD(8, timeline, nodes, FIELD_COLUMN),
    FIELD(9, timeline, changes, FIELD_COLUMN),
    {0},
};

static const struct field note_fields[] = {
    FIELD(1, note, kind, FIELD_INTEGER, .choices = NOTE_KIND_COUNT),
    FIELD(2, note, image, FIELD_INTEGER, .index_of = LIST_IMAGES, .optional = true),
    FIELD(3, note, text, FIELD_TEXT),
    FIELD(4, note, profile, FIELD_TEXT, .optional = true),
    {0},
};

static const struct field mapping_fields[] = {
    FIELD(1, mapping, start, FIELD_STEP),
    FIELD(2, mapping, end, FIELD_STEP),
    FIELD(3, mapping, offset, FIELD_INTEGER),
    FIELD(4, mapping, device, FIELD_INTEGER),
    FIELD(5, mapping, inode, FIELD_INTEGER),
    FIELD(6, mapping, name, FIELD_TEXT),
    FIELD(7, mapping, protection, FIELD_TEXT),
    FIELD(8, mapping, flags, FIELD_INTEGER),
    FIELD(9, mapping, rss, FIELD_INTEGER),
    FIELD(10, mapping, pss, FIELD_INTEGER),
    FIELD(11, mapping, swap, FIELD_INTEGER),
    FIELD(12, mapping, swap_pss, FIELD_INTEGER),
    FIELD(13, mapping, private_dirty, FIELD_INTEGER),
    FIELD(14, mapping, private_clean, FIELD_INTEGER),
    FIELD(15, mapping, shared_dirty, FIELD_INTEGER),
    FIELD(16, mapping, shared_clean, FIELD_INTEGER),
    FIELD(17, mapping, anonymous, FIELD_INTEGER),
    FIELD(18, mapping, hugetlb, FIELD_INTEGER),
    {0},
};

static const struct layout mapping_layout = {
    .name = "mapping", .size = sizeof(struct mapping), .fields = mapping_fields};

static const struct field mapping_table_fields[] = {
    FIELD(1, mapping_table, image, FIELD_INTEGER, .index_of = LIST_IMAGES),
    FIELD(2, mapping_table, snapshot, FIELD_INTEGER, .index_of = LIST_SNAPSHOTS),
    FIELD(3, mapping_table, page_size, FIELD_INTEGER),
    FIELD(4, mapping_table, mappings, FIELD_ENTRIES, .layout = &mapping_layout),
    FIELD(5, mapping_table, resident, FIELD_COLUMN),
    {0},
};

static const struct field block_table_fields[] = {
    FIELD(1, block_table, image, FIELD_INTEGER, .index_of = LIST_IMAGES),
    FIELD(2, block_table, snapshot, FIELD_INTEGER, .index_of = LIST_SNAPSHOTS),
    FIELD(3, block_table, tree, FIELD_INTEGER, .index_of = LIST_TREES),
    FIELD(4, block_table, starts, FIELD_COLUMN),
    FIELD(5, block_table, nodes, FIELD_COLUMN),
    FIELD(6, block_table, sizes, FIELD_COLUMN),
    FIELD(7, block_table, flags, FIELD_COLUMN),
    {0},
};

static const struct field module_place_fields[] = {
    FIELD(1, module_place, image, FIELD_INTEGER, .index_of = LIST_IMAGES),
    FIELD(2, module_place, module, FIELD_INTEGER, .index_of = LIST_MODULES),
    FIELD(3, module_place, bias, FIELD_INTEGER),
    {0},
};

static const struct field goroutine_group_fields[] = {
    FIELD(1, goroutine_group, function, FIELD_INTEGER, .index_of = LIST_STRINGS),
    FIELD(2, goroutine_group, count, FIELD_INTEGER),
    FIELD(3, goroutine_group, times[ACTIVITY_RUNNING], FIELD_INTEGER),
    FIELD(4, goroutine_group, times[ACTIVITY_IO], FIELD_INTEGER),
    FIELD(5, goroutine_group, times[ACTIVITY_BLOCK], FIELD_INTEGER),
    FIELD(6, goroutine_group, times[ACTIVITY_SLEEP], FIELD_INTEGER),
    FIELD(7, goroutine_group, times[ACTIVITY_SYSCALL], FIELD_INTEGER),
    FIELD(8, goroutine_group, times[ACTIVITY_SCHED], FIELD_INTEGER),
    FIELD(9, goroutine_group, times[ACTIVITY_START], FIELD_INTEGER),
    FIELD(10, goroutine_group, times[ACTIVITY_GC], FIELD_INTEGER),
    FIELD(11, goroutine_group, times[ACTIVITY_PARTIAL], FIELD_INTEGER),
    {0},
};

static const struct field thread_life_fields[] = {
    FIELD(1, thread_life, image, FIELD_INTEGER, .index_of = LIST_IMAGES),
    FIELD(2, thread_life, tid, FIELD_STEP),
    FIELD(3, thread_life, count, FIELD_INTEGER),
    FIELD(4, thread_life, name, FIELD_TEXT),
    FIELD(5, thread_life, times[ACTIVITY_RUNNING], FIELD_INTEGER),
    FIELD(6, thread_life, times[ACTIVITY_IO], FIELD_INTEGER),
    FIELD(7, thread_life, times[ACTIVITY_BLOCK], FIELD_INTEGER),
    FIELD(8, thread_life, times[ACTIVITY_SLEEP], FIELD_INTEGER),
    FIELD(9, thread_life, times[ACTIVITY_SCHED], FIELD_INTEGER),
    FIELD(10, thread_life, times[ACTIVITY_PARTIAL], FIELD_INTEGER),
    FIELD(11, thread_life, waited, FIELD_INTEGER),
    FIELD(12, thread_life, tree, FIELD_INTEGER, .index_of = LIST_TREES),
    FIELD(13, thread_life, node, FIELD_INTEGER),
    FIELD(14, thread_life, holder_tid, FIELD_INTEGER),
    {0},
};

static const struct field access_table_fields[] = {
    FIELD(1, access_table, tree, FIELD_INTEGER, .index_of = LIST_TREES),
    FIELD(2, access_table, types, FIELD_COLUMN),
    FIELD(3, access_table, flags, FIELD_COLUMN),
    FIELD(4, access_table, profiles, FIELD_COLUMN),
    FIELD(5, access_table, sizes, FIELD_COLUMN),
    FIELD(6, access_table, shrinkages, FIELD_COLUMN),
    FIELD(7, access_table, targets, FIELD_COLUMN),
    FIELD(8, access_table, images, FIELD_COLUMN),
    FIELD(9, access_table, nodes, FIELD_COLUMN),
    FIELD(10, access_table, ways, FIELD_COLUMN),
    {0},
};

static bool tree_is_consistent(const void *entry)
{
    const struct tree *tree = entry;
    return tree->parents.count == tree->frames.count;
}

static void profile_init(void *entry)
{
    *(struct profile *)entry = profile_make(NULL, 0, 0, 0);
}

static bool profile_is_consistent(const void *entry)
{
    const struct profile *profile = entry;
    for (size_t i = 0; i < profile->metrics->len; i++)
        if (g_array_index(profile->metrics, struct profile_metric, i).values.count !=
            profile->nodes.count)
            return false;
    return profile->metrics->len > 0;
}

static bool timeline_is_consistent(const void *entry)
{
    const struct timeline *timeline = entry;
    return timeline->totals.count == timeline->times.count &&
           timeline->change_counts.count == timeline->times.count &&
           timeline->changes.count == timeline->nodes.count;
}

static void mapping_table_init(void *entry)
{
    ((struct mapping_table *)entry)->mappings = mappings_new();
}

/* Resident pages need a page size, and mappings that lie apart. Saved text may have neither. */
static bool mapping_table_is_consistent(const void *entry)
{
    const struct mapping_table *table = entry;
    if (!table->resident.count)
        return true;
    uint64_t previous_end = 0;
    for (size_t i = 0; i < table->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(table->mappings, struct mapping, i);
        if (mapping->start < previous_end || mapping->end <= mapping->start)
            return false;
        previous_end = mapping->end;
    }
    return __builtin_popcount(table->page_size) == 1 && table->resident.count % 2 == 0;
}

static bool block_table_is_consistent(const void *entry)
{
    const struct block_table *table = entry;
    size_t count = table->starts.count;
    return table->nodes.count == count && table->sizes.count == count &&
           table->flags.count == count;
}

static bool access_table_is_consistent(const void *entry)
{
    const struct access_table *table = entry;
    size_t paths = table->types.count, accesses = table->nodes.count;
    return table->flags.count == paths && table->profiles.count == paths &&
           table->sizes.count == paths && table->shrinkages.count == paths &&
           table->targets.count == paths && table->images.count == accesses &&
           table->ways.count == accesses;
}

#define LAYOUT(type, ...)                                                                          \
    .layout = {.name = #type, .size = sizeof(struct type), .fields = type##_fields, __VA_ARGS__}
#define ARRAY(member) .offset = offsetof(struct recording, member)

const struct list lists[LIST_COUNT] = {
    [LIST_HEADER] = {{.name = "header", .size = sizeof(struct recording), .fields = header_fields},
                     .changes = true},
    [LIST_STRINGS] = {{.name = "string", .size = sizeof(char *), .fields = string_fields},
                      .implied = 1},
    [LIST_MODULES] = {LAYOUT(module), ARRAY(frames.modules), .implied = 1, .changes = true},
    [LIST_FRAMES] = {LAYOUT(frame), ARRAY(frames.list), .implied = 1},
    [LIST_IMAGES] = {LAYOUT(image), ARRAY(images), .changes = true},
    [LIST_SNAPSHOTS] = {LAYOUT(snapshot), ARRAY(snapshots), .changes = true},
    [LIST_TREES] = {LAYOUT(tree, .is_consistent = tree_is_consistent), ARRAY(trees)},
    [LIST_PROFILES] = {LAYOUT(profile, .init = profile_init,
                              .is_consistent = profile_is_consistent),
                       ARRAY(profiles)},
    [LIST_TIMELINES] = {LAYOUT(timeline, .is_consistent = timeline_is_consistent),
                        ARRAY(timelines)},
    [LIST_NOTES] = {LAYOUT(note), ARRAY(notes)},
    [LIST_MAPPING_TABLES] = {LAYOUT(mapping_table, .init = mapping_table_init,
                                    .is_consistent = mapping_table_is_consistent),
                             ARRAY(mapping_tables)},
    [LIST_BLOCK_TABLES] = {LAYOUT(block_table, .is_consistent = block_table_is_consistent),
                           ARRAY(block_tables)},
    [LIST_MODULE_PLACES] = {LAYOUT(module_place), ARRAY(module_places)},
    [LIST_ACCESS_TABLES] = {LAYOUT(access_table, .is_consistent = access_table_is_consistent),
                            ARRAY(access_tables)},
    [LIST_GOROUTINE_GROUPS] = {LAYOUT(goroutine_group), ARRAY(goroutine_groups)},
    [LIST_THREAD_LIVES] = {LAYOUT(thread_life), ARRAY(thread_lives)},
};

struct entries list_entries(const struct recording *recording, enum list_id id)
{
    if (id == LIST_HEADER)
        return (struct entries){(char *)recording, 1};
    if (id == LIST_STRINGS)
        return (struct entries){(char *)recording->frames.strings->pdata,
                                recording->frames.strings->len};
    return (struct entries){list_array(recording, id)->data, list_array(recording, id)->len};
}

static gboolean check_integers(const struct recording *recording, const struct layout *layout,
                               const struct field *field, struct entries entries, GError **error)
{
    size_t limit = field->choices ?: list_entries(recording, field->index_of).count;
    for (size_t i = 0; i < entries.count; i++) {
        uint32_t value = (uint32_t)field_integer(field, entries.first + i * layout->size);
        if (value < limit || (field->optional && value == UINT32_MAX))
            continue;
        if (field->choices)
            return fail(error, ERROR_FAILED, "is from a newer proclens: %s %s %u is unknown here",
                        layout->name, field->name, value);
        return fail(error, ERROR_FAILED, "is damaged: the %s of %s %zu does not exist", field->name,
                    layout->name, i);
    }
    return TRUE;
}

static gboolean check_entries(const struct recording *recording, const struct layout *layout,
                              struct entries entries, GError **error)
{
    for (const struct field *field = layout->fields; field->id; field++) {
        if ((field->choices || field->index_of) &&
            !check_integers(recording, layout, field, entries, error))
            return FALSE;
        for (size_t i = 0; field->layout && i < entries.count; i++) {
            const GArray *inner =
                G_STRUCT_MEMBER(GArray *, entries.first + i * layout->size, field->offset);
            if (!check_entries(recording, field->layout, (struct entries){inner->data, inner->len},
                               error))
                return FALSE;
        }
    }
    for (size_t i = 0; layout->is_consistent && i < entries.count; i++)
        if (!layout->is_consistent(entries.first + i * layout->size))
            return fail(error, ERROR_FAILED, "is damaged: the columns of %s %zu do not match",
                        layout->name, i);
    return TRUE;
}

gboolean schema_check(const struct recording *recording, GError **error)
{
    for (enum list_id id = LIST_HEADER; id < LIST_COUNT; id++)
        if (!check_entries(recording, &lists[id].layout, list_entries(recording, id), error))
            return FALSE;
    return TRUE;
}
