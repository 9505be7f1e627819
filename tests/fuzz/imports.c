/* Other tools' files. A target passes over what is not of its format, so all can share seeds. */
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"
#include "import/dtrace.h"
#include "import/etw/etw.h"
#include "import/folded.h"
#include "import/go/go.h"
#include "import/heaps/heaps.h"
#include "import/pprof.h"
#include "import/smaps.h"
#include "import/strace/strace.h"
#include "jobs/open.h"

/* Of an upload, no path in the input is opened. */
static void open_and_show(char *const *paths, bool is_upload)
{
    static const struct import_options narrowings[] = {
        {.directory = "/start"}, {.root_pid = 100}, {.goroutine = "1"},
        {.region = "region0"},   {.task = "1"},     {.from = 1000, .to = 1000000},
    };
    size_t choice = fuzz_choose(3 * G_N_ELEMENTS(narrowings));
    struct import_options options = {0};
    if (choice < G_N_ELEMENTS(narrowings))
        options = narrowings[choice];
    options.is_upload = is_upload;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) recordings = open_files(paths, &options, NULL, &error);
    g_assert_true(!recordings != !error);
    if (recordings)
        fuzz_show(recordings, NULL);
}

static void import_if(bool (*recognise)(struct span), struct cursor input)
{
    if (cursor_left(&input) &&
        recognise((struct span){(const char *)input.at, (const char *)input.end}))
        open_and_show((char *[]){(char *)fuzz_write("input", input), NULL}, true);
}

static bool is_new_go(struct span head)
{
    return import_go_recognise(head) && span_length(head) > 7 &&
           memcmp(head.at, "go 1.22", 7) >= 0 && head.at[5] == '2';
}

static bool is_old_go(struct span head)
{
    return import_go_recognise(head) && !is_new_go(head);
}

/* gzip, zstd, bzip2, xz, and the byte order marks. */
static bool is_packed(struct span head)
{
    return *head.at && strchr("\x1f\x28\x42\xfd\xff\xfe\xef", *head.at);
}

#define IMPORT(name, recognise)                                                                    \
    void fuzz_##name(struct cursor input)                                                          \
    {                                                                                              \
        import_if(recognise, input);                                                               \
    }

IMPORT(go_old, is_old_go)
IMPORT(go_new, is_new_go)
IMPORT(pprof, import_pprof_recognise)
IMPORT(strace, import_strace_recognise)
IMPORT(dtrace, import_dtrace_recognise)
IMPORT(etw, import_etw_recognise)
IMPORT(etw_json, import_etw_json_recognise)
IMPORT(heap_dump, import_heap_dump_recognise)
IMPORT(heap_text, import_heap_text_recognise)
IMPORT(massif, import_massif_recognise)
IMPORT(folded, import_folded_recognise)
IMPORT(smaps, import_smaps_recognise)
IMPORT(packed, is_packed)

/* Each part of the input becomes a file, unless it is empty. Without `operand`, all are opened. */
static void import_files(struct cursor input, const char *const *paths, char *operand,
                         bool is_upload)
{
    g_autoptr(GPtrArray) written = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (; *paths; paths++) {
        struct cursor part = fuzz_take_part(&input);
        if (cursor_left(&part))
            g_ptr_array_add(written, (char *)fuzz_write(*paths, part));
    }
    open_and_show(operand ? (char *[]){operand, NULL} : (char **)written->pdata, is_upload);
    for (size_t i = 0; i < written->len; i++)
        unlink(written->pdata[i]);
}

void fuzz_strace_family(struct cursor input)
{
    import_files(input, (const char *[]){"log.100", "log.101", "log.102", "log.103", NULL}, NULL,
                 true);
}

void fuzz_heap_series(struct cursor input)
{
    import_files(input, (const char *[]){"p.0001.heap", "p.0002.heap", "p.0003.heap", NULL}, NULL,
                 true);
}

#define FIRST "folder/2014-07-02_04-49-52-123456"
#define SECOND "folder/2014-07-02_04-49-53-123456"

void fuzz_archive(struct cursor input)
{
    mkdir("folder", 0700);
    fuzz_write(FIRST ".snapshot", cursor_over("", 0));
    fuzz_write(SECOND ".snapshot", cursor_over("", 0));
    import_files(input,
                 (const char *[]){"folder/syms.json", (FIRST "-mmap.json"), (FIRST "-nheap.json"),
                                  (SECOND "-mmap.json"), (SECOND "-nheap.json"), NULL},
                 "folder", true);
}

void fuzz_trace_index(struct cursor input)
{
    import_files(input,
                 (const char *[]){"run", "run.log", "run.csv", "run.json", "run.t.100", NULL},
                 "run", false);
}
