#include "builds/builds.h"

#include "base/error.h"
#include "builds/attribution.h"
#include "builds/judge.h"

static char *title_of(const struct build *build)
{
    return g_strdup_printf("%s in %s", invocation_program(build->invocation),
                           build->invocation->directory);
}

static void note_omissions(const struct build *build, struct undeclared *result)
{
    g_autofree char *title = title_of(build);
    const GPtrArray *omitted = build->invocation->omitted;
    for (size_t i = 0; i < omitted->len; i++)
        undeclared_doubt(result,
                         "%s was asked without '%s', which could name a command; "
                         "'proclens files --undeclared' passes it on",
                         title, (const char *)omitted->pdata[i]);
}

static gboolean attribute_all(const GPtrArray *builds, const struct path_table *table,
                              struct undeclared *result, GError **error)
{
    g_autoptr(GError) first_failure = NULL;
    bool has_answer = false;
    for (size_t i = 0; i < builds->len; i++) {
        struct build *build = builds->pdata[i];
        g_autoptr(GError) failure = NULL;
        if (build_attribute(build, table, &failure)) {
            has_answer = true;
            note_omissions(build, result);
            continue;
        }
        g_autofree char *title = title_of(build);
        g_prefix_error(&failure, "cannot ask %s: ", title);
        undeclared_doubt(result, "%s", failure->message);
        if (!first_failure)
            first_failure = g_steal_pointer(&failure);
    }
    return has_answer || fail(error, ERROR_FAILED, "%s",
                              first_failure ? first_failure->message
                                            : "--undeclared needs a recording of make or ninja");
}

static void judge_build(const struct judge *judge, const struct build *build,
                        struct undeclared *result)
{
    if (build->has_failed && !build->above)
        undeclared_doubt(result,
                         "the build failed, and the rules that did not run are not checked");
    for (size_t i = 0; build->graph && i < build->steps->len; i++) {
        const struct step *step = build->steps->pdata[i];
        if (step->targets->len) {
            judge_step(judge, step, result);
            result->checked_commands++;
        } else {
            result->other_commands++;
        }
    }
}

gboolean builds_check(const struct recording *recording, bool is_trusted, struct undeclared *result,
                      GError **error)
{
    OWNED(path_table) table = path_table_new(recording, error);
    if (!table)
        return FALSE;
    for (size_t i = 0; i < recording->notes->len; i++) {
        const struct note *note = &g_array_index(recording->notes, struct note, i);
        if (note->kind == NOTE_INCOMPLETE)
            undeclared_doubt(result, "%s", note->text);
    }
    g_autoptr(GPtrArray) builds = build_tree_new(table, is_trusted);
    if (!attribute_all(builds, table, result, error))
        return FALSE;
    OWNED(judge) judge = judge_new(table, builds);
    for (size_t i = 0; i < builds->len; i++)
        judge_build(judge, builds->pdata[i], result);
    return TRUE;
}
