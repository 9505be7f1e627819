#include "pages/grouping.h"

#include "base/error.h"
#include "base/suggest.h"

static const struct {
    const char *name;
    enum frame_kind kind;
    enum layout_depth depth;
} dimensions[DIMENSION_COUNT] = {
    [BY_PROCESS] = {"process", FRAME_PROCESS, LAYOUT_FILES},
    [BY_FILE] = {"file", FRAME_MAPPING, LAYOUT_FILES},
    [BY_SEGMENT] = {"segment", FRAME_SEGMENT, LAYOUT_SECTIONS},
    [BY_SECTION] = {"section", FRAME_SECTION, LAYOUT_SECTIONS},
    [BY_SYMBOL] = {"symbol", FRAME_SYMBOL, LAYOUT_SYMBOLS},
    [BY_MAPPING] = {"mapping", FRAME_MAPPING, LAYOUT_FILES},
    [BY_USER] = {"user", FRAME_LABEL, LAYOUT_FILES},
    [BY_PROGRAM] = {"program", FRAME_LABEL, LAYOUT_FILES},
    [BY_CGROUP] = {"cgroup", FRAME_LABEL, LAYOUT_FILES},
    [BY_SHARERS] = {"sharers", FRAME_LABEL, LAYOUT_FILES},
};

const char *dimension_name(enum dimension dimension)
{
    return dimensions[dimension].name;
}

static gboolean add_level(struct grouping *grouping, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        g_ptr_array_add(names, (char *)dimensions[dimension].name);
        if (g_ascii_strcasecmp(dimensions[dimension].name, name) != 0)
            continue;
        if (grouping_has(grouping, dimension))
            return fail(error, ERROR_USAGE, "--by names %s twice", dimensions[dimension].name);
        grouping->levels[grouping->count++] = dimension;
        return TRUE;
    }
    return fail_unknown(error, "--by level", name, names);
}

gboolean grouping_parse(const char *text, struct grouping *grouping, GError **error)
{
    *grouping = (struct grouping){0};
    g_auto(GStrv) names = g_strsplit_set(text, ", \t", -1);
    for (char **name = names; *name; name++)
        if (**name && !add_level(grouping, *name, error))
            return FALSE;
    return grouping->count || fail(error, ERROR_USAGE, "--by needs a level, such as file");
}

bool grouping_has(const struct grouping *grouping, enum dimension dimension)
{
    for (size_t i = 0; i < grouping->count; i++)
        if (grouping->levels[i] == dimension)
            return true;
    return false;
}

enum layout_depth grouping_depth(const struct grouping *grouping)
{
    enum layout_depth depth = LAYOUT_FILES;
    for (size_t i = 0; i < grouping->count; i++)
        depth = MAX(depth, dimensions[grouping->levels[i]].depth);
    return depth;
}

/* Rules classify a path by its FRAME_MAPPING, and the file's plain name suits them best. */
enum frame_kind grouping_frame_kind(const struct grouping *grouping, enum dimension dimension)
{
    return dimension == BY_MAPPING && grouping_has(grouping, BY_FILE) ? FRAME_LABEL
                                                                      : dimensions[dimension].kind;
}
