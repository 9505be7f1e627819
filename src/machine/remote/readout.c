#include "machine/remote/readout.h"

#include <errno.h>

#include "machine/remote/page_runs.h"

/* The smaps of 5 million mappings, or 200 million scattered pages that are shared. */
#define MOST_BYTES ((uint64_t)1 << 30)
#define MOST_PROCESSES (1 << 18)
#define MOST_PAGES ((uint64_t)1 << 31)
#define MOST_SHARED_PAGES ((uint64_t)1 << 28)

struct part {
    GByteArray *bytes; /* NULL if nothing came */
    int error;
};

struct readout {
    char **readings;
    size_t count;
    bool is_of_all;
    int error;
    GHashTable *processes; /* by pid: a struct part for each reading */
    GHashTable *heads;     /* a set of struct file_head */
};

static guint hash_head(const void *head)
{
    return (guint)((const struct agent_file *)head)->inode;
}

static gboolean equal_heads(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct agent_file, size)) == 0;
}

static struct part *add_process(struct readout *readout, int pid)
{
    struct part *parts = g_new0(struct part, readout->count);
    g_hash_table_insert(readout->processes, GINT_TO_POINTER(pid), parts);
    return parts;
}

static struct part *parts_of(const struct readout *readout, int pid)
{
    return g_hash_table_lookup(readout->processes, GINT_TO_POINTER(pid));
}

struct readout *readout_new(const GArray *pids, const char *const *readings)
{
    struct readout *readout = g_new(struct readout, 1);
    *readout = (struct readout){
        .readings = g_strdupv((char **)readings),
        .count = g_strv_length((char **)readings),
        .is_of_all = !pids,
        .processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .heads = g_hash_table_new_full(hash_head, equal_heads, g_free, NULL),
    };
    for (size_t i = 0; pids && i < pids->len; i++)
        add_process(readout, g_array_index(pids, int, i));
    return readout;
}

void readout_free(struct readout *readout)
{
    GHashTableIter processes;
    g_hash_table_iter_init(&processes, readout->processes);
    for (struct part *parts; g_hash_table_iter_next(&processes, NULL, (void **)&parts);)
        for (size_t i = 0; i < readout->count; i++)
            g_clear_pointer(&parts[i].bytes, g_byte_array_unref);
    g_hash_table_unref(readout->processes);
    g_hash_table_unref(readout->heads);
    g_strfreev(readout->readings);
    g_free(readout);
}

bool readout_add(void *context, const struct piece *piece)
{
    struct readout *readout = context;
    struct part *parts = parts_of(readout, (int)piece->item);
    if (!parts && readout->is_of_all && (int)piece->item > 0 &&
        g_hash_table_size(readout->processes) < MOST_PROCESSES)
        parts = add_process(readout, (int)piece->item);
    if (!parts || piece->part >= readout->count)
        return false;
    struct part *part = &parts[piece->part];
    guint size = (guint)cursor_left(&piece->bytes);
    part->bytes =
        g_byte_array_append(part->bytes ?: g_byte_array_sized_new(size + 1), piece->bytes.at, size);
    part->error = piece->error;
    return true;
}

static bool index_heads(struct readout *readout, struct cursor bytes)
{
    while (cursor_left(&bytes)) {
        const uint8_t *file = cursor_take(&bytes, sizeof(struct agent_file));
        struct file_head head = {.bytes = cursor_slice(&bytes, cursor_uleb(&bytes))};
        if (bytes.failed || cursor_left(&head.bytes) > AGENT_HEAD_SIZE)
            return false;
        memcpy(&head.file, file, sizeof head.file);
        if (head.file.size || !g_hash_table_contains(readout->heads, &head))
            g_hash_table_add(readout->heads, g_memdup2(&head, sizeof head));
    }
    return true;
}

