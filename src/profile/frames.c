#include "profile/frames.h"

void frames_init(struct frames *frames)
{
    *frames = (struct frames){
        .strings = g_ptr_array_new(),
        .modules = g_array_new(FALSE, FALSE, sizeof(struct module)),
        .list = g_array_new(FALSE, FALSE, sizeof(struct frame)),
        .text = g_string_chunk_new(65536),
        .string_index = g_hash_table_new(g_str_hash, g_str_equal),
    };
    frames_append_string(frames, "", 0);
    frames_add_module(frames, (struct module){0});
    frames_add(frames, (struct frame){0});
}

void frames_clear(struct frames *frames)
{
    g_ptr_array_unref(frames->strings);
    g_array_unref(frames->modules);
    g_array_unref(frames->list);
    g_string_chunk_free(frames->text);
    g_hash_table_unref(frames->string_index);
}

uint32_t frames_append_string(struct frames *frames, const char *string, size_t length)
{
    g_ptr_array_add(frames->strings,
                    g_string_chunk_insert_len(frames->text, string, (gssize)length));
    return frames->strings->len - 1;
}

uint32_t frames_find(struct frames *frames, const char *string)
{
    if (!string || !*string)
        return 0;
    for (; frames->indexed < frames->strings->len; frames->indexed++)
        g_hash_table_insert(frames->string_index, frames->strings->pdata[frames->indexed],
                            GSIZE_TO_POINTER(frames->indexed));
    return GPOINTER_TO_UINT(g_hash_table_lookup(frames->string_index, string));
}

uint32_t frames_intern(struct frames *frames, const char *string)
{
    uint32_t index = frames_find(frames, string);
    return index || !string || !*string ? index
                                        : frames_append_string(frames, string, strlen(string));
}

uint32_t frames_add_module(struct frames *frames, struct module module)
{
    return g_array_append_val(frames->modules, module)->len - 1;
}

uint32_t frames_add(struct frames *frames, struct frame frame)
{
    return g_array_append_val(frames->list, frame)->len - 1;
}

uint32_t frames_add_label(struct frames *frames, const char *name)
{
    return frames_add(frames,
                      (struct frame){.kind = FRAME_LABEL, .name = frames_intern(frames, name)});
}

uint32_t frames_without_allocator(const struct frames *frames, uint32_t index)
{
    static const char *const allocator[] = {"operator new",
                                            "operator new[]",
                                            "strdup",
                                            "strndup",
                                            "__strdup",
                                            "__strndup",
                                            "wcsdup",
                                            "proclens_tell",
                                            "proclens_pool_allocate",
                                            NULL};
    while (index &&
           g_strv_contains(allocator, frames_string(frames, frames_get(frames, index)->name)))
        index = frames_get(frames, index)->inlined_into;
    return index;
}
