#include "cli/lives.h"

#include "base/error.h"
#include "cli/terminal.h"
#include "view/catalogue.h"
#include "view/selection.h"
#include "view/waits/goroutine_table.h"
#include "view/waits/hang_text.h"
#include "view/waits/thread_table.h"

static bool wants_stacks(const struct showing *showing)
{
    return showing->wants_threads && g_str_equal(showing->format->name, "tree");
}

gboolean lives_read_options(struct showing *showing, const struct arguments *arguments,
                            GError **error)
{
    showing->wants_threads = arguments_get(arguments, OPTION_THREADS) != NULL;
    showing->wants_lives = showing->wants_threads || arguments_get(arguments, OPTION_GOROUTINES);
    if (!showing->wants_lives)
        return TRUE;
    enum option_id chosen = showing->wants_threads ? OPTION_THREADS : OPTION_GOROUTINES;
    for (enum option_id option = 0; option < OPTION_COUNT; option++)
        if (option_table[option].shapes_view && option != chosen && option != OPTION_FORMAT &&
            !(option == OPTION_PROCESS && showing->wants_threads) &&
            arguments_get(arguments, option))
            return fail(error, ERROR_USAGE, "--%s does not go with --%s", option_table[option].name,
                        option_table[chosen].name);
    return showing->format == &formats[0] || wants_stacks(showing) ||
           table_format_parse(showing->format->name, &showing->table_format, NULL) ||
           fail(error, ERROR_USAGE, "--%s writes text, %sjson or csv, but not %s",
                option_table[chosen].name, showing->wants_threads ? "tree, " : "",
                showing->format->name);
}

static void say_caveats(const struct recording *recording)
{
    for (size_t i = 0; i < recording->notes->len; i++) {
        const struct note *note = &g_array_index(recording->notes, struct note, i);
        bool is_about_lives = !note->profile || g_str_equal(note->profile, "partial");
        if (note->kind != NOTE_HINT && is_about_lives)
            terminal_say("%s: %s", view_note_kind_name(note->kind), note->text);
    }
}

static gboolean check_recording(const struct showing *showing, const struct recording *recording,
                                GError **error)
{
    if (recording_is_merge(recording))
        return fail(
            error, ERROR_USAGE,
            "%s is a merge, which has no threads or goroutines: give the recordings themselves",
            source_of(recording));
    if (showing->wants_threads ? recording_is_waits(recording) : recording_is_go(recording))
        return TRUE;
    return fail(error, ERROR_USAGE, "%s, and %s is not one",
                showing->wants_threads ? "--threads is for recordings of 'proclens waits'"
                                       : "--goroutines is for Go traces",
                source_of(recording));
}

gboolean lives_write(const struct showing *showing, const GPtrArray *recordings,
                     struct destination *destination, GError **error)
{
    for (size_t i = 0; i < recordings->len; i++)
        if (!check_recording(showing, recordings->pdata[i], error))
            return FALSE;
    OWNED(thread_list)
    threads =
        showing->wants_threads ? thread_list_new(recordings, showing->query.process, error) : NULL;
    if (showing->wants_threads && !threads)
        return FALSE;
    struct output *output = destination_begin(destination, showing->limit);
    if (wants_stacks(showing)) {
        open_stacks_print_all(threads, output);
    } else {
        OWNED(table)
        table =
            threads ? thread_table_new(threads, SIZE_MAX) : goroutine_table_new(recordings, true);
        table_write(table, showing->table_format, output);
    }
    if (!destination_finish(destination, error))
        return FALSE;
    for (size_t i = 0; i < recordings->len; i++)
        say_caveats(recordings->pdata[i]);
    return TRUE;
}
