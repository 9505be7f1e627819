#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/settings_document.h"

/* A folder need not be there yet. */
static gboolean check_fit(const struct setting *setting, const char *path, GError **error)
{
    if (setting->kind == SETTING_TEXT)
        return TRUE;
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (setting->kind == SETTING_PROGRAM)
        return (!is_folder && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) ||
               fail(error, ERROR_USAGE, "%s: %s is not a program", setting->name, path);
    return is_folder || !g_file_test(path, G_FILE_TEST_EXISTS) ||
           fail(error, ERROR_USAGE, "%s: %s is not a folder", setting->name, path);
}

/* The group and the key as the file spells them, or else as it is to. */
static char **find_place(GKeyFile *file, const char *host_group, const char *name)
{
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        if (host_group ? !g_str_equal(*group, host_group) : document_host_of(*group) != NULL)
            continue;
        g_auto(GStrv) keys = g_key_file_get_keys(file, *group, NULL, NULL);
        for (char **key = keys; *key; key++) {
            g_autofree char *spelt = document_name_key(*group, *key);
            if (g_ascii_strcasecmp(spelt, name) == 0)
                return g_strdupv((char *[]){*group, *key, NULL});
        }
    }
    return host_group ? g_strdupv((char *[]){(char *)host_group, (char *)name, NULL})
                      : g_strsplit(name, ".", 2);
}

static gboolean change_key(struct document *document, const char *host_group, enum setting_id id,
                           char *const *typed, GError **error)
{
    const struct setting *setting = &setting_table[id];
    g_auto(GStrv) values = setting_clean_values(setting, typed, error);
    if (!values)
        return FALSE;
    for (char **value = values; *value; value++)
        if (!check_fit(setting, *value, error))
            return FALSE;
    g_auto(GStrv) place = find_place(document->file, host_group, setting->name);
    const char *group = place[0], *key = place[1];
    if (!*values && id == SETTING_ADDRESS)
        g_key_file_remove_group(document->file, group, NULL);
    else if (!*values)
        g_key_file_remove_key(document->file, group, key, NULL);
    else if (setting->kind == SETTING_FOLDERS)
        g_key_file_set_string_list(document->file, group, key, (const char *const *)values,
                                   g_strv_length(values));
    else
        g_key_file_set_string(document->file, group, key, *values);
    return TRUE;
}

static char *find_host_group(const struct document *document, const char *host, bool may_add,
                             GError **error)
{
    const struct settings *saved = settings_find_host(document->settings, host);
    g_auto(GStrv) groups = g_key_file_get_groups(document->file, NULL);
    for (char **group = groups; saved && *group; group++)
        if (g_strcmp0(document_host_of(*group), saved->host) == 0)
            return g_strdup(*group);
    if (!may_add)
        settings_fail_unsaved(host, error);
    return may_add && document_check_host_name(host, error) ? g_strconcat(HOST_GROUP, host, NULL)
                                                            : NULL;
}

static gboolean rewrite(const char *host, char **const changes[SETTING_COUNT], GError **error)
{
    g_autofree char *path = settings_path_of("config");
    OWNED(document) document = document_read(path, error);
    if (!document)
        return FALSE;
    bool saves = changes[SETTING_ADDRESS] && *changes[SETTING_ADDRESS];
    g_autofree char *group = host ? find_host_group(document, host, saves, error) : NULL;
    if (host && !group)
        return FALSE;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (changes[id] && !change_key(document, group, id, changes[id], error))
            return FALSE;
    size_t size;
    g_autofree char *text = g_key_file_to_data(document->file, &size, NULL);
    if (size > LARGEST_SETTINGS)
        return fail(error, ERROR_TOO_LARGE, "%s would be over %zu KiB", path,
                    LARGEST_SETTINGS >> 10);
    return file_replace(path, text, size, error);
}

gboolean settings_change(const char *host, char **const changes[SETTING_COUNT], GError **error)
{
    g_autofree char *folder = settings_path_of(NULL);
    if (!folder_make_private(folder, error))
        return FALSE;
    /* Of two changes at once, the second has to read what the first wrote. */
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    gboolean changed = rewrite(host, changes, error);
    flock(lock, LOCK_UN);
    close(lock);
    return changed;
}
