#include "view/machines.h"

#include "base/error.h"

const char *machine_of(const struct recording *recording, uint32_t image)
{
    const GArray *images = recording->images;
    const char *name =
        images->len ? g_array_index(images, struct image, image == NO_IMAGE ? 0 : image).machine
                    : NULL;
    return name && *name ? name : "[unknown]";
}

/* The first shown part's machine, and the next one that differs. Each may be NULL. */
static const char *find_second(const struct selection *selection, const char **first)
{
    *first = NULL;
    for (size_t i = 0; i < selection->parts->len; i++) {
        const struct part *part = &g_array_index(selection->parts, struct part, i);
        const char *name = machine_of(part->recording, part->image);
        if (part->subtracted)
            continue;
        if (*first && !g_str_equal(name, *first))
            return name;
        *first = name;
    }
    return NULL;
}

bool machines_are_several(const struct selection *selection)
{
    const char *first;
    return find_second(selection, &first) != NULL;
}

gboolean machines_check_name(const struct query *query, const GPtrArray *recordings, GError **error)
{
    const struct selection chooser = {.query = &(struct query){.machine = query->machine}};
    for (size_t i = 0; i < recordings->len; i++)
        if (selection_has_any_image(&chooser, recordings->pdata[i]))
            return TRUE;
    return fail(error, ERROR_USAGE,
                "nothing %swas recorded on a machine named '%s'; --by-machine lists them",
                recordings == query->base.recordings ? "in the base " : "", query->machine);
}

gboolean machines_check_pid(const struct selection *selection, GError **error)
{
    int32_t pid;
    if (selection->query->by_machine || !query_names_pid(selection->query, &pid))
        return TRUE;
    const char *first, *second = find_second(selection, &first);
    return !second || fail(error, ERROR_USAGE,
                           "pid %d is on several machines, such as %s and %s: add --machine NAME "
                           "or --by-machine",
                           pid, first, second);
}
