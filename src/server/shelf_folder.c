#include "server/shelf_folder.h"

#include "base/file.h"
#include "base/settings.h"

#define SUFFIX ".lens"

char *shelf_folder(GError **error)
{
    OWNED(settings) settings = settings_read(error);
    return settings ? g_strdup(*settings->values[SETTING_RECORDINGS]) : NULL;
}

char *shelf_folder_make(GError **error)
{
    g_autofree char *folder = shelf_folder(error);
    return folder && folder_make_private(folder, error) ? g_steal_pointer(&folder) : NULL;
}

char *shelf_id_of(const char *file_name)
{
    if (*file_name == '.' || strchr(file_name, '/') || !g_str_has_suffix(file_name, SUFFIX))
        return NULL;
    GString *id = g_string_new(NULL);
    for (size_t i = 0, length = strlen(file_name) - strlen(SUFFIX); i < length; i++) {
        char byte = file_name[i];
        if (g_ascii_isalnum(byte) || (i && strchr("-._", byte)))
            g_string_append_c(id, byte);
        else
            g_string_append_printf(id, "~%02X", (unsigned char)byte);
    }
    return g_string_free(id, FALSE);
}

char *shelf_path_of(const char *folder, const char *id)
{
    g_autofree char *escaped = g_strdelimit(g_strconcat(id, SUFFIX, NULL), "~", '%');
    g_autofree char *name = g_uri_unescape_string(escaped, NULL);
    g_autofree char *again = name ? shelf_id_of(name) : NULL;
    return g_strcmp0(again, id) == 0 ? g_build_filename(folder, name, NULL) : NULL;
}

bool shelf_is_file(const char *path, struct stat *status)
{
    return lstat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool shelf_is_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_dev == now->st_dev && before->st_ino == now->st_ino &&
           before->st_size == now->st_size && before->st_ctim.tv_sec == now->st_ctim.tv_sec &&
           before->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}