/* A few bytes can stand for many pages, and each page costs us time, or memory if it is shared. */
static bool check_runs(struct cursor bytes, uint32_t page_size, uint64_t *pages, uint64_t *shared)
{
    struct run_reader reader = {.bytes = bytes, .page_size = page_size};
    for (struct remote_run run; run_reader_next(&reader, &run);) {
        *pages += run.count;
        *shared += run.word & PAGEMAP_FRAME ? MAX(run.count, 4) : 0;
        if (*pages > MOST_PAGES || *shared > MOST_SHARED_PAGES)
            return false;
    }
    return !reader.bytes.failed;
}

void readout_finish(struct readout *readout, struct link *link, int error)
{
    uint64_t pages = 0, shared = 0;
    GHashTableIter processes;
    g_hash_table_iter_init(&processes, readout->processes);
    for (struct part *parts; !error && g_hash_table_iter_next(&processes, NULL, (void **)&parts);) {
        for (size_t i = 0; !error && i < readout->count; i++) {
            if (!parts[i].bytes)
                continue;
            char way = *readout->readings[i];
            struct cursor bytes = cursor_over(parts[i].bytes->data, parts[i].bytes->len);
            if ((way == WAY_FILE_HEADS && !index_heads(readout, bytes)) ||
                ((way == WAY_WORDS || way == WAY_RUNS) &&
                 !check_runs(bytes, link_facts(link)->page_size, &pages, &shared))) {
                link_reject(link, "files or pages that are malformed, or past the limits");
                error = ENOLINK;
            }
        }
    }
    readout->error = error;
}

struct readout *readout_take(struct link *link, const GArray *pids, const char *const *readings)
{
    struct readout *readout = readout_new(pids, readings);
    if (pids && !pids->len)
        return readout;
    g_autoptr(GByteArray) body = g_byte_array_new();
    body_add_number(body, readout->count);
    for (size_t i = 0; i < readout->count; i++)
        body_add_string(body, readings[i]);
    g_autoptr(GList) distinct = g_hash_table_get_keys(readout->processes);
    for (const GList *pid = distinct; pid; pid = pid->next)
        body_add_number(body, (uint64_t)GPOINTER_TO_INT(pid->data));
    struct call call = {AGENT_READ, body, MOST_BYTES, readout_add, readout};
    readout_finish(readout, link, link_call(link, &call));
    return readout;
}

bool readout_covers(const struct readout *readout, const GArray *pids, const char *const *readings)
{
    for (size_t i = 0; readings[i]; i++)
        if (!g_strv_contains((const char *const *)readout->readings, readings[i]))
            return false;
    for (size_t i = 0; pids && i < pids->len; i++)
        if (!parts_of(readout, g_array_index(pids, int, i)))
            return false;
    return pids || readout->is_of_all;
}

static int compare_pids(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

GArray *readout_list(const struct readout *readout)
{
    if (!readout->is_of_all)
        return NULL;
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
    GHashTableIter processes;
    g_hash_table_iter_init(&processes, readout->processes);
    for (void *pid; !readout->error && g_hash_table_iter_next(&processes, &pid, NULL);)
        g_array_append_vals(pids, &(int){GPOINTER_TO_INT(pid)}, 1);
    g_array_sort(pids, compare_pids);
    return pids;
}

int readout_find(const struct readout *readout, int pid, const char *reading, struct cursor *bytes)
{
    const struct part *parts = parts_of(readout, pid);
    size_t i = 0;
    while (i < readout->count && !g_str_equal(readout->readings[i], reading))
        i++;
    if (readout->error || !parts || i == readout->count || !parts[i].bytes)
        return readout->error ?: ESRCH;
    *bytes = cursor_over(parts[i].bytes->data, parts[i].bytes->len);
    return parts[i].error;
}

const struct file_head *readout_find_head(const struct readout *readout, uint64_t device,
                                          uint64_t inode)
{
    return g_hash_table_lookup(readout->heads,
                               &(struct agent_file){.device = device, .inode = inode});
}
