#include "view/files/who.h"

#include "base/text.h"
#include "view/files/names.h"
#include "view/files/processes.h"
#include "view/format.h"
#include "view/style.h"

struct touch {
    const struct image *image;
    uint32_t ways;
    uint32_t next; /* the next touch of the same path, or 0 */
};

struct touches {
    GArray *list;    /* of struct touch, from index 1 */
    uint32_t *first; /* for each entry, or 0 */
};

static void touches_free(struct touches *touches)
{
    g_array_unref(touches->list);
    g_free(touches->first);
    g_free(touches);
}
DEFINE_OWNED(touches)

static struct touches *touches_new(const struct file_set *set)
{
    struct touches *touches = g_new(struct touches, 1);
    *touches = (struct touches){g_array_new(FALSE, TRUE, sizeof(struct touch)),
                                g_new0(uint32_t, set->count)};
    g_array_set_size(touches->list, 1);
    for (size_t i = set->source_count; i--;) {
        const struct file_source *source = &set->sources[i];
        for (size_t j = source->table->access_count; j--;) {
            const struct access *access = &source->table->accesses[j];
            if (!file_set_counts(set, source, access))
                continue;
            uint32_t *first = &touches->first[source->entries[access->node]];
            struct touch touch = {recorded_image(source->table->recording, access->image),
                                  access->ways, *first};
            *first = touches->list->len;
            g_array_append_val(touches->list, touch);
        }
    }
    return touches;
}

static const struct touch *touch_at(const struct touches *touches, uint32_t index)
{
    return index ? &g_array_index(touches->list, struct touch, index) : NULL;
}

static void print_path(struct output *output, const struct file_entry *entry, const char *label)
{
    g_autofree char *shown = text_for_terminal(label);
    style_print(output, STYLE_STRONG, "%s", shown);
    const char *separator = "  (";
    for (enum file_profile profile = 0; profile < FILE_PROFILE_COUNT; profile++) {
        if (!path_is_in(&entry->facts, profile))
            continue;
        style_print(output, STYLE_FAINT, "%s%s", separator, file_profile_name(profile));
        separator = ", ";
    }
    style_print(output, STYLE_FAINT, ")");
    g_string_append_c(output->text, '\n');
}

static void print_touch(struct output *output, const struct touch *touch)
{
    g_autoptr(GString) ways = g_string_new(NULL);
    access_ways_append(ways, touch->ways);
    style_print(output, STYLE_ACCENT, "  %-16s", ways->str);
    g_autofree char *command = image_command(touch->image);
    g_autoptr(GString) process = g_string_new(NULL);
    g_string_printf(process, "pid %d  %s", touch->image->pid, command);
    text_elide_middle(process, style_room(output, MAX(ways->len, 16) + 4));
    style_print(output, STYLE_PLAIN, "  %s\n", process->str);
}

gboolean accesses_write(const struct view *view, struct output *output,
                        GError **error G_GNUC_UNUSED)
{
    const struct file_set *set = view->files;
    OWNED(touches) touches = touches_new(set);
    g_autoptr(GStringChunk) text = g_string_chunk_new(1 << 16);
    g_autoptr(GArray) list = file_set_list(set, text);
    size_t count = MIN(list->len, output_limit(output, OUTPUT_NO_LIMIT));
    style_notes(output, view->notes, false);
    for (size_t i = 0; i < count && output_drain(output); i++) {
        const struct labelled_entry *path = &g_array_index(list, struct labelled_entry, i);
        print_path(output, &set->entries[path->entry], path->label);
        for (const struct touch *touch = touch_at(touches, touches->first[path->entry]); touch;
             touch = touch_at(touches, touch->next))
            print_touch(output, touch);
    }
    if (count < list->len)
        style_print(output, STYLE_PLAIN, "[%zu more]\n", list->len - count);
    if (!list->len)
        output_warn(output, "no process touched such a path");
    return TRUE;
}

static char *summarise_path(const struct touches *touches, const struct labelled_entry *path)
{
    GString *line = g_string_new(path->label);
    const struct touch *touch = touch_at(touches, touches->first[path->entry]);
    if (touch) {
        g_string_append_printf(line, ": %s (pid %d) ", image_program(touch->image),
                               touch->image->pid);
        access_ways_append(line, touch->ways);
        g_string_append(line, touch->next ? "; and others" : "");
    }
    return g_string_free(line, FALSE);
}

GPtrArray *who_summarise(const struct file_set *set, size_t limit)
{
    OWNED(touches) touches = touches_new(set);
    g_autoptr(GStringChunk) text = g_string_chunk_new(1 << 16);
    g_autoptr(GArray) list = file_set_list(set, text);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < MIN(list->len, limit); i++)
        g_ptr_array_add(lines,
                        summarise_path(touches, &g_array_index(list, struct labelled_entry, i)));
    if (list->len > limit)
        g_ptr_array_add(
            lines, g_strdup_printf("%zu more, which --format accesses lists", list->len - limit));
    return lines;
}
