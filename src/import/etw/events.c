#include "import/etw/events.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "import/etw/handles.h"
#include "import/etw/names.h"

/* From 1601 to 1970, and the times after it that fit in nanoseconds. */
#define FIRST_TICK ((int64_t)116444736000000000)
#define TICK_RANGE (INT64_MAX / 100)

/* Places in an event's data. */
enum {
    HEADER_EVENTS_LOST = 11,
    HEADER_BUFFERS_LOST = 19,
    PROCESS_PID = 1,
    PROCESS_STATUS = 4,
    PROCESS_IMAGE = 7,
    PROCESS_COMMAND = 8,
    THREAD_PID = 0,
    THREAD_ID = 1,
    FILE_THREAD = 1,
    FILE_OBJECT = 2,
    CREATE_OPTIONS = 3,
    CREATE_PATH = 6,
    WRITE_OBJECT = 3,
};

struct etw {
    const struct import_options *options;
    struct log *log;
    struct handles handles;
    GHashTable *pids;     /* by thread */
    GHashTable *programs; /* the last path that was opened with each lower-case name NAME.exe */
    bool has_device;
};

struct etw *etw_new(const struct import_options *options)
{
    struct etw *etw = g_new0(struct etw, 1);
    etw->options = options;
    /* The kernel knows no current directory, and every path is whole. */
    struct import_options rooted = *options;
    rooted.directory = "/";
    etw->log = log_new(&rooted);
    etw->handles = handles_make(etw->log);
    etw->pids = g_hash_table_new(NULL, NULL);
    etw->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return etw;
}

void etw_free(struct etw *etw)
{
    handles_clear(&etw->handles);
    g_hash_table_unref(etw->pids);
    g_hash_table_unref(etw->programs);
    log_free(etw->log);
    g_free(etw);
}

static bool read_number(const struct etw_event *event, size_t place, uint64_t *number)
{
    if (place >= event->data_count)
        return false;
    struct span text = event->data[place];
    return scan_take_number(&text, number) && text.at == text.end;
}

static bool read_id(const struct etw_event *event, size_t place, int *id)
{
    uint64_t number;
    if (!read_number(event, place, &number) || number > INT32_MAX)
        return false;
    *id = (int)number;
    return true;
}

/* No name on Windows has a quote. One is left where a spreadsheet has saved the file again. */
static bool has_name(const struct etw_event *event, size_t place)
{
    return place < event->data_count && !scan_find(event->data[place], "\"");
}

static bool apply_header(struct etw *etw, const struct etw_event *event)
{
    uint64_t events, buffers = 0;
    if (!read_number(event, HEADER_EVENTS_LOST, &events))
        return false;
    read_number(event, HEADER_BUFFERS_LOST, &buffers);
    g_autofree char *cause = g_strdup_printf("the trace lost %" PRIu64 " events and %" PRIu64
                                             " buffers; give logman a larger -bs or -nb",
                                             events, buffers);
    if (events || buffers)
        log_doubt(etw->log, 0, cause);
    return true;
}

static char *lower_name(const char *path)
{
    return g_ascii_strdown(strrchr(path, '/') + 1, -1);
}

/* The event has only the program's name. Its parent has just opened it, or the command names it. */
static char *find_program(const struct etw *etw, struct span image, const char *first_word)
{
    g_autofree char *bare = windows_path(image, NULL), *name = lower_name(bare);
    g_autofree char *typed = windows_path(scan_of(first_word ?: ""), etw->options->drives);
    g_autofree char *typed_name = lower_name(typed);
    if (typed[1] && typed[2] == ':' && g_str_equal(typed_name, name))
        return g_steal_pointer(&typed);
    return g_strdup(g_hash_table_lookup(etw->programs, name)) ?: g_strconcat("/?:", bare, NULL);
}

static bool apply_process_start(struct etw *etw, const struct etw_event *event)
{
    int pid;
    if (!read_id(event, PROCESS_PID, &pid) || !pid || !has_name(event, PROCESS_IMAGE) ||
        event->data_count <= PROCESS_COMMAND)
        return false;
    if (log_has_task(etw->log, pid))
        handles_give_up(&etw->handles, pid);
    log_start(etw->log, event->pid, pid);
    if (!log_follows(etw->log, pid))
        return true;
    g_auto(GStrv) words = windows_split_command(event->data[PROCESS_COMMAND]);
    g_autofree char *path = find_program(etw, event->data[PROCESS_IMAGE], words[0]);
    struct log_name name = {LOG_DIRECTORY, NULL, handles_spell(&etw->handles, path)};
    log_exec(etw->log, pid, &name, words);
    return true;
}

