#include "heap/leaks/suppressions.h"

#include <fnmatch.h>

#include "base/encoding.h"

#define LARGEST_FILE (4 << 20)
#define PREFIX "leak:"

struct suppressions {
    GPtrArray *patterns; /* for fnmatch */
};

static void add_pattern(struct suppressions *suppressions, const char *text, const char *end,
                        bool ends_there)
{
    GString *pattern = g_string_new(*text == '^' ? "" : "*");
    for (text += *text == '^'; text < end; text++) {
        if (strchr("\\?[", *text))
            g_string_append_c(pattern, '\\');
        g_string_append_c(pattern, *text);
    }
    g_string_append(pattern, ends_there ? "" : "*");
    g_ptr_array_add(suppressions->patterns, g_string_free(pattern, FALSE));
}

/* LeakSanitizer's names of C++ functions go on with their parameters, and ours do not. */
static const char *find_parameters(const char *text)
{
    for (const char *at = text; (at = strchr(at, '(')); at++)
        if (at > text && (g_ascii_isalnum(at[-1]) || strchr("_>)", at[-1])) &&
            !g_str_has_prefix(at, "()("))
            return at;
    return NULL;
}

static gboolean add_line(struct suppressions *suppressions, char *line)
{
    /* A name can have a # too, as in {lambda()#1}, but not after a space. */
    for (char *at = line; (at = strchr(at, '#')); at += *at != '\0')
        if (at == line || g_ascii_isspace(at[-1]))
            *at = '\0';
    if (!*g_strstrip(line))
        return TRUE;
    if (g_ascii_strncasecmp(line, PREFIX, strlen(PREFIX)) != 0)
        return FALSE;
    const char *text = g_strchug(line + strlen(PREFIX)), *end = strchrnul(text, '$');
    if (!*text)
        return FALSE;
    add_pattern(suppressions, text, end, *end);
    if (find_parameters(text))
        add_pattern(suppressions, text, find_parameters(text), true);
    return TRUE;
}

static gboolean add_file(struct suppressions *suppressions, const char *path, GError **error)
{
    g_autoptr(GString) text = encoding_read_file(path, LARGEST_FILE, ERROR_FAILED, error);
    if (!text)
        return FALSE;
    char *rest = text->str;
    for (size_t number = 1; rest; number++)
        if (!add_line(suppressions, strsep(&rest, "\n")))
            return fail(error, ERROR_FAILED, "%s:%zu: expected " PREFIX "PATTERN, or a # comment",
                        path, number);
    return TRUE;
}

static struct suppressions *suppressions_new(void)
{
    struct suppressions *suppressions = g_new(struct suppressions, 1);
    suppressions->patterns = g_ptr_array_new_with_free_func(g_free);
    return suppressions;
}

struct suppressions *suppressions_extend(const struct suppressions *others, char *text)
{
    struct suppressions *suppressions = suppressions_new();
    for (size_t i = 0; others && i < others->patterns->len; i++)
        g_ptr_array_add(suppressions->patterns, g_strdup(others->patterns->pdata[i]));
    while (text)
        add_line(suppressions, strsep(&text, "\n"));
    return suppressions;
}

struct suppressions *suppressions_read(const GPtrArray *paths, GError **error)
{
    OWNED(suppressions) suppressions = suppressions_new();
    for (size_t i = 0; i < paths->len; i++)
        if (!add_file(suppressions, paths->pdata[i], error))
            return NULL;
    return g_steal_pointer(&suppressions);
}

void suppressions_free(struct suppressions *suppressions)
{
    g_ptr_array_unref(suppressions->patterns);
    g_free(suppressions);
}

static bool matches(const struct suppressions *suppressions, const char *text)
{
    for (size_t i = 0; text && *text && i < suppressions->patterns->len; i++)
        if (fnmatch(suppressions->patterns->pdata[i], text, 0) == 0)
            return true;
    return false;
}

bool suppressions_match(const struct suppressions *suppressions, const struct frames *frames,
                        uint32_t frame)
{
    for (; frame; frame = frames_get(frames, frame)->inlined_into) {
        const struct frame *at = frames_get(frames, frame);
        if ((at->kind == FRAME_FUNCTION &&
             matches(suppressions, frames_string(frames, at->name))) ||
            matches(suppressions, frames_string(frames, at->file)) ||
            matches(suppressions, frames_string(frames, frames_module(frames, at->module)->path)))
            return true;
    }
    return false;
}
