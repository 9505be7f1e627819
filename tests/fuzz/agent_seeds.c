/* A small machine with one tracked process, as scripts for agent.h. */
#include <zstd.h>

#include "agent.h"
#include "probe/pagemap.h"
#include "probe/thread_marks.h"
#include "wire/heap_events.h"
#include "wire/heap_look.h"
#include "wire/heap_session.h"

#define STAT                                                                                       \
    "42 (program) S 1 42 42 0 -1 4194304 90 0 1 0 7 3 0 0 20 0 1 0 500 8192000 20 "                \
    "18446744073709551615 4096 8192 196600 0 0 0 0 0 0 0 0 0 17 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n"
#define COUNTERS "Rss: 8 kB\nPss: 4 kB\nPrivate_Dirty: 4 kB\nAnonymous: 4 kB\nSwap: 0 kB\n"
#define SMAPS                                                                                      \
    "1000-3000 r-xp 00000000 00:01 7 /absent.so\n" COUNTERS                                        \
    "5000-9000 rw-p 00000000 00:00 0 [heap]\n" COUNTERS "VmFlags: rd wr nr\n"                      \
    "20000-24000 rw-p 00000000 00:00 0\n" COUNTERS                                                 \
    "2e000-30000 rw-p 00000000 00:00 0 [stack]\n" COUNTERS                                         \
    "100000-300000 rw-s 00000000 00:01 9 /memfd:" HEAP_STATE_NAME " (deleted)\n" COUNTERS

static const char *const texts[][2] = {
    {READ_STAT, STAT},
    {READ_FILE("status"),
     "Tgid:\t42\nPPid:\t1\nUid:\t5\t5\t5\t5\nVmSize:\t8000 kB\nVmRSS:\t40 kB\n"},
    {READ_FILE("cmdline"), "program"},
    {READ_FILE("cgroup"), "0::/a/b\n"},
    {READ_FILE("smaps_rollup"), ("1000-300000 ---p 00000000 00:00 0 [rollup]\n" COUNTERS)},
    {READ_FILE("meminfo"), "MemTotal: 900 kB\nHugePages_Total: 0\n"},
    {READ_FILE("/etc/passwd"), "user:x:5:5::/:/bin/sh\n"},
    {READ_LINK("exe"), "/absent.so"},
    {READ_OPEN("maps"), ""},
    {"ntask", "\x2a"},
    {READ_UPTIME, "\x80\x80\x80\x80\x70"},
    {READ_LITERAL_NAMES, ""},
    {READ_MAPS, SMAPS},
    {READ_SMAPS, SMAPS},
};

static GString *new_script(bool is_root)
{
    struct machine_facts facts = {AGENT_MAGIC,   .page_size = 4096,       .ticks_per_second = 100,
                                  .own_pid = 9,  .can_scan = !is_root,    .frames_visible = is_root,
                                  .name = "box", .architecture = "x86_64"};
    return g_string_new_len((const char *)&facts, sizeof facts);
}

static void begin_reply(GString *out, enum agent_request request, unsigned item, unsigned part,
                        const char *reading)
{
    g_string_append_printf(out, FUZZ_SEPARATOR "%c%c%c%c%s%c", request, item, part, 0, reading, 0);
}

static void append_runs(GString *out, const char *reading, bool has_frames)
{
    static const uint64_t gaps[] = {1, 2, 25, 12};
    begin_reply(out, AGENT_READ, 0, 0, reading);
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++) {
        fuzz_append_number(out, gaps[i]);
        fuzz_append_number(out, 2);
        fuzz_append_number(out, PAGEMAP_PRESENT >> AGENT_FLAGS_SHIFT | has_frames);
        if (has_frames)
            fuzz_append_number(out, 20);
    }
}

static void append_files(GString *out)
{
    static const char head[64] = "\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0\76\0\1";
    struct agent_file file = {1, 7, sizeof head, 1};
    begin_reply(out, AGENT_READ, 0, 0, READ_FILE_HEADS);
    g_string_append_len(out, (const char *)&file, sizeof file);
    fuzz_append_number(out, sizeof head);
    g_string_append_len(out, head, sizeof head);
    begin_reply(out, AGENT_FETCH, 0, 0, "");
    g_string_append_len(out, (const char *)&file, sizeof file);
    begin_reply(out, AGENT_FETCH, 0, 1, "");
    g_string_append_len(out, head, sizeof head);
}

