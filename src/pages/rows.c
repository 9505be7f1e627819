#include "pages/rows.h"

/* Halves are common, and would round either way with the last bit's noise. */
#define ROUND_UP_FROM 0.5001

struct row {
    struct page_path path;
    struct amounts amounts;
};

struct frame_key {
    uint32_t kind, name, attributes, file;
    uint32_t frame;
};

struct page_rows {
    const struct pages_request *request;
    struct recording *recording;
    GHashTable *rows;       /* a set of struct row */
    GHashTable *frames;     /* a set of struct frame_key */
    struct amounts carried; /* what rounding has left over so far */
};

guint page_path_hash(const struct page_path *path)
{
    guint hash = path->protection * 8191 + path->image;
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        hash = hash * 1000003 + path->names[i];
    return hash;
}

static gboolean equal_paths(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct page_path)) == 0;
}

static guint hash_frame(const void *item)
{
    const struct frame_key *key = item;
    return key->name * 31 + key->attributes;
}

static gboolean equal_frames(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct frame_key, frame)) == 0;
}

struct page_rows *page_rows_new(const struct pages_request *request, struct recording *recording)
{
    struct page_rows *rows = g_new(struct page_rows, 1);
    *rows = (struct page_rows){
        .request = request,
        .recording = recording,
        .rows = g_hash_table_new_full((GHashFunc)page_path_hash, equal_paths, g_free, NULL),
        .frames = g_hash_table_new_full(hash_frame, equal_frames, g_free, NULL),
    };
    return rows;
}

void page_rows_free(struct page_rows *rows)
{
    g_hash_table_unref(rows->rows);
    g_hash_table_unref(rows->frames);
    g_free(rows);
}

struct amounts *page_rows_find(struct page_rows *rows, const struct page_path *path)
{
    struct row *row = g_hash_table_lookup(rows->rows, path);
    if (!row) {
        row = g_new(struct row, 1);
        *row = (struct row){.path = *path};
        g_hash_table_add(rows->rows, row);
    }
    return &row->amounts;
}

static int compare_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int compare_paths(const void *left, const void *right, void *context)
{
    const struct page_path *a = *(struct page_path *const *)left;
    const struct page_path *b = *(struct page_path *const *)right;
    const struct grouping *grouping = context;
    for (size_t i = 0; i < grouping->count; i++)
        if (a->names[grouping->levels[i]] != b->names[grouping->levels[i]])
            return compare_numbers(a->names[grouping->levels[i]], b->names[grouping->levels[i]]);
    return compare_numbers(a->image, b->image) ?: compare_numbers(a->protection, b->protection);
}

static int compare_images(const void *left, const void *right)
{
    return compare_numbers((*(struct row *const *)left)->path.image,
                           (*(struct row *const *)right)->path.image);
}

/* Each subtree is a stretch of the sorted rows, so it is off by no more than the last carry. */
static void round_row(struct amounts *amounts, struct amounts *carried)
{
    for (size_t i = 0; i < AMOUNT_COUNT; i++) {
        if (isnan(amounts->of[i]) || amounts->of[i] == 0)
            continue;
        double exact = amounts->of[i] + carried->of[i];
        amounts->of[i] = floor(exact + (1 - ROUND_UP_FROM));
        carried->of[i] = exact - amounts->of[i];
    }
}

static uint32_t find_frame(struct page_rows *rows, const struct page_path *path, size_t level)
{
    const struct grouping *grouping = &rows->request->grouping;
    struct frame_key key = {.kind = grouping_frame_kind(grouping, grouping->levels[level]),
                            .name = path->names[grouping->levels[level]]};
    if (key.kind == FRAME_MAPPING) {
        key.attributes = path->protection;
        key.file = path->mapped_name;
    }
    const struct frame_key *known = g_hash_table_lookup(rows->frames, &key);
    if (known)
        return known->frame;
    key.frame = frames_add(&rows->recording->frames, (struct frame){.kind = key.kind,
                                                                    .name = key.name,
                                                                    .attributes = key.attributes,
                                                                    .file = key.file});
    g_hash_table_add(rows->frames, g_memdup2(&key, sizeof key));
    return key.frame;
}

static struct tree write_tree(struct page_rows *rows, struct row *const *list, size_t count,
                              struct column *row_nodes)
{
    struct tree_writer tree = {0};
    struct column_writer steps = {0};
    uint32_t frames[DIMENSION_COUNT] = {0}, nodes[DIMENSION_COUNT + 1] = {0};
    size_t depth = rows->request->grouping.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t last_leaf = nodes[depth];
        bool branched = false;
        for (size_t level = 0; level < depth; level++) {
            uint32_t frame = find_frame(rows, &list[i]->path, level);
            branched |= frame != frames[level];
            frames[level] = frame;
            if (branched)
                nodes[level + 1] = tree_writer_add(&tree, nodes[level], frame);
        }
        column_writer_add(&steps, nodes[depth] - last_leaf);
    }
    *row_nodes = column_writer_finish(&steps);
    return tree_writer_finish(&tree);
}

static void write_profile(struct page_rows *rows, struct row *const *list, size_t count)
{
    struct column nodes;
    uint32_t tree = recording_add_tree(rows->recording, write_tree(rows, list, count, &nodes));
    struct profile profile = profile_make("pages", list[0]->path.image, 0, tree);
    profile.nodes = nodes;
    const char *const *names = profile_type_find("pages")->metrics;
    for (size_t amount = 0; amount < AMOUNT_COUNT; amount++) {
        if (!(rows->request->amounts & AMOUNT_BIT(amount)))
            continue;
        struct column_writer values = {0};
        for (size_t i = 0; i < count; i++) {
            double value = list[i]->amounts.of[amount];
            column_writer_add(&values, value < 0x1p63 ? (int64_t)value : METRIC_UNKNOWN);
        }
        profile_add_metric(&profile, metric_find(names[amount]), column_writer_finish(&values));
    }
    recording_add_profile(rows->recording, profile);
}

void page_rows_write(struct page_rows *rows)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(g_hash_table_size(rows->rows));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, rows->rows);
    for (void *row; g_hash_table_iter_next(&iterator, &row, NULL);)
        g_ptr_array_add(sorted, row);
    g_ptr_array_sort_with_data(sorted, compare_paths, (void *)&rows->request->grouping);
    struct row **list = (struct row **)sorted->pdata;
    for (size_t i = 0; i < sorted->len; i++)
        round_row(&list[i]->amounts, &rows->carried);
    if (rows->request->by_image)
        g_ptr_array_sort(sorted, compare_images); /* a stable sort */
    for (size_t first = 0, end = 0; first < sorted->len; first = end) {
        while (end < sorted->len && list[end]->path.image == list[first]->path.image)
            end++;
        write_profile(rows, list + first, end - first);
    }
    g_hash_table_remove_all(rows->rows);
}
