#include "view/rule_files.h"

#include <unistd.h>

#include "base/compare.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/settings.h"
#include "view/rules.h"

#define SUFFIX ".rules"
#define LONGEST_NAME 100

static char *path_of(const char *name, GError **error)
{
    if (rules_find_builtin(name)) {
        fail(error, ERROR_USAGE, "'%s' is the name of built-in rules", name);
        return NULL;
    }
    if (!*name || *name == '.' || strchr(name, '/') || strlen(name) > LONGEST_NAME) {
        fail(error, ERROR_USAGE, "a name has 1 to %d bytes, no slash, and no dot at its start",
             LONGEST_NAME);
        return NULL;
    }
    g_autofree char *below = g_strconcat("rules/", name, SUFFIX, NULL);
    return settings_path_of(below);
}

static char *existing_path_of(const char *name, GError **error)
{
    g_autofree char *path = path_of(name, NULL);
    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);
    fail(error, ERROR_ABSENT, "you have no rules named '%s'", name);
    return NULL;
}

bool rule_file_exists(const char *name)
{
    g_autofree char *path = existing_path_of(name, NULL);
    return path != NULL;
}

GPtrArray *rule_files_list(void)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = settings_path_of("rules");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *file; folder && (file = g_dir_read_name(folder));) {
        if (!g_str_has_suffix(file, SUFFIX))
            continue;
        g_autofree char *name = g_strndup(file, strlen(file) - strlen(SUFFIX));
        if (rule_file_exists(name))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_sort(names, compare_texts);
    return names;
}

GString *rule_file_read(const char *name, GError **error)
{
    g_autofree char *path = existing_path_of(name, error);
    return path ? encoding_read_file(path, RULES_LARGEST_FILE, ERROR_USAGE, error) : NULL;
}

gboolean rule_file_delete(const char *name, GError **error)
{
    g_autofree char *path = existing_path_of(name, error);
    return path && (unlink(path) == 0 || fail_errno(error, "cannot delete %s", path));
}

gboolean rule_file_write(const char *name, const char *text, GError **error)
{
    g_autofree char *path = path_of(name, error), *folder = settings_path_of("rules");
    OWNED(rules) rules = path ? rules_parse(name, text, strlen(text), error) : NULL;
    return rules && folder_make_private(folder, error) &&
           file_replace(path, text, strlen(text), error);
}
