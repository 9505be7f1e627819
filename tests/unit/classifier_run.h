/* Does things to real files, and tells a classifier of them as a tracer or a log would. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/classifier.h"
#include "profile/accesses.h"

struct run {
    enum file_system file_system;
    char *folder;
    struct recording *recording;
    struct classifier *classifier;
    GArray *waiting; /* of struct file_event, which a log gives only after the run */
    GStringChunk *strings;
    int pid;
    struct path_table *table;
};

/* In a new current folder, which the shell command fills. */
static inline struct run *run_new(enum file_system file_system, const char *preparation)
{
    struct run *run = g_new0(struct run, 1);
    g_autofree char *folder = g_dir_make_tmp("proclens-classifier-XXXXXX", NULL);
    g_assert_no_errno(chdir(folder));
    g_assert_cmpint(system(preparation), ==, 0);
    run->file_system = file_system;
    run->folder = g_get_current_dir();
    run->recording = recording_new("files");
    run->classifier = classifier_new(run->recording, file_system);
    run->waiting = g_array_new(FALSE, FALSE, sizeof(struct file_event));
    run->strings = g_string_chunk_new(256);
    run->pid = 1;
    return run;
}

static inline void run_free(struct run *run)
{
    g_assert_no_errno(chdir("/"));
    g_assert_true(g_spawn_sync(NULL, (char *[]){"rm", "-rf", run->folder, NULL}, NULL,
                               G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
    g_clear_pointer(&run->table, path_table_free);
    classifier_free(run->classifier);
    recording_free(run->recording);
    g_array_unref(run->waiting);
    g_string_chunk_free(run->strings);
    g_free(run->folder);
    g_free(run);
}
DEFINE_OWNED(run)

static inline struct file_name run_name(struct run *run, const char *path, bool follows)
{
    struct file_name name = {.base = run->folder};
    name.path = path ? g_string_chunk_insert(run->strings, path) : NULL;
    struct stat status;
    if (!path || run->file_system != FILE_SYSTEM_LIVE)
        return name;
    if (fstatat(AT_FDCWD, path, &status, follows ? 0 : AT_SYMLINK_NOFOLLOW)) {
        name.type = errno == ELOOP ? FILE_TYPE_UNKNOWN : FILE_TYPE_ABSENT;
        return name;
    }
    if (S_ISREG(status.st_mode)) {
        name.type = FILE_TYPE_REGULAR;
        name.size = status.st_size;
    } else if (S_ISDIR(status.st_mode)) {
        name.type = FILE_TYPE_DIRECTORY;
    } else {
        name.type = S_ISLNK(status.st_mode) ? FILE_TYPE_SYMLINK : FILE_TYPE_OTHER;
    }
    return name;
}

static const struct verb {
    const char *name;
    enum file_action action;
    unsigned flags;
    int open_flags;
} verbs[] = {
    {"read", FILE_OPEN, FILE_FOLLOWS | FILE_READS, O_RDONLY},
    {"enter", FILE_OPEN, FILE_FOLLOWS | FILE_READS, O_DIRECTORY},
    {"write", FILE_OPEN, FILE_FOLLOWS | FILE_WRITES | FILE_CREATES | FILE_TRUNCATES,
     O_WRONLY | O_CREAT | O_TRUNC},
    {"append", FILE_OPEN, FILE_FOLLOWS | FILE_WRITES | FILE_CREATES, O_WRONLY | O_CREAT | O_APPEND},
    {"claim", FILE_OPEN, FILE_WRITES | FILE_CREATES | FILE_EXCLUSIVE, O_WRONLY | O_CREAT | O_EXCL},
    /* This one opens for writing, and writes nothing. */
    {"hold", FILE_OPEN, FILE_FOLLOWS | FILE_READS | FILE_WRITES | FILE_CREATES, O_RDWR | O_CREAT},
    {"stat", FILE_PROBE, FILE_FOLLOWS, 0},
    {"readlink", FILE_READ_LINK, 0, 0},
    {"list", FILE_LIST, FILE_FOLLOWS, 0},
    {"exec", FILE_EXECUTE, FILE_FOLLOWS, 0},
    {"chmod", FILE_CHANGE, FILE_FOLLOWS, 0},
    {"mkdir", FILE_MAKE, FILE_IS_DIRECTORY, 0},
    {"symlink", FILE_SYMLINK, 0, 0},
    {"link", FILE_LINK, 0, 0},
    {"mv", FILE_RENAME, 0, 0},
    {"swap", FILE_RENAME, FILE_EXCHANGES, 0},
    {"rm", FILE_REMOVE, 0, 0},
};

static inline int perform_open(const char *path, int flags)
{
    int fd = open(path, flags | O_NONBLOCK, 0666);
    if (fd >= 0 && (flags & O_WRONLY))
        g_assert_cmpint(write(fd, "new", 3), ==, 3);
    return fd < 0 ? -1 : close(fd);
}

static inline int perform(const struct verb *verb, char *path, const char *other)
{
    char target[PATH_MAX];
    switch (verb->action) {
    case FILE_OPEN:
        return perform_open(path, verb->open_flags);
    case FILE_READ_LINK:
        return (int)readlink(path, target, sizeof target);
    case FILE_EXECUTE: /* only for what cannot run */
        return execv(path, (char *[]){path, NULL});
    case FILE_CHANGE:
        return chmod(path, 0700);
    case FILE_MAKE:
        return mkdir(path, 0777);
    case FILE_SYMLINK:
        return symlink(other, path);
    case FILE_LINK:
        return link(path, other);
    case FILE_RENAME:
        return renameat2(AT_FDCWD, path, AT_FDCWD, other, verb->flags ? RENAME_EXCHANGE : 0);
    case FILE_REMOVE:
        return remove(path);
    default:
        return access(path, F_OK);
    }
}

/* Such as "write a; mv a b". */
static inline void run_steps(struct run *run, const char *script)
{
    g_auto(GStrv) steps = g_strsplit(script, "; ", 0);
    for (char **step = steps; *step; step++) {
        g_auto(GStrv) words = g_strsplit(*step, " ", 0);
        const struct verb *verb = verbs;
        while (!g_str_equal(verb->name, words[0]))
            verb++;
        struct file_event event = {
            .pid = run->pid,
            .action = verb->action,
            .flags = verb->flags,
            .path = run_name(run, words[1], verb->flags & FILE_FOLLOWS),
            .other = run_name(run, words[2], false),
        };
        event.error = perform(verb, words[1], words[2] ?: "") < 0 ? errno : 0;
        if (run->file_system == FILE_SYSTEM_LIVE)
            classifier_add(run->classifier, &event);
        else
            g_array_append_val(run->waiting, event);
    }
}

static inline void run_finish(struct run *run)
{
    for (size_t i = 0; i < run->waiting->len; i++)
        classifier_add(run->classifier, &g_array_index(run->waiting, struct file_event, i));
    classifier_finish(run->classifier, 1000);
    g_autoptr(GError) error = NULL;
    run->table = path_table_new(run->recording, &error);
    g_assert_no_error(error);
}

/* Relative to the run's folder, if it lies there. */
static inline char *run_path(const struct run *run, uint32_t node)
{
    g_autofree char *path = path_table_path(run->table, node);
    size_t length = strlen(run->folder);
    bool is_inside = g_str_has_prefix(path, run->folder) && path[length] == '/';
    return g_strdup(is_inside ? path + length + 1 : path);
}

static inline const struct path_facts *run_facts(const struct run *run, const char *wanted)
{
    for (uint32_t node = 0; node < run->table->nodes->count; node++) {
        g_autofree char *path = run_path(run, node);
        if (g_str_equal(path, wanted))
            return &run->table->facts[node];
    }
    g_error("%s is not in the recording", wanted);
}

static inline int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static inline bool is_in_share(const struct path_table *table, uint32_t node,
                               enum file_profile which, const bool *images)
{
    for (size_t i = 0; images && i < table->access_count; i++) {
        const struct access *access = &table->accesses[i];
        if (access->node == node && images[access->image] &&
            path_table_counts(table, access, which))
            return true;
    }
    return !images && path_is_in(&table->facts[node], which);
}

/* `expected` is such as "inputs a b; missing c". `images` has a flag for each, or is NULL. */
static inline void assert_profiles(const struct run *run, const bool *images, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (enum file_profile which = FILES_INPUTS; which < FILE_PROFILE_COUNT; which++) {
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
        for (uint32_t node = 0; node < run->table->nodes->count; node++)
            if (is_in_share(run->table, node, which, images))
                g_ptr_array_add(paths, run_path(run, node));
        g_ptr_array_sort(paths, compare_strings);
        if (paths->len)
            g_string_append_printf(text, "%s%s", text->len ? "; " : "", file_profile_name(which));
        for (size_t i = 0; i < paths->len; i++)
            g_string_append_printf(text, " %s", (char *)paths->pdata[i]);
    }
    g_assert_cmpstr(text->str, ==, expected);
}
