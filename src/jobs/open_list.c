#include "base/compare.h"
#include "import/strace/strace.h"
#include "jobs/open.h"

/* A folder of strace's logs stays that, though a recording may have been saved beside them. */
static GPtrArray *list_recordings(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) logs = entries ? strace_list_folder(folder, NULL) : NULL;
    if (!entries || strace_is_family(logs))
        return paths;
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL),
                        *lower = g_ascii_strdown(name, -1);
        if (*name != '.' && g_str_has_suffix(lower, ".lens"))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, compare_texts);
    return paths;
}

GPtrArray *open_list_files(char *const *paths)
{
    GPtrArray *files = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (; *paths; paths++) {
        g_autoptr(GPtrArray) inside = list_recordings(*paths);
        if (!inside->len)
            g_ptr_array_add(files, g_strdup(*paths));
        for (size_t i = 0; i < inside->len; i++)
            g_ptr_array_add(files, g_strdup(inside->pdata[i]));
    }
    return files;
}
