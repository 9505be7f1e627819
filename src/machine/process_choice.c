#include "machine/process_choice.h"

#include <errno.h>

#include "base/error.h"
#include "base/text.h"
#include "machine/android.h"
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
    struct machine *machine;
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
    OWNED(machine)
    machine = machine_read_ahead(choice->machine, NULL,
                                 (const char *[]){with_programs ? READ_FILE("cmdline") : "", NULL});
    g_autoptr(GArray) pids = machine_list_processes(machine);
    for (size_t i = 0; i < pids->len; i++) {
        struct candidate candidate = {.pid = g_array_index(pids, int, i)};
        PROCESS_FD fd = machine_open_process(machine, candidate.pid);
        if (process_read_stat(fd, &candidate.stat) && !process_has_exited(&candidate.stat)) {
            candidate.program = with_programs ? process_read(fd, "cmdline", NULL) : NULL;
            g_array_append_val(choice->candidates, candidate);
        }
    }
    return choice->candidates;
}

static void choose(struct choice *choice, int pid)
{
    if (g_hash_table_add(choice->chosen, GINT_TO_POINTER(pid)))
        g_array_append_val(choice->pids, pid);
}

/* 0 if it is none. */
static int parse_pid(const char *word)
{
    guint64 number;
    return g_ascii_string_to_unsigned(word, 10, 1, INT_MAX, &number, NULL) ? (int)number : 0;
}

/* top and gdb show tids too, so one of those means its process. */
static gboolean choose_pid(struct choice *choice, const char *word, GError **error)
{
    PROCESS_FD fd = machine_open_process(choice->machine, parse_pid(word));
    if (fd < 0)
        return fail(error, ERROR_FAILED, "no such process: %s", word);
    struct process_status status;
    bool is_known = process_read_status(fd, &status) && status.pid <= INT_MAX;
    choose(choice, is_known ? (int)status.pid : parse_pid(word));
    return TRUE;
}

static struct machine *read_named_ahead(struct machine *machine, const GPtrArray *words)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    for (size_t i = 0; i < words->len; i++)
        if (parse_pid(words->pdata[i]))
            g_array_append_vals(pids, &(int){parse_pid(words->pdata[i])}, 1);
    return machine_read_ahead(machine, pids, (const char *[]){READ_FILE("status"), NULL});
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
        if (!has_name(candidate, name) || machine_is_own_process(choice->machine, candidate->pid))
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
                !machine_is_own_process(choice->machine, candidate->pid))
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

GArray *processes_choose(struct machine *machine, const GPtrArray *words, bool tree, bool several,
                         GError **error)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    OWNED(machine) with_named = read_named_ahead(machine, words);
    struct choice choice = {with_named, pids, chosen, NULL};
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
    return machine_check(machine, error) && done ? g_steal_pointer(&pids) : NULL;
}

void processes_add_descendants(struct machine *machine, GArray *pids)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < pids->len; i++)
        g_hash_table_add(chosen, GINT_TO_POINTER(g_array_index(pids, int, i)));
    struct choice choice = {machine, pids, chosen, NULL};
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
    process_close(fd);
    errno = cause;
    return -1;
}

static const char *explain_denial(int process_fd)
{
    struct process_status status;
    int64_t user = machine_facts(process_machine(process_fd))->user;
    bool is_remote = process_is_remote(process_fd);
    if (user == 0)
        return "may not be read: permission denied, even to root here, which needs CAP_SYS_PTRACE";
    if (machine_facts(process_machine(process_fd))->is_android)
        return "may be read only by root: " ANDROID_ROOT_ADVICE;
    if (process_read_status(process_fd, &status) && status.user == user)
        return is_remote
                   ? "is setuid or protects its memory: permission denied; connect as root"
                   : "is setuid or protects its memory: permission denied; run proclens with sudo";
    return is_remote
               ? "belongs to another user: permission denied; connect as that user, or as root"
               : "belongs to another user: permission denied; run proclens as that user, or with "
                 "sudo";
}

int process_open_memory(struct machine *machine, int pid, GError **error)
{
    struct process_stat stat;
    int fd = machine_open_process(machine, pid);
    if (fd < 0 || !process_read_stat(fd, &stat))
        return refuse(fd, ESRCH, pid, NULL, NULL, error);
    if (stat.is_kernel_thread)
        return refuse(fd, ESRCH, pid, stat.name,
                      "is a kernel thread, which has no memory of its own", error);
    if (!stat.vm) {
        int thread_fd = process_open_living_thread(fd);
        if (thread_fd < 0)
            return refuse(fd, ESRCH, pid, stat.name, "has exited: it is a zombie", error);
        process_close(fd);
        fd = thread_fd;
    }
    int cause = process_try_opening(fd, "maps");
    if (cause == EACCES || cause == EPERM)
        return refuse(fd, EACCES, pid, stat.name, explain_denial(fd), error);
    return cause ? refuse(fd, ESRCH, pid, stat.name, "has exited", error) : fd;
}

bool process_may_be_in_exec(int process_fd, const GArray *mappings)
{
    struct process_stat stat;
    return process_read_stat(process_fd, &stat) &&
           !(mappings_find(mappings, stat.code_start) && mappings_find(mappings, stat.stack_start));
}

/* A title that was written over the arguments is padded with NULs, which are no arguments. */
static char **without_padding(char **arguments)
{
    guint count = g_strv_length(arguments), used = count;
    while (used > 1 && !*arguments[used - 1])
        used--;
    for (bool is_title = used == 1 && strchr(arguments[0], ' '); is_title && used < count; used++)
        g_clear_pointer(&arguments[used], g_free);
    return arguments;
}

struct image image_from_texts(const struct machine *machine, int pid, const char *stat_text,
                              char *executable, char **arguments)
{
    struct process_stat stat = {0};
    process_stat_parse(stat_text, &stat);
    if (*arguments && machine_facts(machine)->is_android)
        android_complete_name(stat.name, sizeof stat.name, *arguments);
    return (struct image){
        .machine = g_strdup(machine_name(machine)),
        .pid = pid,
        .parent_pid = stat.parent_pid,
        .start_ticks = stat.start_ticks,
        .name = g_strdup(stat.name),
        .executable = executable,
        .arguments = without_padding(arguments),
        .rules = g_strdup(machine_rules(machine)),
    };
}

struct image process_describe(int pid, int process_fd)
{
    g_autofree char *text = process_read(process_fd, "stat", NULL);
    /* The folder may be another thread's, which has a name and a start of its own. */
    if (text && strtol(text, NULL, 10) != pid) {
        g_free(text);
        text = process_read_thread(process_fd, pid, "stat");
    }
    return image_from_texts(process_machine(process_fd), pid, text ?: "",
                            process_read_link(process_fd, "exe") ?: g_strdup(""),
                            process_read_list(process_fd, "cmdline"));
}