/* Its files may be cleaned up later still. */
static bool apply_process_end(struct etw *etw, const struct etw_event *event)
{
    int pid = event->pid, status;
    read_id(event, PROCESS_PID, &pid);
    bool has_status = read_id(event, PROCESS_STATUS, &status) && status <= UINT8_MAX;
    if (log_has_task(etw->log, pid))
        log_ending(etw->log, pid, has_status ? W_EXITCODE(status, 0) : -1);
    return true;
}

static bool apply_thread_start(struct etw *etw, const struct etw_event *event)
{
    int pid, thread;
    if (!read_id(event, THREAD_PID, &pid) || !read_id(event, THREAD_ID, &thread))
        return false;
    g_hash_table_insert(etw->pids, GINT_TO_POINTER(thread), GINT_TO_POINTER(pid));
    return true;
}

static bool apply_thread_end(struct etw *etw, const struct etw_event *event)
{
    int thread;
    if (read_id(event, THREAD_ID, &thread))
        g_hash_table_remove(etw->pids, GINT_TO_POINTER(thread));
    return true;
}

/* NTFS keeps its own data in files such as C:\$Extend, and a bare drive is no file. */
static bool is_file(const char *path)
{
    const char *rest = strstr(path, ":/");
    if (!rest && g_str_has_prefix(path, "/Device/"))
        rest = strchr(path + strlen("/Device/"), '/');
    else if (rest)
        rest++;
    return rest && rest[1] && (rest[1] != '$' || !g_ascii_strncasecmp(rest, "/$Recycle", 9));
}

static bool apply_create(struct etw *etw, const struct etw_event *event)
{
    int thread;
    uint64_t object, options;
    if (!read_id(event, FILE_THREAD, &thread) || !read_number(event, FILE_OBJECT, &object) ||
        !read_number(event, CREATE_OPTIONS, &options) || !has_name(event, CREATE_PATH))
        return false;
    int pid = GPOINTER_TO_INT(g_hash_table_lookup(etw->pids, GINT_TO_POINTER(thread)));
    g_autofree char *path = windows_path(event->data[CREATE_PATH], etw->options->drives);
    g_autofree char *name = lower_name(path);
    if (g_str_has_suffix(name, ".exe"))
        g_hash_table_insert(etw->programs, g_steal_pointer(&name), g_strdup(path));
    bool counts = pid && is_file(path) && log_follows(etw->log, pid);
    etw->has_device |= counts && g_str_has_prefix(path, "/Device/Harddisk");
    handles_create(&etw->handles, object, pid, counts ? g_steal_pointer(&path) : NULL, options);
    return true;
}

static bool apply_cleanup(struct etw *etw, const struct etw_event *event)
{
    uint64_t object;
    if (!read_number(event, FILE_OBJECT, &object))
        return false;
    handles_clean_up(&etw->handles, object);
    return true;
}

static const struct event_row {
    const char *name, *type;
    bool (*apply)(struct etw *etw, const struct etw_event *event); /* or else a use of a file */
    enum handle_use use;
} rows[] = {
    {"FileIo", "Create", apply_create, 0},      {"FileIo", "Cleanup", apply_cleanup, 0},
    {"FileIo", "Write", NULL, HANDLE_WRITTEN},  {"FileIo", "DirEnum", NULL, HANDLE_LISTED},
    {"FileIo", "Delete", NULL, HANDLE_DELETED}, {"FileIo", "Rename", NULL, HANDLE_RENAMED},
    {"Thread", "Start", apply_thread_start, 0}, {"Thread", "DCStart", apply_thread_start, 0},
    {"Thread", "End", apply_thread_end, 0},     {"Process", "Start", apply_process_start, 0},
    {"Process", "End", apply_process_end, 0},   {"EventTrace", "Header", apply_header, 0},
};

bool etw_apply(struct etw *etw, const struct etw_event *event)
{
    if (event->time > FIRST_TICK && event->time - FIRST_TICK < TICK_RANGE)
        log_set_time(etw->log, (event->time - FIRST_TICK) * 100, true);
    for (const struct event_row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        if (!span_is(event->type, row->type) || !span_is(event->name, row->name))
            continue;
        if (row->apply)
            return row->apply(etw, event);
        uint64_t object;
        if (!read_number(event, row->use == HANDLE_WRITTEN ? WRITE_OBJECT : FILE_OBJECT, &object))
            return false;
        handles_use(&etw->handles, object, row->use);
    }
    return true;
}

struct recording *etw_finish(struct etw *etw, struct damage *damage, GError **error)
{
    handles_give_up(&etw->handles, 0);
    log_report_damage(etw->log, damage);
    if (etw->has_device)
        log_hint(etw->log,
                 "name each volume with an option like --drive 'C:=\\Device\\HarddiskVolume2'");
    if (!etw->options->root_pid)
        log_hint(etw->log,
                 "the trace is of the whole machine; --root-pid chooses one process tree");
    return log_finish(etw->log, etw->options->root_pid, error);
}
