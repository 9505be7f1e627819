#include "cli/goroutines.h"

#include "base/error.h"
#include "cli/terminal.h"
#include "view/catalogue.h"
#include "view/selection.h"
#include "view/waits/goroutine_table.h"

gboolean goroutines_read_options(struct showing *showing, const struct arguments *arguments,
                                 GError **error)
{
    showing->wants_goroutines = arguments_get(arguments, OPTION_GOROUTINES) != NULL;
    if (!showing->wants_goroutines)
        return TRUE;
    for (enum option_id option = 0; option < OPTION_COUNT; option++)
        if (option_table[option].shapes_view && option != OPTION_GOROUTINES &&
            option != OPTION_FORMAT && arguments_get(arguments, option))
            return fail(error, ERROR_USAGE, "--%s does not go with --goroutines",
                        option_table[option].name);
    return showing->format == &formats[0] ||
           table_format_parse(showing->format->name, &showing->table_format, NULL) ||
           fail(error, ERROR_USAGE, "--goroutines writes text, json or csv, but not %s",
                showing->format->name);
}

static void say_caveats(const struct recording *recording)
{
    for (size_t i = 0; i < recording->notes->len; i++) {
        const struct note *note = &g_array_index(recording->notes, struct note, i);
        if (note->kind != NOTE_HINT)
            terminal_say("%s: %s", view_note_kind_name(note->kind), note->text);
    }
}

gboolean goroutines_write(const struct showing *showing, const GPtrArray *recordings,
                          GError **error)
{
    for (size_t i = 0; i < recordings->len; i++)
        if (!recording_is_go(recordings->pdata[i]))
            return fail(error, ERROR_USAGE, "--goroutines is for Go traces, and %s is not one",
                        source_of(recordings->pdata[i]));
    OWNED(table) table = goroutine_table_new(recordings, true);
    table_write(table, showing->table_format,
                destination_begin(showing->destination, showing->limit));
    if (!destination_finish(showing->destination, error))
        return FALSE;
    for (size_t i = 0; i < recordings->len; i++)
        say_caveats(recordings->pdata[i]);
    return TRUE;
}
