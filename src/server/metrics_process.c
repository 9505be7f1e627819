#include "server/metrics_process.h"

#include <errno.h>

#include "base/text.h"
#include "heap/tap.h"
#include "machine/process.h"
#include "machine/process_choice.h"
#include "machine/smaps.h"
#include "snapshot/allocators.h"
#include "snapshot/thread_stacks.h"

/* In characters. The end of a cgroup's path tells most. */
#define LABEL_HEAD 50
#define LABEL_TAIL 150

static void append_label(GString *labels, const char *name, const char *value)
{
    g_autofree char *text = text_for_terminal(value);
    g_autoptr(GString) shown = g_string_new(text);
    glong length = g_utf8_strlen(text, -1);
    if (length > LABEL_HEAD + LABEL_TAIL) {
        g_string_truncate(shown, g_utf8_offset_to_pointer(text, LABEL_HEAD - 1) - text);
        g_string_append_printf(shown, "…%s", g_utf8_offset_to_pointer(text, length - LABEL_TAIL));
    }
    g_string_replace(shown, "\\", "\\\\", 0);
    g_string_replace(shown, "\"", "\\\"", 0);
    g_string_append_printf(labels, "%s%s=\"%s\"", labels->len ? "," : "", name, shown->str);
}

/* Lines are like "4:memory:/a" in version 1, and "0::/a" in version 2. A machine can have both. */
static char *read_cgroup(int process_fd)
{
    g_autofree char *text = process_read(process_fd, "cgroup", NULL);
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
    const char *unified = "";
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
        if (g_strv_contains((const char *const *)controllers, "memory"))
            return g_strdup(fields[2]);
        if (g_str_has_prefix(*line, "0::"))
            unified = *line + strlen("0::");
    }
    return g_strdup(unified);
}

static char *read_labels(int process_fd)
{
    struct process_stat stat;
    g_autofree char *cgroup = read_cgroup(process_fd);
    if (!process_read_stat(process_fd, &stat) || stat.is_kernel_thread || process_has_exited(&stat))
        return NULL;
    GString *labels = g_string_new(NULL);
    append_label(labels, "program", stat.name);
    append_label(labels, "cgroup", cgroup);
    return g_string_free(labels, FALSE);
}

/* Takes over the claims. A mapping goes as a whole to the kind that claims a part of it. */
static void mark_claims(const GArray *mappings, GArray *claims, enum kind kind, enum kind *marks)
{
    for (size_t i = 0; i < claims->len; i++) {
        const struct mapping *mapping =
            mappings_find(mappings, g_array_index(claims, struct claim, i).start);
        if (mapping)
            marks[mapping - (const struct mapping *)mappings->data] = kind;
    }
    g_array_unref(claims);
}

static void add_mappings(int pid, int process_fd, const GArray *mappings, int64_t *figures)
{
    g_autofree enum kind *marks = g_new0(enum kind, mappings->len);
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    mark_claims(mappings,
                allocators_find_regions((struct allocators){.has_glibc = true}, process_fd,
                                        mappings, NULL, false),
                KIND_HEAP_UNTRACKED, marks);
    mark_claims(mappings, thread_stacks_find(pid, process_fd, mappings, names), KIND_STACK, marks);
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        enum kind kind = marks[i] ?: KIND_ANON;
        if (heap_owns_mapping(mapping))
            kind = KIND_PROCLENS;
        else if (mapping_is_shared_memory(mapping))
            kind = KIND_SHARED;
        else if (mapping->inode)
            kind = KIND_FILE;
        const int64_t amounts[][2] = {
            {FIGURE_RSS + kind, mapping->rss},
            {FIGURE_PSS, mapping->pss},
            {FIGURE_SWAP, mapping->swap},
            {FIGURE_USS, metric_add(mapping->private_clean, mapping->private_dirty)},
        };
        for (size_t j = 0; j < G_N_ELEMENTS(amounts); j++)
            figures[amounts[j][0]] = metric_add(figures[amounts[j][0]], amounts[j][1]);
    }
}

static void add_heap(int pid, int process_fd, const GArray *mappings, int64_t *figures)
{
    const struct mapping *state = heap_tap_find(mappings);
    const char *why;
    OWNED(heap_tap) tap = state ? heap_tap_open(pid, process_fd, state, NULL, &why) : NULL;
    if (!tap)
        return;
    figures[FIGURE_TRACKED] = 1;
    int fd = tap->image->state_fd;
    struct heap_scan scan;
    heap_scan_start(&scan, fd, HEAP_SITES, 1, heap_read_count(fd, HEAP_SITES));
    for (const struct heap_site *sites; (sites = heap_scan_next(&scan));)
        for (const struct heap_site *site = sites; site < sites + scan.count; site++)
            if (site->leaf != HEAP_LEAF_POOL && site->leaf != HEAP_LEAF_MMAP)
                figures[FIGURE_HEAP_LIVE] = metric_add(figures[FIGURE_HEAP_LIVE], site->live);
}

struct tally metrics_measure(int pid)
{
    struct tally tally = {0};
    int fd = process_open_memory(machine_here(), pid, NULL);
    bool is_open = fd >= 0;
    if (!is_open && (errno != EACCES || (fd = machine_open_process(machine_here(), pid)) < 0))
        return tally;
    g_autoptr(GArray) mappings = is_open ? smaps_read(fd, true, NULL) : NULL;
    tally.figures[mappings ? FIGURE_READ : FIGURE_UNREADABLE] = 1;
    if (mappings) {
        add_mappings(pid, fd, mappings, tally.figures);
        add_heap(pid, fd, mappings, tally.figures);
    }
    /* Last, since it tells whether a read failed because the process had exited. */
    tally.labels = read_labels(fd);
    process_close(fd);
    return tally;
}
