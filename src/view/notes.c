#include "view/notes.h"

enum {
    MOST_NAMES = 3
};

/* The notes of one kind with one text. */
struct group {
    const struct note *note;
    const struct image *first; /* NULL if there is no need to say which process it is about */
    GHashTable *pids;          /* each with its machine */
    GPtrArray *names;
};

static void group_free(void *item)
{
    struct group *group = item;
    g_hash_table_unref(group->pids);
    g_ptr_array_unref(group->names);
    g_free(group);
}

static void group_add_image(struct group *group, const struct image *image)
{
    const char *name = image->name ? image->name : "?";
    if (!group->first)
        group->first = image;
    g_hash_table_add(group->pids, g_strdup_printf("%d %s", image->pid, image->machine ?: ""));
    if (group->names->len <= MOST_NAMES &&
        !g_ptr_array_find_with_equal_func(group->names, name, g_str_equal, NULL))
        g_ptr_array_add(group->names, (void *)name);
}

static char *group_describe(const struct group *group, const char *prefix)
{
    GString *text = g_string_new(prefix);
    guint count = g_hash_table_size(group->pids);
    if (count == 1) {
        g_string_append_printf(text, "%s (pid %d): ", (const char *)group->names->pdata[0],
                               group->first->pid);
    } else if (count > 1) {
        g_string_append_printf(text, "%u processes (", count);
        for (size_t i = 0; i < group->names->len; i++)
            g_string_append_printf(text, "%s%s", i ? ", " : "",
                                   i < MOST_NAMES ? (const char *)group->names->pdata[i] : "…");
        g_string_append(text, "): ");
    }
    return g_string_free(g_string_append(text, group->note->text), FALSE);
}

static void gather(GArray *notes, const struct selection *selection, const GPtrArray *recordings,
                   enum note_kind kind, const char *prefix)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < recordings->len; i++) {
        const struct recording *recording = recordings->pdata[i];
        for (size_t j = 0; j < recording->notes->len; j++) {
            const struct note *note = &g_array_index(recording->notes, struct note, j);
            bool has_image = note->image != NO_IMAGE;
            if (note->kind != kind ||
                (note->profile && !g_str_equal(note->profile, selection->profile)) ||
                (has_image && !selection_has_image(selection, recording, note->image)))
                continue;
            struct group *group = g_hash_table_lookup(by_text, note->text);
            if (!group) {
                group = g_new(struct group, 1);
                *group = (struct group){
                    note, NULL, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                    g_ptr_array_new()};
                g_ptr_array_add(groups, group);
                g_hash_table_insert(by_text, note->text, group);
            }
            if (has_image && (recordings->len > 1 || recording->images->len > 1))
                group_add_image(group,
                                &g_array_index(recording->images, struct image, note->image));
        }
    }
    for (size_t i = 0; i < groups->len; i++) {
        struct view_note note = {kind, group_describe(groups->pdata[i], prefix)};
        g_array_append_val(notes, note);
    }
}

static void note_clear(void *item)
{
    g_free(((struct view_note *)item)->text);
}

GArray *notes_gather(const struct selection *selection)
{
    static const enum note_kind order[] = {NOTE_INCOMPLETE, NOTE_ESTIMATED, NOTE_HINT};
    const GPtrArray *shown = selection->query->shown.recordings;
    const GPtrArray *base = selection->query->base.recordings;
    GArray *notes = g_array_new(FALSE, FALSE, sizeof(struct view_note));
    g_array_set_clear_func(notes, note_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        gather(notes, selection, shown, order[i], "");
        if (base && base != shown && order[i] != NOTE_HINT)
            gather(notes, selection, base, order[i], "in the base: ");
    }
    return notes;
}
