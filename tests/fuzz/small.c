/* The small parsers. Each gets every input. */
#include "base/settings_document.h"
#include "base/text.h"
#include "builds/depfile.h"
#include "builds/make_database.h"
#include "fuzz.h"
#include "machine/process.h"
#include "machine/remote/adb.h"
#include "machine/remote/address.h"
#include "machine/status.h"
#include "machine/usage.h"
#include "pages/grouping.h"
#include "server/guard.h"
#include "symbols/demangle.h"
#include "view/options.h"

static void read_proc_files(const char *text)
{
    process_stat_parse(text, &(struct process_stat){0});
    process_status_parse(text, &(struct process_status){0});
    OWNED(usage) usage = usage_parse(text, text);
    OWNED(usage) before = usage_parse("cpu 1 2 3 4 5 6 7 8\n", "");
    for (size_t i = 0; i < usage->cpus->len; i++)
        cpu_shares_since(before, &g_array_index(usage->cpus, struct cpu_times, i),
                         (int64_t[CPU_STATE_COUNT]){0});
}

static void read_words(const char *text)
{
    for (enum unit unit = 0; unit <= UNIT_COUNT; unit++) {
        int64_t value;
        if (unit_parse(unit, text, &value, NULL))
            unit_format(unit, value);
    }
    grouping_parse(text, &(struct grouping){0}, NULL);
    file_profiles_parse(text);
    g_strfreev(address_command(text, NULL));
    g_free(demangle(text));
    g_autoptr(GString) out = g_string_new(NULL);
    text_append_json(out, text);
    text_append_xml(out, text);
    text_append_terminal(g_string_truncate(out, 0), text);
    text_elide_middle(out, fuzz_choose(40) + 1);
}

static void read_make(const char *text, const char *path)
{
    OWNED(graph) graph = graph_new("/absent");
    g_ptr_array_unref(depfile_read(graph, path));
    g_autofree char *copy = g_strdup(text);
    char *database = make_database_find(copy, NULL);
    if (database)
        make_database_read(graph, database);
}

/* libmicrohttpd splits a request. Its values are ours to read. */
static void read_request(const char *text)
{
    CLEARED(query) query = {0};
    OWNED(parameters) parameters = parameters_new();
    parameters_add(parameters,
                   view_option_names[fuzz_choose(g_strv_length((char **)view_option_names))], text);
    view_options_read(parameters, &query, NULL);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    g_ptr_array_add(hosts, "localhost");
    struct credentials credentials = {fuzz_choose(2) ? text : "localhost",
                                      fuzz_choose(2) ? text : NULL, text, text};
    guard_check(&(struct guard){"token", "other", hosts}, &credentials, fuzz_choose(2),
                &(const char *){NULL});
}

static void ignore_device(void *context G_GNUC_UNUSED, const char *serial G_GNUC_UNUSED,
                          const char *state G_GNUC_UNUSED, const char *model G_GNUC_UNUSED)
{
}

void fuzz_small(struct cursor input)
{
    g_autofree char *text = fuzz_text(input);
    const char *path = fuzz_write("input", input);
    read_proc_files(text);
    read_words(text);
    read_make(text, path);
    read_request(text);
    adb_list_parse(text, ignore_device, NULL);
    OWNED(document) settings = document_read(path, NULL);
}
