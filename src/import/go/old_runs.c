#include "import/go/old_runs.h"

#include "base/parallel.h"
#include "import/go/old_file.h"

enum {
    SHARE_SIZE = 4 << 20,
    SHORTEST_RUN = 1 << 10,
    LONGEST_PLAIN = 2 + INT8_MAX,
};

struct search {
    int fd;
    unsigned version;
    GArray **found; /* for each share of the file */
};

const uint8_t *old_runs_skip(const uint8_t *at, const uint8_t *limit, unsigned version)
{
    if (version == OLD_FIRST_VERSION)
        return at;
    uint64_t plain_types = old_known_types(version) & ~OLD_UNTIMED & ~OLD_BIT(OLD_LOG);
    while (limit - at > LONGEST_PLAIN && plain_types & OLD_BIT(*at % OLD_TYPE_LIMIT)) {
        unsigned count = *at >> OLD_COUNT_SHIFT;
        if (count == OLD_SIZED) {
            if (at[1] > INT8_MAX)
                break;
            at += 2 + at[1];
            continue;
        }
        at++;
        old_number(&at);
        if (count > 0)
            old_number(&at);
        if (count > 1)
            old_number(&at);
    }
    return at;
}

/* Read from a wrong offset, records fall into step after a few. */
static void search_share(void *context, size_t share)
{
    const struct search *search = context;
    GArray *found = search->found[share] = g_array_new(FALSE, FALSE, sizeof(struct old_run));
    g_autofree uint8_t *buffer = g_malloc(SHARE_SIZE + OLD_SLACK);
    uint64_t offset = (uint64_t)share * SHARE_SIZE;
    struct cursor bytes = old_file_read(search->fd, offset, SHARE_SIZE, buffer);
    while (cursor_left(&bytes)) {
        const uint8_t *start = bytes.at, *limit = start + MIN(cursor_left(&bytes), OLD_BUFFER_SIZE);
        bytes.at = old_runs_skip(start, limit, search->version);
        struct old_run run = {offset + (uint64_t)(start - buffer), (uint32_t)(bytes.at - start)};
        if (run.size >= SHORTEST_RUN)
            g_array_append_val(found, run);
        struct cursor rest = cursor_over(bytes.at, MIN(cursor_left(&bytes), OLD_BUFFER_SIZE));
        struct old_record record;
        bytes.at = old_record_read(&rest, search->version, &record) ? rest.at : bytes.at + 1;
    }
}

GArray *old_runs_find(int fd, uint64_t file_size, unsigned version)
{
    size_t count = file_size / SHARE_SIZE;
    g_autofree GArray **found = g_new(GArray *, count);
    parallel_for(count, search_share, &(struct search){fd, version, found});
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct old_run));
    for (size_t i = 0; i < count; i++) {
        g_array_append_vals(runs, found[i]->data, found[i]->len);
        g_array_unref(found[i]);
    }
    return runs;
}
