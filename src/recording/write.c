/* Works out what a save must hold: the entries that are new, and those that changed. */
#include "base/error.h"
#include "recording/file.h"
#include "recording/place.h"
#include "recording/store.h"

/* What the file has of one list. The arrays are empty unless its entries can change. */
struct stored_list {
    size_t count;
    GByteArray *copies; /* shallow: enough to see cheaply that most entries stayed the same */
    GArray *checksums;  /* of uint32_t: of each entry's encoding */
};

struct recording_writer {
    char *typed_path, *path;
    struct store *store;
    struct stored_list stored[LIST_COUNT];
    size_t shed_trees, shed_profiles, shed_mapping_tables, shed_block_tables;
};

struct entry_place {
    enum list_id list;
    size_t index;
};

static void start_afresh(struct recording_writer *writer)
{
    g_clear_pointer(&writer->store, store_free);
    writer->store = store_new(writer->path);
    for (enum list_id id = LIST_HEADER; id < LIST_COUNT; id++)
        writer->stored[id].count = lists[id].implied;
}

struct recording_writer *recording_writer_open(const char *path, GError **error)
{
    char *full_path = recording_is_discarded(path) ? g_strdup(path) : place_check(path, error);
    if (!full_path) {
        g_prefix_error(error, "cannot write %s: ", path);
        return NULL;
    }
    struct recording_writer *writer = g_new(struct recording_writer, 1);
    *writer = (struct recording_writer){.typed_path = g_strdup(path), .path = full_path};
    for (enum list_id id = LIST_HEADER; id < LIST_COUNT; id++) {
        writer->stored[id].copies = g_byte_array_new();
        writer->stored[id].checksums = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    }
    start_afresh(writer);
    return writer;
}

void recording_writer_free(struct recording_writer *writer)
{
    for (enum list_id id = LIST_HEADER; id < LIST_COUNT; id++) {
        g_byte_array_unref(writer->stored[id].copies);
        g_array_unref(writer->stored[id].checksums);
    }
    store_free(writer->store);
    g_free(writer->typed_path);
    g_free(writer->path);
    g_free(writer);
}

static uint32_t entry_checksum(const struct recording *recording, struct entry_place place)
{
    OWNED(save) alone = save_new();
    save_add_batch(alone, recording, place.list, place.index, 1);
    return chunk_checksum(0, CHUNK_SAVE, alone->content->str, alone->content->len);
}

/* A string can change while its address does not, so the last save looks at every entry. */
static bool has_changed(const struct stored_list *stored, const struct recording *recording,
                        struct entry_place place, enum chunk_kind kind)
{
    size_t size = lists[place.list].layout.size, offset = place.index * size;
    const char *entry = list_entries(recording, place.list).first + offset;
    if (kind != CHUNK_LAST_SAVE && memcmp(entry, stored->copies->data + offset, size) == 0)
        return false;
    return entry_checksum(recording, place) !=
           g_array_index(stored->checksums, uint32_t, place.index);
}

static void add_list(struct save *save, const struct stored_list *stored,
                     const struct recording *recording, enum list_id id, enum chunk_kind kind,
                     GArray *to_remember)
{
    size_t count = list_entries(recording, id).count;
    for (size_t i = lists[id].implied; lists[id].changes && i < count; i++) {
        struct entry_place place = {id, i};
        bool is_new = i >= stored->count;
        if (!is_new && !has_changed(stored, recording, place, kind))
            continue;
        if (!is_new)
            save_add_batch(save, recording, id, i, 1);
        g_array_append_val(to_remember, place);
    }
    if (count > stored->count)
        save_add_batch(save, recording, id, stored->count, count - stored->count);
}

static void remember(struct stored_list *stored, const struct recording *recording,
                     struct entry_place place)
{
    size_t size = lists[place.list].layout.size, offset = place.index * size;
    g_byte_array_set_size(stored->copies, stored->count * size);
    g_array_set_size(stored->checksums, stored->count);
    memcpy(stored->copies->data + offset, list_entries(recording, place.list).first + offset, size);
    g_array_index(stored->checksums, uint32_t, place.index) = entry_checksum(recording, place);
}

static gboolean save_as(struct recording_writer *writer, const struct recording *recording,
                        enum chunk_kind kind, GError **error)
{
    if (recording_is_discarded(writer->typed_path))
        return TRUE;
    bool is_lost = store_is_lost(writer->store);
    if (is_lost && writer->shed_trees)
        return fail(error, ERROR_FAILED, "%s was removed or replaced while it was written",
                    writer->typed_path);
    if (is_lost)
        start_afresh(writer);
    OWNED(save) save = save_new();
    g_autoptr(GArray) to_remember = g_array_new(FALSE, FALSE, sizeof(struct entry_place));
    for (enum list_id id = LIST_HEADER; id < LIST_COUNT; id++)
        add_list(save, &writer->stored[id], recording, id, kind, to_remember);
    if (save->content->len == 0 && kind != CHUNK_LAST_SAVE)
        return TRUE;
    if (!store_append(writer->store, save, kind, error)) {
        g_prefix_error(error, "cannot write %s: ", writer->typed_path);
        return FALSE;
    }
    for (enum list_id id = LIST_HEADER; id < LIST_COUNT; id++)
        writer->stored[id].count = list_entries(recording, id).count;
    for (size_t i = 0; i < to_remember->len; i++) {
        struct entry_place place = g_array_index(to_remember, struct entry_place, i);
        remember(&writer->stored[place.list], recording, place);
    }
    return TRUE;
}

gboolean recording_writer_save(struct recording_writer *writer, const struct recording *recording,
                               GError **error)
{
    return save_as(writer, recording, CHUNK_SAVE, error);
}

/* For a list whose entries may be all zeros. */
static void empty_entries(GArray *list, size_t *emptied)
{
    guint count = list->len, size = g_array_get_element_size(list);
    g_array_set_size(list, (guint)*emptied);
    g_array_set_size(list, count);
    if (count > *emptied)
        memset(list->data + *emptied * size, 0, (count - *emptied) * size);
    *emptied = count;
}

gboolean recording_writer_shed(struct recording_writer *writer, struct recording *recording,
                               GError **error)
{
    if (!recording_writer_save(writer, recording, error))
        return FALSE;
    while (writer->shed_trees < recording->trees->len) {
        struct tree *tree = &g_array_index(recording->trees, struct tree, writer->shed_trees++);
        tree_clear(tree);
        *tree = (struct tree){0};
    }
    while (writer->shed_profiles < recording->profiles->len) {
        struct profile *profile =
            &g_array_index(recording->profiles, struct profile, writer->shed_profiles++);
        profile_clear(profile);
        *profile = profile_make(NULL, NO_IMAGE, 0, 0);
    }
    empty_entries(recording->mapping_tables, &writer->shed_mapping_tables);
    empty_entries(recording->block_tables, &writer->shed_block_tables);
    return TRUE;
}

gboolean recording_writer_finish(struct recording_writer *writer, const struct recording *recording,
                                 GError **error)
{
    return save_as(writer, recording, CHUNK_LAST_SAVE, error);
}