static void append_process(GString *out, bool is_root)
{
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        begin_reply(out, AGENT_READ, 0, 0, texts[i][0]);
        g_string_append(out, texts[i][1]);
    }
    append_runs(out, READ_WORDS, is_root);
    append_runs(out, READ_RUNS, false);
    begin_reply(out, AGENT_READ, 0, 0, READ_THREAD_MARKS);
    g_string_append_len(out, (const char *)&(struct thread_marks){0x2f000, .tid = SAMPLE_PID},
                        sizeof(struct thread_marks));
    begin_reply(out, AGENT_FIND_LARGE_BLOCKS, 0, 0, "");
    g_string_append(out, "\x80\x80\x08\x80\x40");
    begin_reply(out, AGENT_MATCH_SPACES, 0, 0, "");
    g_string_append_len(out, "\0\1", 2);
    begin_reply(out, AGENT_COUNT_MAPPERS, 0, 0, "");
    g_string_append(out, "\2\2\2\2\3\3\3\3");
}

static void append_look(GString *out, uint64_t sample_bytes)
{
    begin_reply(out, AGENT_LOOK_AT_HEAP, 0, LOOK_STATE, "");
    sample_heap_append_runs(out, sample_bytes);
    begin_reply(out, AGENT_LOOK_AT_HEAP, 0, 0, "blocks");
    g_string_append(out, "\x80\xa0\x01\x20\x01\x40\x20\x01");
}

static void append_event(GString *out, enum heap_part kind, int64_t time, int64_t number)
{
    begin_reply(out, AGENT_HEAP_EVENTS, 1, kind, "");
    g_string_append_len(out, (const char *)&(struct heap_event){time, {number, 0}},
                        sizeof(struct heap_event));
}

static void append_events(GString *out)
{
    static const char arrival[] = STAT "\0/bin/node\0A=b\0\0node\0app.js",
                      file[] = "absent.so\0ab12";
    append_event(out, HEAP_EVENT_STARTED, 1, 0);
    begin_reply(out, AGENT_HEAP_EVENTS, 1, HEAP_PART_TEXT, "");
    g_string_append_len(out, arrival, sizeof arrival);
    append_event(out, HEAP_EVENT_ARRIVED, 2, SAMPLE_PID);
    begin_reply(out, AGENT_HEAP_EVENTS, 1, HEAP_PART_TEXT, "");
    g_string_append_len(out, file, sizeof file);
    append_event(out, HEAP_EVENT_FILE, 2, 0);
    begin_reply(out, AGENT_HEAP_EVENTS, 1, HEAP_PART_STATE, "");
    sample_heap_append_runs(out, 0);
    append_event(out, HEAP_EVENT_SAMPLED, 5, 0);
    append_event(out, HEAP_EVENT_ENDED, 9, 0);
    append_event(out, HEAP_EVENT_STOPPED, 9, 0);
}

GString *sample_script(bool is_root, bool is_tracked)
{
    GString *out = new_script(is_root);
    append_files(out);
    append_process(out, is_root);
    if (is_tracked)
        append_look(out, is_root ? 64 : 0);
    return out;
}

void seed_agent(char *const *samples G_GNUC_UNUSED)
{
    for (unsigned kind = 0; kind < 4; kind++) {
        g_autoptr(GString) out = sample_script(kind & 1, kind & 2);
        if (!kind)
            append_events(out);
        fuzz_add_seed(out);
    }
}

static void append_piece(GString *out, uint16_t part, uint16_t error, const void *bytes,
                         size_t size)
{
    struct agent_header header = {size, 1, SAMPLE_PID, part, error};
    g_string_append_len(out, (const char *)&header, sizeof header);
    g_string_append_len(out, bytes, (gssize)size);
}

void seed_link(char *const *samples G_GNUC_UNUSED)
{
    g_autoptr(GString) out = g_string_append(new_script(false), FUZZ_SEPARATOR);
    char packed[1000];
    append_piece(out, 0, AGENT_PACKED, packed,
                 ZSTD_compress(packed, sizeof packed, STAT, strlen(STAT), 1));
    append_piece(out, 1, 0, texts[4][1], strlen(texts[4][1]));
    append_piece(out, 3, 0, texts[1][1], strlen(texts[1][1]));
    append_piece(out, AGENT_END, 0, "", 0);
    fuzz_add_seed(out);
}
