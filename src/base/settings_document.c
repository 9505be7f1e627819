#include "base/settings_document.h"

#include "base/encoding.h"

#define LONGEST_HOST_NAME 64

char **setting_clean_values(const struct setting *setting, char *const *typed, GError **error)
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
                            : strstr(text, " # ") || strstr(text, "\t#") || strstr(text, "  #")
                                ? "has a comment, which needs a line of its own"
                            : *path != '/' && setting->kind != SETTING_TEXT
                                ? "is not an absolute path"
                            : count++ && setting->kind != SETTING_FOLDERS ? "is one too many"
                                                                          : NULL;
        if (fault) {
            fail(error, ERROR_USAGE, "%s: '%s' %s", setting->name, text, fault);
            return NULL;
        }
        g_strv_builder_add(builder, path);
    }
    return g_strv_builder_end(builder);
}

static struct settings *settings_new(const char *host)
{
    struct settings *settings = g_new0(struct settings, 1);
    settings->host = g_strdup(host);
    settings->hosts = g_ptr_array_new_with_free_func((GDestroyNotify)settings_free);
    return settings;
}

void document_free(struct document *document)
{
    g_key_file_unref(document->file);
    g_clear_pointer(&document->settings, settings_free);
    g_free(document);
}

const char *document_host_of(const char *group)
{
    size_t length = strlen(HOST_GROUP);
    return g_ascii_strncasecmp(group, HOST_GROUP, length) == 0 ? group + length : NULL;
}

/* Without a colon, a name is never an address. */
gboolean document_check_host_name(const char *name, GError **error)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    return (g_ascii_isalnum(*name) && !name[length] && length <= LONGEST_HOST_NAME) ||
           fail(error, ERROR_USAGE,
                "'%s' cannot name a host: use up to %d letters and digits, with . _ or - inside",
                name, LONGEST_HOST_NAME);
}

char *document_name_key(const char *group, const char *key)
{
    return document_host_of(group) ? g_strdup(key) : g_strconcat(group, ".", key, NULL);
}

static gboolean take_key(struct document *document, struct settings *settings, const char *group,
                         const char *key, GError **error)
{
    g_autofree char *name = document_name_key(group, key);
    enum setting_id id;
    if (!setting_find(settings->host, name, &id, error))
        return FALSE;
    if (settings->values[id])
        return fail(error, ERROR_FAILED, "%s is set twice", name);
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
    char **values = settings->values[id] = setting_clean_values(&setting_table[id], typed, error);
    settings->is_set[id] = values && *values;
    return values != NULL;
}

static gboolean take_group(struct document *document, const char *group, GError **error)
{
    struct settings *settings = document->settings;
    const char *host = document_host_of(group);
    if (host) {
        if (!document_check_host_name(host, error))
            return FALSE;
        if (settings_find_host(settings, host))
            return fail(error, ERROR_FAILED, "the host %s is saved twice", host);
        settings = settings_new(host);
        g_ptr_array_add(document->settings->hosts, settings);
    }
    g_auto(GStrv) keys = g_key_file_get_keys(document->file, group, NULL, NULL);
    for (char **key = keys; *key; key++)
        if (!take_key(document, settings, group, *key, error))
            return FALSE;
    return TRUE;
}

static struct document *parse(const char *text, size_t size, GError **error)
{
    OWNED(document) document = g_new0(struct document, 1);
    document->file = g_key_file_new();
    document->settings = settings_new(NULL);
    if (!g_key_file_load_from_data(document->file, text, size, G_KEY_FILE_KEEP_COMMENTS, NULL)) {
        fail(error, ERROR_FAILED,
             "expected [GROUP], KEY=VALUE below one, or a # comment, in UTF-8");
        return NULL;
    }
    g_auto(GStrv) groups = g_key_file_get_groups(document->file, NULL);
    for (char **group = groups; *group; group++)
        if (!take_group(document, *group, error))
            return NULL;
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

struct document *document_read(const char *path, GError **error)
{
    /* After su, HOME may name a folder that is closed to us. */
    g_autoptr(GString) content =
        g_file_test(path, G_FILE_TEST_EXISTS)
            ? encoding_read_file(path, LARGEST_SETTINGS, ERROR_FAILED, error)
            : g_string_new(NULL);
    if (!content)
        return NULL;
    OWNED(document) document = parse(content->str, content->len, NULL);
    if (!document)
        fail_at_line(path, content->str, content->len, error);
    for (size_t i = 0; document && i < document->settings->hosts->len; i++) {
        const struct settings *host = document->settings->hosts->pdata[i];
        if (!host->is_set[SETTING_ADDRESS]) {
            fail(error, ERROR_FAILED, "%s: [host %s] has no address", path, host->host);
            return NULL;
        }
    }
    return g_steal_pointer(&document);
}
