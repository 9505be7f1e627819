#include "files/touches.h"

enum {
    LEAST_BETWEEN_SORTS = 1 << 16
};

void touches_init(struct touches *touches)
{
    *touches = (struct touches){.list = g_array_new(FALSE, FALSE, sizeof(struct access)),
                                .sort_at = LEAST_BETWEEN_SORTS};
}

void touches_clear(struct touches *touches)
{
    g_array_unref(touches->list);
}

void touches_add(struct touches *touches, uint32_t image, struct path *path, uint32_t ways)
{
    path->ways |= ways;
    /* A sort leaves `last_touch` pointing anywhere. */
    if (path->last_touch < touches->list->len) {
        struct access *last = &g_array_index(touches->list, struct access, path->last_touch);
        if (last->image == image && last->node == path->index) {
            last->ways |= ways;
            return;
        }
    }
    if (touches->list->len >= touches->sort_at)
        touches_sort(touches);
    touches->image_count = MAX(touches->image_count, image + 1);
    touches->path_count = MAX(touches->path_count, path->index + 1);
    path->last_touch = touches->list->len;
    g_array_append_val(touches->list, ((struct access){image, path->index, ways}));
}

/* A stable counting sort, by the member at `offset`. */
static void sort_by(const struct access *from, struct access *to, size_t count, size_t offset,
                    uint32_t key_count)
{
    g_autofree uint32_t *places = g_new0(uint32_t, (size_t)key_count + 1);
    for (size_t i = 0; i < count; i++)
        places[G_STRUCT_MEMBER(uint32_t, &from[i], offset) + 1]++;
    for (uint32_t key = 0; key < key_count; key++)
        places[key + 1] += places[key];
    for (size_t i = 0; i < count; i++)
        to[places[G_STRUCT_MEMBER(uint32_t, &from[i], offset)]++] = from[i];
}

void touches_sort(struct touches *touches)
{
    struct access *list = (struct access *)touches->list->data;
    size_t count = touches->list->len, kept = 0;
    g_autofree struct access *by_path = g_new0(struct access, count);
    sort_by(list, by_path, count, offsetof(struct access, node), touches->path_count);
    sort_by(by_path, list, count, offsetof(struct access, image), touches->image_count);
    for (size_t i = 0; i < count; i++) {
        if (kept && list[kept - 1].image == list[i].image && list[kept - 1].node == list[i].node)
            list[kept - 1].ways |= list[i].ways;
        else
            list[kept++] = list[i];
    }
    g_array_set_size(touches->list, kept);
    touches->sort_at = 2 * kept + touches->path_count + LEAST_BETWEEN_SORTS;
}
