#include "symbols/script_frames.h"

#include <stdbool.h>
#include <string.h>

struct function {
    const char *name, *file;
    uint32_t line;
};

struct script_frames script_frames_make(struct frames *frames)
{
    return (struct script_frames){frames,
                                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                  g_hash_table_new(NULL, NULL)};
}

void script_frames_clear(struct script_frames *scripts)
{
    g_hash_table_unref(scripts->functions);
    g_hash_table_unref(scripts->modules);
}

static char *after_prefix(char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

/* Cache.add:/srv/app.py */
static struct function parse_python(char *text)
{
    char *colon = strchr(text, ':');
    if (colon)
        *colon = '\0';
    return (struct function){text, colon ? colon + 1 : "", 0};
}

/* Cuts ":12" off the end. */
static bool take_number(char *text, uint32_t *number)
{
    char *colon = strrchr(text, ':');
    guint64 value;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT32_MAX, &value, NULL))
        return false;
    *colon = '\0';
    *number = (uint32_t)value;
    return true;
}

/* `*get size /srv/app.js:3:10`, after the mark of its tier. Both name and path can have spaces. */
static struct function parse_javascript(char *text)
{
    struct function function = {.file = ""};
    text += *text && strchr("~^+*", *text);
    text += *text == '\''; /* it is specialised for its context */
    if (take_number(text, &function.line))
        take_number(text, &function.line);
    char *space = strstr(text, " /") ?: strstr(text, " file://") ?: strrchr(text, ' ');
    if (space) {
        *space = '\0';
        function.file = after_prefix(space + 1, "file://") ?: space + 1;
    }
    function.name = *text ? text : "(anonymous)";
    return function;
}

static struct function parse(char *text)
{
    static const char *const javascript[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    char *rest = after_prefix(text, "py::");
    if (rest)
        return parse_python(rest);
    for (size_t i = 0; i < G_N_ELEMENTS(javascript); i++)
        if ((rest = after_prefix(text, javascript[i])))
            return parse_javascript(rest);
    return (struct function){text, "", 0};
}

/* V8's own code gets the name that it has in Node's symbol table. */
static char *spell_as_symbol(const char *name)
{
    const char *colon = strchr(name, ':');
    if (g_str_has_prefix(name, "Builtin:"))
        return g_strconcat("Builtins_", colon + 1, NULL);
    if (g_str_has_prefix(name, "BytecodeHandler:"))
        return g_strconcat("Builtins_", colon + 1, "Handler", NULL);
    return g_strdup(name);
}

static uint32_t module_of(struct script_frames *scripts, uint32_t path)
{
    uint32_t module =
        GPOINTER_TO_UINT(g_hash_table_lookup(scripts->modules, GUINT_TO_POINTER(path)));
    if (!module && path) {
        module = frames_add_module(scripts->frames, (struct module){path, 0, MODULE_LINES, 0});
        g_hash_table_insert(scripts->modules, GUINT_TO_POINTER(path), GUINT_TO_POINTER(module));
    }
    return module;
}

uint32_t script_frames_find(void *context, const char *name)
{
    struct script_frames *scripts = context;
    struct frames *frames = scripts->frames;
    g_autofree char *text = spell_as_symbol(name);
    struct function function = parse(text);
    struct frame frame = {.kind = FRAME_FUNCTION,
                          .name = frames_intern(frames, *function.name ? function.name : name),
                          .file = frames_intern(frames, function.file),
                          .line = function.line};
    g_autofree char *key = g_strdup_printf("%u %u %u", frame.name, frame.file, frame.line);
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(scripts->functions, key));
    if (index)
        return index;
    frame.module = module_of(scripts, frame.file);
    frame.attributes = frame.file ? frames_intern(frames, FUNCTION_OF_SCRIPT) : 0;
    index = frames_add(frames, frame);
    g_hash_table_insert(scripts->functions, g_steal_pointer(&key), GUINT_TO_POINTER(index));
    return index;
}
