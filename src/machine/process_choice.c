#include "machine/process_choice.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "machine/process.h"
#include "machine/status.h"

enum {
    MOST_LISTED = 8
};

struct candidate {
    int pid;
    struct process_stat stat;
    char *program; /* its first argument, or NULL */
};

struct choice {
    GArray *pids;
    GHashTable *chosen;
    GArray *candidates; /* NULL until they are needed */
};

static void candidate_clear(void *item)
{
    g_free(((struct candidate *)item)->program);
}

static const GArray *get_candidates(struct choice *choice, bool with_programs)
{
    if (choice->candidates)
        return choice->candidates;
    choice->candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_array_set_clear_func(choice->candidates, candidate_clear);
    g_autoptr(GArray) pids = process_list();
    for (size_t i = 0; i < pids->len; i++) {
        struct candidate candidate = {.pid = g_array_index(pids, int, i)};
        int fd = process_open(candidate.pid);
        if (fd < 0)
            continue;
        if (process_read_stat(fd, &candidate.stat) && !process_has_exited(&candidate.stat)) {
            candidate.program = with_programs ? process_read(fd, "cmdline", NULL) : NULL;
            g_array_append_val(choice->candidates, candidate);
        }
        close(fd);
    }
    return choice->candidates;
}

static void choose(struct choice *choice, int pid)
{
    if (g_hash_table_add(choice->chosen, GINT_TO_POINTER(pid)))
        g_array_append_val(choice->pids, pid);
}

/* top and gdb show tids too, so one of those means its process. */
static gboolean choose_pid(struct choice *choice, const char *word, GError **error)
{
    guint64 number;
    int fd = g_ascii_string_to_unsigned(word, 10, 1, INT_MAX, &number, NULL)
                 ? process_open((int)number)
                 : -1;
    if (fd < 0)
        return fail(error, ERROR_FAILED, "no such process: %s", word);
    struct process_status status;
    choose(choice, process_read_status(fd, &status) ? (int)status.pid : (int)number);
    close(fd);
    return TRUE;
}

static bool has_name(const struct candidate *candidate, const char *name)
{
    const char *program = candidate->program;
    return g_str_equal(candidate->stat.name, name) ||
           (program && *program &&
            (g_str_equal(program, name) || g_str_equal(text_base_name(program), name)));
}

static gboolean choose_name(struct choice *choice, const char *name, bool several, GError **error)
{
    const GArray *candidates = get_candidates(choice, true);
    g_autoptr(GString) listed = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        if (!has_name(candidate, name) || candidate->pid == getpid())
            continue;
        choose(choice, candidate->pid);
        if (count++ < MOST_LISTED)
            g_string_append_printf(listed, "%s%d", count > 1 ? ", " : "", candidate->pid);
    }
    if (!count)
        return fail(error, ERROR_FAILED, "no such process: none is named '%s'; see 'proclens ps'",
                    name);
    if (count > 1 && !several)
        return fail(error, ERROR_FAILED,
                    "'%s' is ambiguous: %zu processes have that name; give one of the pids %s%s",
                    name, count, listed->str, count > MOST_LISTED ? ", …" : "");
    return TRUE;
}

static void choose_descendants(struct choice *choice)
{
    const GArray *candidates = get_candidates(choice, false);
    for (size_t before = 0; before < choice->pids->len;) {
        before = choice->pids->len;
        for (size_t i = 0; i < candidates->len; i++) {
            const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
            if (g_hash_table_contains(choice->chosen,
                                      GINT_TO_POINTER(candidate->stat.parent_pid)) &&
                candidate->pid != getpid())
                choose(choice, candidate->pid);
        }
    }
}

static void choose_all(struct choice *choice)
{
    const GArray *candidates = get_candidates(choice, false);
    for (size_t i = 0; i < candidates->len; i++)
        if (!g_array_index(candidates, struct candidate, i).stat.is_kernel_thread)
            choose(choice, g_array_index(candidates, struct candidate, i).pid);
}

bool process_word_is_pid(const char *word)
{
    return *word && !word[strspn(word, G_CSET_DIGITS)];
}

