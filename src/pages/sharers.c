#include "pages/sharers.h"

#include "base/error.h"

#define MOST_PROGRAMS 4
#define MOST_PIDS 8

/* A set is a smaller set, plus a process that comes after all of its own. Set 0 is empty. */
struct set {
    uint32_t smaller, process;
    uint32_t mappings;    /* a process can map one page many times */
    uint32_t grown;       /* the set that was last made from this one */
    const char *names[2]; /* without and with mappers that were not seen */
};

struct sharers {
    const struct census *census;
    GArray *sets;
    GStringChunk *text;
};

static struct set *set_at(const struct sharers *sharers, uint32_t index)
{
    return &g_array_index(sharers->sets, struct set, index);
}

static uint32_t grow(struct sharers *sharers, uint32_t index, uint32_t process)
{
    struct set *set = set_at(sharers, index);
    if (set->grown && set_at(sharers, set->grown)->process == process)
        return set->grown;
    bool again = index && set->process == process;
    struct set grown = {again ? set->smaller : index, process, .mappings = set->mappings + 1};
    set->grown = sharers->sets->len;
    return g_array_append_val(sharers->sets, grown)->len - 1;
}

static void add_process(struct sharers *sharers, uint32_t process, const GArray *extents)
{
    for (size_t i = 0; i < extents->len; i++) {
        const struct extent *extent = &g_array_index(extents, struct extent, i);
        uint64_t first = frame_key(extent);
        for (uint64_t key = first; first && key < first + extent->count; key++) {
            struct frame_use *use = frame_table_find(sharers->census->frames, key);
            if (use && use->chosen)
                use->sharers = grow(sharers, use->sharers, process);
        }
    }
}

struct sharers *sharers_new(const struct census *census)
{
    struct sharers *sharers = g_new(struct sharers, 1);
    *sharers = (struct sharers){census, g_array_new(FALSE, TRUE, sizeof(struct set)),
                                g_string_chunk_new(4096)};
    g_array_set_size(sharers->sets, 1);
    for (uint32_t i = 0; i < census->processes->len; i++)
        if (census_process(census, i)->outcome == PROCESS_READ)
            add_process(sharers, i, census_process(census, i)->extents.list);
    return sharers;
}

void sharers_free(struct sharers *sharers)
{
    g_array_unref(sharers->sets);
    g_string_chunk_free(sharers->text);
    g_free(sharers);
}

static int compare_images(const void *left, const void *right)
{
    const struct image *a = *(const struct image *const *)left;
    const struct image *b = *(const struct image *const *)right;
    return strcmp(a->name, b->name) ?: a->pid - b->pid;
}

/* Appends those at the start of `images` that have one name, and returns how many they are. */
static size_t append_program(GString *text, const struct image *const *images, size_t most)
{
    size_t count = 1;
    while (count < most && g_str_equal(images[count]->name, images[0]->name))
        count++;
    g_string_append_printf(text, "%s (%s", images[0]->name, count > 1 ? "pids" : "pid");
    for (size_t i = 0; i < MIN(count, MOST_PIDS); i++)
        g_string_append_printf(text, "%s %d", i ? "," : "", images[i]->pid);
    if (count > MOST_PIDS)
        g_string_append_printf(text, " and %zu more", count - MOST_PIDS);
    g_string_append_c(text, ')');
    return count;
}

static const char *describe(struct sharers *sharers, uint32_t index, bool with_unseen)
{
    g_autoptr(GPtrArray) images = g_ptr_array_new();
    for (; index; index = set_at(sharers, index)->smaller)
        g_ptr_array_add(images,
                        &census_process(sharers->census, set_at(sharers, index)->process)->image);
    g_ptr_array_sort(images, compare_images);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%u%s %s: ", images->len, with_unseen ? "+" : "",
                    images->len > 1 || with_unseen ? "processes" : "process");
    size_t done = 0;
    for (size_t programs = 0; done < images->len && programs < MOST_PROGRAMS; programs++) {
        g_string_append(text, done ? ", " : "");
        done += append_program(text, (const struct image *const *)images->pdata + done,
                               images->len - done);
    }
    if (done < images->len)
        g_string_append_printf(text, ", %zu more", images->len - done);
    if (with_unseen)
        g_string_append(text, ", and others out of sight");
    return g_string_chunk_insert_const(sharers->text, text->str);
}

const char *sharers_name(struct sharers *sharers, const struct frame_use *use)
{
    struct set *set = set_at(sharers, use->sharers);
    bool with_unseen = use->mappers > set->mappings;
    if (!set->names[with_unseen])
        set->names[with_unseen] = describe(sharers, use->sharers, with_unseen);
    return set->names[with_unseen];
}

/* For each process of the census, and then for those out of sight, the pages that it maps too. */
static int64_t *count_pages(const struct sharers *sharers)
{
    const struct census *census = sharers->census;
    g_autofree int64_t *by_set = g_new0(int64_t, sharers->sets->len);
    int64_t *by_process = g_new0(int64_t, census->processes->len + 1);
    for (size_t i = 0; i < census->frames->groups->len; i++) {
        const struct frame_group *group =
            &g_array_index(census->frames->groups, struct frame_group, i);
        for (const struct frame_use *use = group->uses; use < group->uses + FRAME_GROUP_SIZE;
             use++) {
            if (group->first & PAGEMAP_SWAPPED || !use->chosen || !use->mappers)
                continue;
            by_set[use->sharers]++;
            by_process[census->processes->len] +=
                use->mappers > set_at(sharers, use->sharers)->mappings;
        }
    }
    for (uint32_t i = sharers->sets->len; --i > 0;) {
        by_process[set_at(sharers, i)->process] += by_set[i];
        by_set[set_at(sharers, i)->smaller] += by_set[i];
    }
    return by_process;
}

static void sharer_clear(void *item)
{
    image_clear(&((struct sharer *)item)->image);
}

GArray *sharers_of_process(struct machine *machine, int pid, GError **error)
{
    if (!machine_facts(machine)->frames_visible) {
        fail(error, ERROR_DENIED, "only root can see who shares a page; run proclens with sudo");
        return NULL;
    }
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    struct pages_request request = {g_array_append_val(pids, pid), .grouping = {{BY_SHARERS}, 1},
                                    .amounts = AMOUNT_BIT(AMOUNT_RSS), .machine = machine};
    OWNED(census) census = census_take(&request);
    if (census_process(census, 0)->error) {
        g_propagate_error(error, g_steal_pointer(&census_process(census, 0)->error));
        return NULL;
    }
    OWNED(sharers) sharers = sharers_new(census);
    g_autofree int64_t *pages = count_pages(sharers);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct sharer));
    g_array_set_clear_func(list, sharer_clear);
    for (size_t i = 1; i <= census->processes->len; i++) {
        struct sharer sharer = {.bytes = pages[i] * census->page_size};
        if (!sharer.bytes)
            continue;
        if (i < census->processes->len) {
            sharer.image = census_process(census, i)->image;
            census_process(census, i)->image = (struct image){0};
        }
        g_array_append_val(list, sharer);
    }
    return list;
}
