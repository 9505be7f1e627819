#include "base/settings.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/suggest.h"

#define LARGEST_FILE ((size_t)256 << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static char *default_recordings(void)
{
    g_autofree char *data = g_canonicalize_filename(g_get_user_data_dir(), NULL);
    return g_build_filename(data, "proclens", "recordings", NULL);
}

const struct setting setting_table[SETTING_COUNT] = {
    [SETTING_SYMBOL_PATHS] = {"symbols.paths", "folders to search for debug files", SETTING_FOLDERS,
                              true, NULL},
    [SETTING_RECORDINGS] = {"recordings.folder", "where the page keeps its recordings",
                            SETTING_FOLDER, true, default_recordings},
    [SETTING_DOT] = {"programs.dot", "Graphviz's dot, in place of the one in PATH", SETTING_PROGRAM,
                     false, NULL},
    [SETTING_SSH] = {"programs.ssh", "ssh, in place of the one in PATH", SETTING_PROGRAM, false,
                     NULL},
    [SETTING_ADB] = {"programs.adb", "Android's adb, in place of the one in PATH", SETTING_PROGRAM,
                     false, NULL},
};

gboolean setting_find(const char *name, enum setting_id *id, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (*id = 0; *id < SETTING_COUNT; ++*id) {
        if (g_ascii_strcasecmp(setting_table[*id].name, name) == 0)
            return TRUE;
        g_ptr_array_add(names, (void *)setting_table[*id].name);
    }
    return fail_unknown(error, "setting", name, names);
}

char *settings_path_of(const char *name)
{
    return g_build_filename(g_get_user_config_dir(), "proclens", name, NULL);
}

void settings_free(struct settings *settings)
{
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        g_strfreev(settings->values[id]);
    g_free(settings);
}

/* Drops blank ones, and expands `~/`. */
static char **clean_values(const struct setting *setting, char *const *typed, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t count = 0; *typed; typed++) {
        g_autofree char *text = g_strstrip(g_strdup(*typed));
        if (!*text)
            continue;
        g_autofree char *path = g_str_has_prefix(text, "~/")
                                    ? g_build_filename(g_get_home_dir(), text + 1, NULL)
                                    : g_strdup(text);
        const char *fault = !g_utf8_validate(path, -1, NULL) ? "is not in UTF-8"
                            : *path != '/'                   ? "is not an absolute path"
                            : count++ && setting->kind != SETTING_FOLDERS ? "is one path too many"
                                                                          : NULL;
        if (fault) {
            fail(error, ERROR_USAGE, "%s: '%s' %s", setting->name, text, fault);
            return NULL;
        }
        g_strv_builder_add(builder, path);
    }
    return g_strv_builder_end(builder);
}

/* The file, with each setting's group and key as it spells them. */
struct document {
    GKeyFile *file;
    struct settings *settings;
    char **places[SETTING_COUNT];
};

static void document_free(struct document *document)
{
    g_key_file_unref(document->file);
    g_clear_pointer(&document->settings, settings_free);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        g_strfreev(document->places[id]);
    g_free(document);
}
DEFINE_OWNED(document)

static gboolean take_key(struct document *document, char *group, char *key, GError **error)
{
    g_autofree char *name = g_strconcat(group, ".", key, NULL);
    enum setting_id id;
    if (!setting_find(name, &id, error))
        return FALSE;
    if (document->places[id])
        return fail(error, ERROR_FAILED, "%s is set twice", name);
    document->places[id] = g_strdupv((char *[]){group, key, NULL});
    g_autoptr(GError) failure = NULL;
    bool is_list = setting_table[id].kind == SETTING_FOLDERS;
    g_auto(GStrv) typed =
        is_list ? g_key_file_get_string_list(document->file, group, key, NULL, &failure)
                : g_new0(char *, 2);
    if (!is_list)
        typed[0] = g_key_file_get_string(document->file, group, key, &failure);
    if (failure)
        return fail(error, ERROR_FAILED, "%s is not in UTF-8, or has a \\ that is not doubled",
                    name);
    char **values = document->settings->values[id] = clean_values(&setting_table[id], typed, error);
    document->settings->is_set[id] = values && *values;
    return values != NULL;
}

static struct document *parse(const char *text, size_t size, GError **error)
{
    OWNED(document) document = g_new0(struct document, 1);
    document->file = g_key_file_new();
    document->settings = g_new0(struct settings, 1);
    if (memchr(text, 0, size) ||
        !g_key_file_load_from_data(document->file, text, size, G_KEY_FILE_KEEP_COMMENTS, NULL)) {
        fail(error, ERROR_FAILED,
             "expected [GROUP], KEY=VALUE below one, or a # comment, in UTF-8");
        return NULL;
    }
    g_auto(GStrv) groups = g_key_file_get_groups(document->file, NULL);
    for (char **group = groups; *group; group++) {
        g_auto(GStrv) keys = g_key_file_get_keys(document->file, *group, NULL, NULL);
        for (char **key = keys; *key; key++)
            if (!take_key(document, *group, *key, error))
                return NULL;
    }
    return g_steal_pointer(&document);
}

