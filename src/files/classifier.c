#include "files/classifier.h"

#include "files/conclusion.h"
#include "files/effects.h"
#include "files/execution.h"
#include "files/lineage.h"

struct classifier {
    struct recording *recording;
    struct lineage lineage;
    struct history history;
    struct resolver resolver;
};

struct classifier *classifier_new(struct recording *recording, enum file_system file_system)
{
    struct classifier *classifier = g_new(struct classifier, 1);
    classifier->recording = recording;
    lineage_init(&classifier->lineage, recording,
                 file_system == FILE_SYSTEM_LIVE ? g_get_host_name() : "");
    history_init(&classifier->history, file_system);
    resolver_init(&classifier->resolver, &classifier->history);
    return classifier;
}

void classifier_free(struct classifier *classifier)
{
    resolver_clear(&classifier->resolver);
    history_clear(&classifier->history);
    lineage_clear(&classifier->lineage);
    g_free(classifier);
}

void classifier_fork(struct classifier *classifier, int parent_pid, int pid, int64_t time,
                     const char *directory)
{
    lineage_fork(&classifier->lineage, parent_pid, pid, time, directory);
}

static void begin_event(struct classifier *classifier, uint32_t image)
{
    classifier->history.image = image;
    disk_forget(&classifier->history.disk);
}

void classifier_exec(struct classifier *classifier, const struct file_exec *exec)
{
    begin_event(classifier, lineage_exec(&classifier->lineage, exec));
    const struct path *program = execution_apply(&classifier->resolver, exec);
    struct image *image = lineage_get(&classifier->lineage, classifier->history.image);
    if (!image->executable)
        image->executable =
            g_strdup(program ? path_spell(program, classifier->history.disk.text) : "");
}

void classifier_exit(struct classifier *classifier, int pid, int64_t time, int wait_status)
{
    lineage_exit(&classifier->lineage, pid, time, wait_status);
}

void classifier_add(struct classifier *classifier, const struct file_event *event)
{
    if ((unsigned)event->action >= FILE_ACTION_COUNT ||
        (unsigned)event->path.type >= FILE_TYPE_COUNT ||
        (unsigned)event->other.type >= FILE_TYPE_COUNT) {
        classifier_doubt(classifier, event->pid, "an event was damaged");
        return;
    }
    begin_event(classifier, lineage_image(&classifier->lineage, event->pid));
    effects_apply(&classifier->resolver, event);
}

void classifier_doubt(struct classifier *classifier, int pid, const char *cause)
{
    uint32_t image = pid ? lineage_latest_image(&classifier->lineage, pid) : NO_IMAGE;
    if (pid && image == NO_IMAGE)
        image = lineage_image(&classifier->lineage, pid);
    recording_add_note(classifier->recording, NOTE_INCOMPLETE, image, "%s", cause);
}

void classifier_finish(struct classifier *classifier, int64_t time)
{
    const struct paths *paths = &classifier->history.paths;
    lineage_finish(&classifier->lineage, time);
    recording_add_snapshot(classifier->recording, (struct snapshot){time, g_strdup("exit")});
    conclusion_record(&classifier->history, classifier->recording);
    if (paths->too_deep)
        classifier_doubt(classifier, 0,
                         "paths were cut at " G_STRINGIFY(PATH_MOST_COMPONENTS) " components");
    if (paths_find(paths, paths->root, UNKNOWN_DIRECTORY, strlen(UNKNOWN_DIRECTORY)))
        classifier_doubt(classifier, 0,
                         "some relative paths have no known base: see /" UNKNOWN_DIRECTORY);
}
