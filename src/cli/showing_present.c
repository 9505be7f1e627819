/* Acts on the view options that showing.c has read. */
#include "cli/commands.h"
#include "cli/lives.h"
#include "cli/showing.h"
#include "cli/terminal.h"
#include "cli/undeclared.h"
#include "view/overview.h"

struct view *showing_build_view(struct showing *showing, const GPtrArray *recordings,
                                GError **error)
{
    struct query *query = &showing->query;
    query->shown.recordings = recordings;
    query->base.recordings = !showing->base && query->base.snapshot ? recordings : showing->base;
    OWNED(view) view = query_run(query, error);
    return view && budget_read(&showing->budget, view->metrics[0].unit, view->compared, error)
               ? g_steal_pointer(&view)
               : NULL;
}

static void say_caveats(const struct view *view)
{
    for (size_t i = 0; i < view->notes->len; i++) {
        const struct view_note *note = &g_array_index(view->notes, struct view_note, i);
        if (note->kind != NOTE_HINT)
            terminal_say("%s: %s", view_note_kind_name(note->kind), note->text);
    }
    if (view->metrics[0].total[0] == METRIC_UNKNOWN)
        terminal_say("%s is unknown: it was not measured", view->metrics[0].name);
}

gboolean showing_write_view(const struct showing *showing, const struct view *view,
                            struct destination *destination, GError **error)
{
    if (!showing->format->write(view, destination_begin(destination, showing->limit), error) ||
        !destination_finish(destination, error))
        return FALSE;
    if (!showing->format->shows_notes)
        say_caveats(view);
    return TRUE;
}

gboolean showing_write_overview(const struct showing *showing, const GPtrArray *recordings,
                                struct destination *destination, GError **error)
{
    return overview_write(recordings, &showing->query,
                          destination_begin(destination, showing->limit), error) &&
           destination_finish(destination, error);
}

int showing_present(struct showing *showing, const GPtrArray *recordings, GError **error)
{
    if (showing->wants_undeclared)
        return undeclared_present(showing, recordings, false, showing->destination, error);
    if (showing->wants_lives)
        return !lives_write(showing, recordings, showing->destination, error);
    if (!showing->format)
        return !showing_write_overview(showing, recordings, showing->destination, error);
    OWNED(view) view = showing_build_view(showing, recordings, error);
    if (!view || !showing_write_view(showing, view, showing->destination, error))
        return STATUS_FAILED;
    return budget_judge(&showing->budget, view, showing->limit, error);
}

int showing_present_one(struct showing *showing, struct recording *recording, GError **error)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    return showing_present(showing, recordings, error);
}
