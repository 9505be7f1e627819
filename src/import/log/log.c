#include "base/error.h"
#include "import/log/state.h"

enum {
    PLACES_SHOWN = 5,
};

struct log *log_new(const struct import_options *options)
{
    struct log *log = g_new0(struct log, 1);
    log->options = *options;
    log->recording = recording_new("files");
    log->recording->start_time = 0;
    log->classifier =
        classifier_new(log->recording, options->is_local ? FILE_SYSTEM_LATER : FILE_SYSTEM_ABSENT);
    log->tasks = g_hash_table_new_full(NULL, NULL, NULL, task_free);
    log->first_directory = options->directory ? g_strdup(options->directory) : g_get_current_dir();
    log->first_certainty = options->directory ? DIRECTORY_KNOWN : DIRECTORY_ASSUMED;
    return log;
}

void log_free(struct log *log)
{
    OWNED(recording) unfinished = g_steal_pointer(&log->recording);
    g_hash_table_unref(log->tasks);
    classifier_free(log->classifier);
    g_free(log->first_directory);
    g_free(log);
}

void log_set_time(struct log *log, int64_t time, bool is_since_1970)
{
    if (!log->has_time) {
        log->has_time = true;
        log->origin = time;
        log->recording->start_time = is_since_1970 ? time : 0;
    }
    log->time = MAX(log->time, time - log->origin);
}

void log_set_first_directory(struct log *log, const char *path)
{
    if (log->first_certainty == DIRECTORY_KNOWN)
        return;
    g_free(log->first_directory);
    log->first_directory = g_strdup(path);
    log->first_certainty = DIRECTORY_KNOWN;
}

void log_doubt(struct log *log, int id, const char *cause)
{
    if (!id || log_follows(log, id))
        classifier_doubt(log->classifier, id ? log_task(log, id)->process->pid : 0, cause);
}

void log_hint(struct log *log, const char *text)
{
    recording_add_note(log->recording, NOTE_HINT, NO_IMAGE, "%s", text);
}

void damage_add(struct damage *damage, const char *file, size_t line)
{
    if (++damage->count > PLACES_SHOWN)
        return;
    g_autofree char *earlier = damage->places;
    g_autofree char *name = g_path_get_basename(file);
    damage->places =
        g_strdup_printf("%s%sline %zu of %s", earlier ?: "", earlier ? ", " : "", line, name);
}

static void damage_clear(struct damage *damage)
{
    g_free(damage->places);
    *damage = (struct damage){0};
}

void damage_merge(struct damage *total, struct damage *damage)
{
    if (damage->count) {
        g_autofree char *earlier = total->places;
        total->places = g_strjoin(", ", damage->places, earlier, NULL);
        total->count += damage->count;
    }
    damage_clear(damage);
}

static void report(struct log *log, struct damage *damage, enum note_kind kind, const char *one,
                   const char *many)
{
    if (damage->count)
        recording_add_note(log->recording, kind, NO_IMAGE, "%zu %s%s %s", damage->count,
                           damage->count == 1 ? one : many,
                           damage->count > PLACES_SHOWN ? ", such as" : ":", damage->places);
    damage_clear(damage);
}

void log_report_damage(struct log *log, struct damage *damage)
{
    report(log, damage, NOTE_INCOMPLETE, "damaged line", "damaged lines");
}

void log_report_output(struct log *log, struct damage *damage)
{
    report(log, damage, NOTE_HINT, "line is taken for the command's own output",
           "lines are taken for the command's own output");
}

static void doubt_the_running(struct log *log)
{
    GHashTableIter tasks;
    g_hash_table_iter_init(&tasks, log->tasks);
    for (struct task *task; g_hash_table_iter_next(&tasks, NULL, (void **)&task);)
        if (task->process->is_followed && task->process->is_seen && !task->process->is_ending)
            classifier_doubt(log->classifier, task->process->pid,
                             "the log ends while this process is running");
}

struct recording *log_finish(struct log *log, bool shows_exits, GError **error)
{
    if (log->options.root_pid && !log->has_root) {
        fail(error, ERROR_FAILED, "the log has no process %s %d",
             log->options.omits_root ? "whose parent is" : "with pid", log->options.root_pid);
        return NULL;
    }
    if (shows_exits)
        doubt_the_running(log);
    if (log->has_assumed)
        recording_add_note(log->recording, NOTE_ESTIMATED, NO_IMAGE,
                           "the log does not say where the command started, so %s is assumed; "
                           "give the directory with --cwd",
                           log->first_directory);
    g_hash_table_remove_all(log->tasks);
    log->recording->duration = log->time;
    classifier_finish(log->classifier, log->time);
    return g_steal_pointer(&log->recording);
}
