#include "cli/tabling.h"

#include "base/error.h"
#include "cli/showing.h"
#include "machine/process_choice.h"

struct tabling *tabling_read(const struct arguments *arguments, const struct table_column *columns,
                             GError **error)
{
    OWNED(tabling) tabling = g_new0(struct tabling, 1);
    tabling->destination = destination_for_stream(stdout);
    tabling->words = arguments_processes(arguments);
    const char *format = arguments_get(arguments, OPTION_FORMAT);
    const char *sort = arguments_get(arguments, OPTION_SORT);
    tabling->is_sorted = sort != NULL;
    if ((format && !table_format_parse(format, &tabling->format, error)) ||
        (sort && !table_order_parse(columns, sort, &tabling->order, error)) ||
        !parse_limit(arguments_get(arguments, OPTION_LIMIT), &tabling->limit, error))
        return NULL;
    return g_steal_pointer(&tabling);
}

struct tabling *tabling_new(const struct arguments *arguments, const struct table_column *columns,
                            GError **error)
{
    OWNED(tabling) tabling = tabling_read(arguments, columns, error);
    if (!tabling || !(tabling->machine = arguments_machine(arguments, error)))
        return NULL;
    return g_steal_pointer(&tabling);
}

void tabling_free(struct tabling *tabling)
{
    g_ptr_array_unref(tabling->words);
    g_clear_pointer(&tabling->machine, machine_free);
    destination_free(tabling->destination);
    g_free(tabling);
}

struct output *tabling_write(const struct tabling *tabling, struct table *table)
{
    struct output *output = destination_begin(tabling->destination, tabling->limit);
    if (tabling->is_sorted)
        table_sort(table, tabling->order);
    table_write(table, tabling->format, output);
    return output;
}

int tabling_choose_process(const struct tabling *tabling, GError **error)
{
    if (tabling->words->len != 1) {
        fail(error, ERROR_USAGE, "give one process, by pid or name; 'proclens ps' lists them");
        return -1;
    }
    g_autoptr(GArray) pids =
        processes_choose(tabling->machine, tabling->words, false, false, error);
    return pids ? g_array_index(pids, int, 0) : -1;
}
