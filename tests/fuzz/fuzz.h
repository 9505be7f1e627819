/*
 * Targets for libFuzzer. Each takes its bytes through the functions that the product calls, and
 * what they accept goes on into a view. Adding one takes a function and a row in main.c.
 */
#pragma once

#include <stdbool.h>

#include "base/cursor.h"
#include "profile/recording.h"
#include "view/rules.h"

/* An input that stands for several files or replies has this between them. */
#define FUZZ_SEPARATOR "\n@@\n"

typedef void fuzz_target(struct cursor input);
fuzz_target fuzz_go_old, fuzz_go_new, fuzz_pprof, fuzz_strace, fuzz_dtrace, fuzz_etw, fuzz_etw_json,
    fuzz_heap_dump, fuzz_heap_text, fuzz_massif, fuzz_folded, fuzz_smaps, fuzz_packed,
    fuzz_strace_family, fuzz_heap_series, fuzz_archive, fuzz_trace_index;
fuzz_target fuzz_rules, fuzz_suppressions, fuzz_recording, fuzz_database;
fuzz_target fuzz_eh_frame, fuzz_go_table, fuzz_elf, fuzz_perf_map;
fuzz_target fuzz_heap_state, fuzz_link, fuzz_agent_pages, fuzz_agent_snapshot, fuzz_agent_heap;
fuzz_target fuzz_small;

/* Makes the seeds that only our own code can. `samples` holds the paths of files of all kinds. */
typedef void fuzz_seeder(char *const *samples);
fuzz_seeder seed_recording, seed_heap_state, seed_link, seed_agent;

void fuzz_add_seed(const GString *bytes);

/* The bytes up to the next separator. */
struct cursor fuzz_take_part(struct cursor *input);
/* A copy with a NUL after it, to be freed with g_free. */
char *fuzz_text(struct cursor bytes);
/* Makes or replaces a file, and returns `path`. The current folder is the run's own. */
const char *fuzz_write(const char *path, struct cursor bytes);

/* A number below `count`. The same input makes the same choices. */
size_t fuzz_choose(size_t count);

/* Writes one format or one of the page's answers, and at times the overview. `rules` may be NULL.
 */
void fuzz_show(GPtrArray *recordings, const struct rules *rules);
/* Takes over the recording. */
void fuzz_show_one(struct recording *recording);

/* The runs of wire/heap_copy.h for a small heap. */
void sample_heap_append_runs(GString *out, uint64_t sample_bytes);
void fuzz_append_number(GString *out, uint64_t number);
