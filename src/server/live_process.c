/* The routes of one running process. */
#include "base/error.h"
#include "heap/tap.h"
#include "jobs/pages_job.h"
#include "machine/process_choice.h"
#include "machine/residency.h"
#include "machine/smaps.h"
#include "machine/survey.h"
#include "pages/sharers.h"
#include "server/live.h"
#include "server/shelf.h"
#include "view/format.h"
#include "view/json.h"
#include "view/maps_table.h"
#include "view/process_table.h"

/* The sighting is to be cleared in any case. */
static gboolean find(const struct request *request, const struct visit *visit,
                     struct sighting *sighting, GError **error)
{
    *sighting = (struct sighting){.start_ticks = METRIC_UNKNOWN, .fd = -1};
    int64_t pid = 0;
    if (!live_read_number(request, "start", INT64_MAX, &sighting->start_ticks, error))
        return FALSE;
    if (!g_ascii_string_to_signed(request->words[0], 10, 1, INT_MAX, &pid, NULL))
        return fail(error, ERROR_ABSENT, "there is no process '%s'", request->words[0]);
    sighting->pid = (int)pid;
    return watch_find(visit->watch, sighting, error);
}

static struct table *describe(const struct sighting *sighting)
{
    static const struct table_column columns[] = {
        {"start_ticks", .type = CELL_ID},
        {"executable", .type = CELL_TEXT},
        {"heap_tracked", .type = CELL_BOOLEAN},
        {"unreadable", .type = CELL_TEXT},
        {0},
    };
    g_autoptr(GError) failure = NULL;
    PROCESS_FD fd = live_open_memory(sighting, &failure);
    g_autoptr(GArray) mappings = fd < 0 ? NULL : smaps_read(fd, false, NULL);
    g_autofree char *executable = process_read_link(fd, "exe");
    struct table *table = table_new(columns);
    table_add_row(table, (struct cell[]){
                             {.number = sighting->start_ticks},
                             {.text = executable},
                             {.number = mappings ? !!heap_tap_find(mappings) : METRIC_UNKNOWN},
                             {.text = failure ? failure->message : NULL},
                         });
    return table;
}

static gboolean write_process(const struct request *request, const struct visit *visit,
                              struct reply *reply, GError **error)
{
    SIGHTING sighting;
    if (!find(request, visit, &sighting, error))
        return FALSE;
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    watch_begin_walk(visit->watch);
    g_autoptr(GArray) summaries =
        processes_survey(visit->machine, g_array_append_val(pids, sighting.pid), SURVEY_PAGES);
    OWNED(table) details = describe(&sighting);
    watch_end_walk(visit->watch);
    if (!summaries->len)
        return fail(error, ERROR_GONE, "process %d has exited", sighting.pid);
    OWNED(table) table = process_table_new(summaries);
    table_append_answer_row(reply->output.text, table, details, 0);
    return TRUE;
}

static gboolean write_stats(const struct request *request, const struct visit *visit,
                            struct reply *reply, GError **error)
{
    SIGHTING sighting;
    GString *json = g_string_append(reply->output.text, "{\"samples\":");
    int64_t count = KEPT_SAMPLES;
    if (!find(request, visit, &sighting, error) ||
        !live_read_number(request, "last", KEPT_SAMPLES, &count, error) ||
        !watch_append_process_samples(visit->watch, &sighting, count, json, error))
        return FALSE;
    g_string_append(json, "}\n");
    return TRUE;
}

typedef gboolean page_walk(const struct request *request, struct machine *machine, int pid,
                           struct output *output, GError **error);

static bool still_runs(struct machine *machine, const struct sighting *sighting)
{
    PROCESS_FD fd = sighting_open(machine, sighting->pid);
    struct process_stat stat;
    return process_read_stat(fd, &stat) && !process_has_exited(&stat) &&
           (int64_t)stat.start_ticks == sighting->start_ticks;
}

static gboolean walk_there(const struct request *request, const struct visit *visit,
                           page_walk *work, struct reply *reply, GError **error)
{
    SIGHTING sighting;
    PROCESS_FD fd =
        find(request, visit, &sighting, error) ? live_open_memory(&sighting, error) : -1;
    if (fd < 0)
        return FALSE;
    watch_begin_walk(visit->watch);
    gboolean done = work(request, visit->machine, sighting.pid, &reply->output, error);
    watch_end_walk(visit->watch);
    if (still_runs(visit->machine, &sighting))
        return done;
    g_clear_error(error);
    return fail(error, ERROR_GONE, "process %d has exited", sighting.pid);
}

