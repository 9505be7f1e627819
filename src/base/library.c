#include "base/library.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"

static gboolean prepare_folder(const char *folder, GError **error)
{
    struct stat status;
    struct statvfs mount;
    if ((mkdir(folder, 0755) != 0 && errno != EEXIST) || lstat(folder, &status) != 0 ||
        statvfs(folder, &mount) != 0)
        return fail_errno(error, "%s", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 022)
        return fail(error, ERROR_FAILED, "%s is not a folder of this user alone", folder);
    if (mount.f_flag & ST_NOEXEC)
        return fail(error, ERROR_FAILED, "%s is mounted noexec", folder);
    if (strpbrk(folder, ": $"))
        return fail(error, ERROR_FAILED, "LD_PRELOAD cannot name %s", folder);
    return (status.st_mode & 0777) == 0755 || chmod(folder, 0755) == 0 ||
           fail_errno(error, "%s", folder);
}

static gboolean write_library(const char *path, const char *bytes, size_t size, GError **error)
{
    g_autofree char *found = NULL;
    size_t found_size;
    if (g_file_get_contents(path, &found, &found_size, NULL) && found_size == size &&
        memcmp(found, bytes, size) == 0)
        return TRUE;
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0644,
                                    error) &&
           (chmod(path, 0644) == 0 || fail_errno(error, "%s", path));
}

char *library_name(const char *prefix, const char *bytes, size_t size)
{
    return g_strdup_printf("%s%08lx.so", prefix, crc32_z(0, (const Bytef *)bytes, size));
}

char *library_install(const char *prefix, const char *bytes, size_t size, GError **error)
{
    const char *const parents[] = {"/tmp", "/var/tmp", "/dev/shm", g_get_tmp_dir(),
                                   g_get_user_cache_dir()};
    g_autofree char *name = library_name(prefix, bytes, size);
    g_autoptr(GError) first_failure = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
        g_autofree char *folder = g_strdup_printf("%s/proclens-%u", parents[i], geteuid());
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GError **failure = first_failure ? NULL : &first_failure;
        if (prepare_folder(folder, failure) && write_library(path, bytes, size, failure))
            return g_steal_pointer(&path);
    }
    fail(error, ERROR_FAILED, "no place for the preloaded library (%s); set TMPDIR to one",
         first_failure->message);
    return NULL;
}
