#include "machine/process_search.h"

#include "base/error.h"
#include "machine/process_choice.h"
#include "machine/survey.h"

static gboolean add_matches(const struct machine *machine, GArray *pids, const GArray *summaries,
                            const char *word, bool with_kernel_threads, GError **error)
{
    bool found = false;
    for (size_t i = 0; i < summaries->len; i++) {
        const struct process_summary *summary =
            &g_array_index(summaries, struct process_summary, i);
        if (machine_is_own_process(machine, summary->pid) ||
            (summary->stat.is_kernel_thread && !with_kernel_threads) ||
            (!strcasestr(summary->stat.name, word) && !strcasestr(summary->command, word)))
            continue;
        g_array_append_val(pids, summary->pid);
        found = true;
    }
    return found ||
           fail(error, ERROR_FAILED, "no such process: none has '%s' in its name or command", word);
}

static void remove_repeats(GArray *pids)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = pids->len; i-- > 0;)
        if (!g_hash_table_add(seen, GINT_TO_POINTER(g_array_index(pids, int, i))))
            g_array_remove_index(pids, i);
}

GArray *processes_search(struct machine *machine, const GPtrArray *words, bool with_kernel_threads,
                         GError **error)
{
    g_autoptr(GPtrArray) numbers = g_ptr_array_new(), parts = g_ptr_array_new();
    for (size_t i = 0; i < words->len; i++)
        g_ptr_array_add(process_word_is_pid(words->pdata[i]) ? numbers : parts, words->pdata[i]);
    g_autoptr(GArray) pids = numbers->len ? processes_choose(machine, numbers, false, true, error)
                                          : g_array_new(FALSE, FALSE, sizeof(int));
    if (!pids || !parts->len)
        return g_steal_pointer(&pids);
    g_autoptr(GArray) summaries = processes_survey(machine, NULL, SURVEY_COUNTERS);
    if (!machine_check(machine, error))
        return NULL;
    for (size_t i = 0; i < parts->len; i++)
        if (!add_matches(machine, pids, summaries, parts->pdata[i], with_kernel_threads, error))
            return NULL;
    remove_repeats(pids);
    return g_steal_pointer(&pids);
}