static gboolean walk(const struct request *request, const char *parameters, page_walk *work,
                     struct reply *reply, GError **error)
{
    OWNED(visit) visit = live_visit(request, parameters, error);
    return visit && visit_conclude(visit, walk_there(request, visit, work, reply, error), error);
}

static gboolean write_maps(const struct request *request G_GNUC_UNUSED, struct machine *machine,
                           int pid, struct output *output, GError **error)
{
    g_autoptr(GArray) mappings = NULL;
    struct residency residency;
    if (!process_read_maps(machine, pid, &mappings, &residency, error))
        return FALSE;
    OWNED(table)
    table = maps_table_new(mappings, residency.resident, machine_facts(machine)->page_size);
    residency_clear(&residency);
    table_append_answer(output->text, table, NULL);
    return TRUE;
}

static struct recording *record_pages(const struct request *request, struct machine *machine,
                                      int pid, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup_printf("%d", pid));
    const char *by = parameters_get(request->parameters, "by") ?: "file,section,symbol";
    return pages_job_run(&(struct pages_job){machine, words, .by = by}, error);
}

static gboolean write_pages(const struct request *request, struct machine *machine, int pid,
                            struct output *output, GError **error)
{
    OWNED(recording) recording = record_pages(request, machine, pid, error);
    if (!recording)
        return FALSE;
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    struct query query = {.shown.recordings = recordings,
                          .metric = parameters_get(request->parameters, "metric") ?: "rss"};
    OWNED(view) view = query_run(&query, error);
    return view && json_write(view, output, error);
}

static gboolean shelve_pages(const struct request *request, struct machine *machine, int pid,
                             struct output *output, GError **error)
{
    struct recording *recording = record_pages(request, machine, pid, error);
    if (!recording)
        return FALSE;
    g_autofree char *id = shelf_add_passing(request->site->shelf, recording);
    json_append_string(output->text, "{\"recording\":", id);
    g_string_append(output->text, "}\n");
    return TRUE;
}

static gboolean write_sharers(const struct request *request G_GNUC_UNUSED, struct machine *machine,
                              int pid, struct output *output, GError **error)
{
    static const struct table_column columns[] = {
        {"pid", .type = CELL_ID},       {"start_ticks", .type = CELL_ID},
        {"name", .type = CELL_TEXT},    {"command", .type = CELL_TEXT},
        {"shared", .type = CELL_BYTES}, {0},
    };
    g_autoptr(GArray) sharers = sharers_of_process(machine, pid, error);
    if (!sharers)
        return FALSE;
    OWNED(table) table = table_new(columns);
    for (size_t i = 0; i < sharers->len; i++) {
        const struct sharer *sharer = &g_array_index(sharers, struct sharer, i);
        const struct image *image = &sharer->image;
        g_autofree char *command = image->arguments ? g_strjoinv(" ", image->arguments) : NULL;
        table_add_row(table,
                      (struct cell[]){
                          {.number = image->pid ?: METRIC_UNKNOWN},
                          {.number = image->pid ? (int64_t)image->start_ticks : METRIC_UNKNOWN},
                          {.text = image->name},
                          {.text = command},
                          {.number = sharer->bytes},
                      });
    }
    table_sort(table, (struct table_order){table->column_count - 1, .descending = true});
    table_append_answer(output->text, table, NULL);
    return TRUE;
}

static gboolean get_process(const struct request *request, struct reply *reply, GError **error)
{
    return live_run(request, "start", write_process, reply, error);
}

static gboolean get_stats(const struct request *request, struct reply *reply, GError **error)
{
    return live_run(request, "start last", write_stats, reply, error);
}

static gboolean get_maps(const struct request *request, struct reply *reply, GError **error)
{
    return walk(request, "start", write_maps, reply, error);
}

static gboolean get_pages(const struct request *request, struct reply *reply, GError **error)
{
    return walk(request, "start by metric", write_pages, reply, error);
}

static gboolean post_pages(const struct request *request, struct reply *reply, GError **error)
{
    reply->status = 201;
    return walk(request, "start by", shelve_pages, reply, error);
}

static gboolean get_sharers(const struct request *request, struct reply *reply, GError **error)
{
    return walk(request, "start", write_sharers, reply, error);
}

const struct route process_routes[] = {
    {"GET", "/api/processes/*", get_process, BODY_NONE, 0},
    {"GET", "/api/processes/*/stats", get_stats, BODY_NONE, 0},
    {"GET", "/api/processes/*/maps", get_maps, BODY_NONE, 0},
    {"GET", "/api/processes/*/pages", get_pages, BODY_NONE, 0},
    {"POST", "/api/processes/*/pages", post_pages, BODY_NONE, 0},
    {"GET", "/api/processes/*/sharers", get_sharers, BODY_NONE, 0},
    {0},
};