GArray *processes_choose(const GPtrArray *words, bool tree, bool several, GError **error)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    struct choice choice = {.pids = pids, .chosen = chosen};
    gboolean done = TRUE;
    for (size_t i = 0; done && i < words->len; i++) {
        const char *word = words->pdata[i];
        done = process_word_is_pid(word) ? choose_pid(&choice, word, error)
                                         : choose_name(&choice, word, several, error);
    }
    if (!words->len)
        choose_all(&choice);
    else if (done && tree)
        choose_descendants(&choice);
    g_clear_pointer(&choice.candidates, g_array_unref);
    return done ? g_steal_pointer(&pids) : NULL;
}

void processes_add_descendants(GArray *pids)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < pids->len; i++)
        g_hash_table_add(chosen, GINT_TO_POINTER(g_array_index(pids, int, i)));
    struct choice choice = {.pids = pids, .chosen = chosen};
    choose_descendants(&choice);
    g_array_unref(choice.candidates);
}

/* Closes `fd`, and returns what process_open_memory does on failure. */
static int refuse(int fd, int cause, int pid, const char *name, const char *why, GError **error)
{
    if (name)
        fail(error, ERROR_FAILED, "process %d (%s) %s", pid, name, why);
    else
        fail(error, ERROR_FAILED, "no such process: %d", pid);
    if (fd >= 0)
        close(fd);
    errno = cause;
    return -1;
}

static const char *explain_denial(int process_fd)
{
    struct process_status status;
    if (geteuid() == 0)
        return "may not be read: permission denied, even to root here, which needs CAP_SYS_PTRACE";
    if (process_read_status(process_fd, &status) && status.user == geteuid())
        return "is setuid or protects its memory: permission denied; run proclens with sudo";
    return "belongs to another user: permission denied; run proclens as that user, or with sudo";
}

int process_open_memory(int pid, GError **error)
{
    struct process_stat stat;
    int fd = process_open(pid);
    if (fd < 0 || !process_read_stat(fd, &stat))
        return refuse(fd, ESRCH, pid, NULL, NULL, error);
    if (stat.is_kernel_thread)
        return refuse(fd, ESRCH, pid, stat.name,
                      "is a kernel thread, which has no memory of its own", error);
    if (!stat.vm) {
        int thread_fd = process_open_living_thread(fd);
        if (thread_fd < 0)
            return refuse(fd, ESRCH, pid, stat.name, "has exited: it is a zombie", error);
        close(fd);
        fd = thread_fd;
    }
    int maps_fd = openat(fd, "maps", O_RDONLY | O_CLOEXEC);
    if (maps_fd < 0 && (errno == EACCES || errno == EPERM))
        return refuse(fd, EACCES, pid, stat.name, explain_denial(fd), error);
    if (maps_fd < 0)
        return refuse(fd, ESRCH, pid, stat.name, "has exited", error);
    close(maps_fd);
    return fd;
}

/* A title that was written over the arguments is padded with NULs, which are no arguments. */
static char **read_arguments(int process_fd)
{
    char **arguments = process_read_list(process_fd, "cmdline");
    guint count = g_strv_length(arguments), used = count;
    while (used > 1 && !*arguments[used - 1])
        used--;
    for (bool is_title = used == 1 && strchr(arguments[0], ' '); is_title && used < count; used++)
        g_clear_pointer(&arguments[used], g_free);
    return arguments;
}

struct image process_describe(int pid, int process_fd)
{
    /* The folder may be another thread's, which has a name and a start of its own. */
    g_autofree char *text = process_read_thread(process_fd, pid, "stat");
    struct process_stat stat = {0};
    if (text)
        process_stat_parse(text, &stat);
    return (struct image){
        .machine = g_strdup(g_get_host_name()),
        .pid = pid,
        .parent_pid = stat.parent_pid,
        .start_ticks = stat.start_ticks,
        .name = g_strdup(stat.name),
        .executable = process_read_link(process_fd, "exe") ?: g_strdup(""),
        .arguments = read_arguments(process_fd),
    };
}
