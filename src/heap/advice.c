#include "heap/advice.h"

#include <fnmatch.h>

#include "machine/process.h"

static const struct runtime {
    const char *files;          /* an extended pattern for the file's name */
    const char *variable, *off; /* with a value that starts so, the runtime does use malloc */
    const char *text;
} runtimes[] = {
    {"@(python+([0-9.])?([dt])|libpython[23]*.so*)", "PYTHONMALLOC", "malloc",
     "Python keeps objects of up to 512 bytes in pools of its own, which show only in the mmap "
     "profile; set PYTHONMALLOC=malloc to see each one"},
    {"libjvm.so", NULL, NULL,
     "the JVM keeps Java objects in a heap of its own, which shows only in the mmap profile; "
     "for those, use jcmd PID GC.class_histogram or Flight Recorder"},
    {"@(node|nodejs|libnode.so*)", NULL, NULL,
     "Node keeps JavaScript objects in a heap of its own, which shows only in the mmap profile; "
     "for those, use node --heap-prof"},
    {"@(php?(-fpm|-cgi)*([0-9.])|libphp*.so)", "USE_ZEND_ALLOC", "0",
     "PHP keeps its values in pools of its own, which show only in the mmap profile; set "
     "USE_ZEND_ALLOC=0 to see each one"},
    {"libcoreclr.so", NULL, NULL,
     ".NET keeps managed objects in a heap of its own, which shows only in the mmap profile; "
     "for those, use dotnet-gcdump"},
};

static const struct runtime *find_runtime(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (const struct runtime *at = runtimes; at < runtimes + G_N_ELEMENTS(runtimes); at++)
        if (fnmatch(at->files, name, FNM_EXTMATCH) == 0)
            return at;
    return NULL;
}

const char *advice_for_runtime_with(const char *path, char **environment)
{
    const struct runtime *runtime = find_runtime(path);
    if (!runtime)
        return NULL;
    const char *value = runtime->variable ? g_environ_getenv(environment, runtime->variable) : NULL;
    return value && g_str_has_prefix(value, runtime->off) ? NULL : runtime->text;
}

const char *advice_for_runtime(const char *path, int process_fd)
{
    if (!find_runtime(path))
        return NULL;
    g_auto(GStrv) environment = process_read_list(process_fd, "environ");
    return advice_for_runtime_with(path, environment);
}

GPtrArray *advice_variables(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        if (runtimes[i].variable)
            g_ptr_array_add(names, (void *)runtimes[i].variable);
    return names;
}

const char *advice_for_executable(struct binary *executable)
{
    if (binary_defines(executable, "__asan_init"))
        return "it has the allocator of ASan, whose blocks are not seen; build it without";
    static const char *const entries[] = {"malloc", "je_malloc", "_rjem_malloc", "mi_malloc"};
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        if (binary_defines(executable, entries[i]))
            return "it has an allocator linked in, whose blocks are not seen; link it with the "
                   "allocator as a shared library, or with libc's";
    return NULL;
}

void advice_note_obstacle(enum heap_obstacle obstacle, const char *program,
                          struct recording *recording)
{
    static const char *const texts[OBSTACLE_COUNT] = {
        [OBSTACLE_STATIC] = "is not tracked: it is a static program; link it dynamically",
        [OBSTACLE_GO] = "is a Go program, whose own heap bypasses malloc and is not seen; use Go's "
                        "heap profile (runtime/pprof) for that",
        [OBSTACLE_SETUID] = "is not tracked: it gains privileges (setuid, setgid or file "
                            "capabilities); run proclens as the user that it becomes",
        [OBSTACLE_32_BIT] = "is not tracked, nor are its children: it is a 32-bit program",
        [OBSTACLE_FOREIGN] = "is not tracked, nor are its children: it is for another processor",
        [OBSTACLE_SANITIZER] = "is not tracked: it has the allocator of ASan or another sanitizer; "
                               "build it without",
        [OBSTACLE_NO_LIBRARY] = "is not tracked, nor are its children: it cannot read the heap "
                                "library from its chroot or sandbox",
        [OBSTACLE_NO_RECORDER] = "has a process that is not tracked: it could not reach proclens "
                                 "(a sandbox, or no descriptor to spare)",
        [OBSTACLE_NO_MEMORY] = "has a process that is not tracked: there was no memory for the "
                               "tables (see ulimit -v)",
        [OBSTACLE_NESTED] =
            "is not tracked here, nor are its children: another proclens records it",
    };
    const char *text = obstacle < OBSTACLE_COUNT ? texts[obstacle] : NULL;
    recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "%s %s", program,
                       text ?: "is not tracked");
}

void advice_note_untracked(const struct heap_session *session, unsigned gave_up,
                           struct recording *recording)
{
    uint32_t count = __atomic_load_n(&session->obstacle_count, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < MIN(count, HEAP_MOST_OBSTACLES); i++) {
        struct heap_obstacle_entry entry = session->obstacles[i];
        g_autofree char *program = g_strndup(entry.program, sizeof entry.program);
        advice_note_obstacle(entry.obstacle, program, recording);
    }
    if (count > HEAP_MOST_OBSTACLES)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "%u more processes are not tracked, for such causes",
                           count - HEAP_MOST_OBSTACLES);
    if (gave_up)
        recording_add_note(
            recording, NOTE_INCOMPLETE, NO_IMAGE,
            "%u of the processes went untracked: they had no descriptors or memory to "
            "spare (see ulimit -n), or proclens did not answer",
            gave_up);
}
