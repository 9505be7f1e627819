#include "machine/process_choice.h"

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
