/*
 * FUZZ_TARGET names the target; without it, the names are printed. With FUZZ_SEEDS, the target's
 * own seeds go to that folder in place of a run, and the arguments are sample files.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fuzz.h"

static const struct row {
    const char *name;
    fuzz_target *run;
    fuzz_seeder *seed;
} rows[] = {
    {"go-old", fuzz_go_old, NULL},
    {"go-new", fuzz_go_new, NULL},
    {"pprof", fuzz_pprof, NULL},
    {"strace", fuzz_strace, NULL},
    {"strace-family", fuzz_strace_family, NULL},
    {"dtrace", fuzz_dtrace, NULL},
    {"etw", fuzz_etw, NULL},
    {"etw-json", fuzz_etw_json, NULL},
    {"trace-index", fuzz_trace_index, NULL},
    {"heap-dump", fuzz_heap_dump, NULL},
    {"heap-text", fuzz_heap_text, NULL},
    {"heap-series", fuzz_heap_series, NULL},
    {"archive", fuzz_archive, NULL},
    {"massif", fuzz_massif, NULL},
    {"folded", fuzz_folded, NULL},
    {"smaps", fuzz_smaps, NULL},
    {"packed", fuzz_packed, NULL},
    {"rules", fuzz_rules, NULL},
    {"suppressions", fuzz_suppressions, NULL},
    {"recording", fuzz_recording, seed_recording},
    {"database", fuzz_database, NULL},
    {"eh-frame", fuzz_eh_frame, NULL},
    {"go-table", fuzz_go_table, NULL},
    {"elf", fuzz_elf, NULL},
    {"perf-map", fuzz_perf_map, NULL},
    {"heap-state", fuzz_heap_state, seed_heap_state},
    {"link", fuzz_link, seed_link},
    {"agent-pages", fuzz_agent_pages, seed_agent},
    {"agent-snapshot", fuzz_agent_snapshot, seed_agent},
    {"agent-heap", fuzz_agent_heap, seed_agent},
    {"small", fuzz_small, NULL},
};

static const struct row *chosen;
static uint64_t choices;

void fuzz_add_seed(const GString *bytes)
{
    static unsigned count;
    g_autofree char *path = g_strdup_printf("%s/own-%u", g_getenv("FUZZ_SEEDS"), count++);
    fuzz_write(path, cursor_over(bytes->str, bytes->len));
}

void fuzz_append_number(GString *out, uint64_t number)
{
    uint8_t bytes[LONGEST_ULEB];
    g_string_append_len(out, (const char *)bytes, uleb_write(bytes, number) - bytes);
}

struct cursor fuzz_take_part(struct cursor *input)
{
    size_t length = strlen(FUZZ_SEPARATOR);
    const uint8_t *end = memmem(input->at, cursor_left(input), FUZZ_SEPARATOR, length);
    struct cursor part = cursor_slice(input, (size_t)((end ?: input->end) - input->at));
    cursor_take(input, end ? length : 0);
    return part;
}

char *fuzz_text(struct cursor bytes)
{
    return g_strndup((const char *)bytes.at, cursor_left(&bytes));
}

/* Some file systems flush a file that is emptied and written again, so it is made anew. */
const char *fuzz_write(const char *path, struct cursor bytes)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (write(fd, bytes.at, cursor_left(&bytes)) != (ssize_t)cursor_left(&bytes))
        g_error("cannot write %s", path);
    close(fd);
    return path;
}

size_t fuzz_choose(size_t count)
{
    choices = choices * 6364136223846793005ULL + 1442695040888963407ULL;
    return (choices >> 33) % count;
}

int LLVMFuzzerInitialize(int *count G_GNUC_UNUSED, char ***words)
{
    const char *name = g_getenv("FUZZ_TARGET");
    for (const struct row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        if (!name)
            puts(row->name);
        else if (g_str_equal(name, row->name))
            chosen = row;
    }
    if (!chosen)
        exit(name != NULL);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (!g_getenv("FUZZ_SEEDS"))
        return 0;
    if (chosen->seed)
        chosen->seed(*words + 1);
    exit(0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) input = g_bytes_new_static(bytes, size);
    choices = g_bytes_hash(input);
    chosen->run(cursor_over(bytes, size));
    return 0;
}