/* GKeyFile tells no line, so this finds the shortest run of lines that fails. */
static void fail_at_line(const char *path, const char *text, size_t size, GError **error)
{
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t end = 1; end <= size; end++)
        if (text[end - 1] == '\n' || end == size)
            g_array_append_val(ends, end);
    size_t good = 0, bad = ends->len;
    while (bad - good > 1) {
        size_t middle = (good + bad) / 2;
        OWNED(document) part = parse(text, g_array_index(ends, size_t, middle - 1), NULL);
        *(part ? &good : &bad) = middle;
    }
    OWNED(document) none = parse(text, g_array_index(ends, size_t, bad - 1), error);
    g_prefix_error(error, "%s:%zu: ", path, bad);
    /* It is the file that is wrong, and not what was asked. */
    if (error && *error)
        (*error)->code = ERROR_FAILED;
}

static struct document *document_read(const char *path, GError **error)
{
    /* After su, HOME may name a folder that is closed to us. */
    g_autoptr(GString) content = g_file_test(path, G_FILE_TEST_EXISTS)
                                     ? file_read_small(path, LARGEST_FILE, error)
                                     : g_string_new(NULL);
    if (!content)
        return NULL;
    if (g_str_has_prefix(content->str, BYTE_ORDER_MARK))
        g_string_erase(content, 0, strlen(BYTE_ORDER_MARK));
    struct document *document = parse(content->str, content->len, NULL);
    if (!document)
        fail_at_line(path, content->str, content->len, error);
    return document;
}

struct settings *settings_read(GError **error)
{
    g_autofree char *path = settings_path_of("config");
    OWNED(document) document = document_read(path, error);
    if (!document)
        return NULL;
    struct settings *settings = g_steal_pointer(&document->settings);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (settings->is_set[id])
            continue;
        g_strfreev(settings->values[id]);
        settings->values[id] = g_new0(char *, 2);
        if (setting_table[id].make_default)
            settings->values[id][0] = setting_table[id].make_default();
    }
    return settings;
}

char **settings_get(enum setting_id id)
{
    OWNED(settings) settings = settings_read(NULL);
    return settings ? g_steal_pointer(&settings->values[id]) : g_new0(char *, 1);
}

/* A folder need not be there yet. */
static gboolean check_fit(const struct setting *setting, const char *path, GError **error)
{
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (setting->kind == SETTING_PROGRAM)
        return (!is_folder && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) ||
               fail(error, ERROR_USAGE, "%s: %s is not a program", setting->name, path);
    return is_folder || !g_file_test(path, G_FILE_TEST_EXISTS) ||
           fail(error, ERROR_USAGE, "%s: %s is not a folder", setting->name, path);
}

static gboolean change_key(struct document *document, enum setting_id id, char *const *typed,
                           GError **error)
{
    const struct setting *setting = &setting_table[id];
    g_auto(GStrv) values = clean_values(setting, typed, error);
    if (!values)
        return FALSE;
    for (char **value = values; *value; value++)
        if (!check_fit(setting, *value, error))
            return FALSE;
    if (!document->places[id])
        document->places[id] = g_strsplit(setting->name, ".", 2);
    const char *group = document->places[id][0], *key = document->places[id][1];
    if (!*values)
        g_key_file_remove_key(document->file, group, key, NULL);
    else if (setting->kind == SETTING_FOLDERS)
        g_key_file_set_string_list(document->file, group, key, (const char *const *)values,
                                   g_strv_length(values));
    else
        g_key_file_set_string(document->file, group, key, *values);
    return TRUE;
}

static gboolean rewrite(char **const changes[SETTING_COUNT], GError **error)
{
    g_autofree char *path = settings_path_of("config");
    OWNED(document) document = document_read(path, error);
    if (!document)
        return FALSE;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (changes[id] && !change_key(document, id, changes[id], error))
            return FALSE;
    size_t size;
    g_autofree char *text = g_key_file_to_data(document->file, &size, NULL);
    if (size > LARGEST_FILE)
        return fail(error, ERROR_TOO_LARGE, "%s would be over %zu KiB", path, LARGEST_FILE >> 10);
    return file_replace(path, text, size, error);
}

gboolean settings_change(char **const changes[SETTING_COUNT], GError **error)
{
    g_autofree char *folder = settings_path_of(NULL);
    if (!folder_make_private(folder, error))
        return FALSE;
    /* Of two changes at once, the second has to read what the first wrote. */
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    gboolean changed = rewrite(changes, error);
    flock(lock, LOCK_UN);
    close(lock);
    return changed;
}
