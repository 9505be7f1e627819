#include "view/answers/source_file.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum {
    LARGEST_FILE = 16 << 20
};

static bool has_source_suffix(const char *path)
{
    static const char *const suffixes[] = {
        ".c",   ".h",   ".cc",    ".cpp", ".cxx", ".c++", ".hh",  ".hpp", ".hxx",
        ".h++", ".tcc", ".inl",   ".ipp", ".cu",  ".m",   ".mm",  ".s",   ".rs",
        ".go",  ".zig", ".swift", ".f",   ".f90", ".py",  ".pyx", NULL,
    };
    g_autofree char *suffix = g_ascii_strdown(path ? strrchr(path, '.') ?: "" : "", -1);
    return g_strv_contains(suffixes, suffix);
}

/* A link with the name of a source file could lead anywhere. */
static bool is_source(int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *target = g_file_read_link(link, NULL);
    return has_source_suffix(target);
}

static char **read_lines(int fd, size_t size)
{
    g_autofree char *bytes = g_malloc0(size + 1);
    if (read(fd, bytes, size) < 0)
        return NULL;
    const char *start = g_str_has_prefix(bytes, "\xef\xbb\xbf") ? bytes + 3 : bytes;
    char **lines = g_strsplit_set(g_strchomp((char *)start), "\n", -1);
    for (char **line = lines; *line; line++)
        g_strchomp(*line);
    return lines;
}

struct source_file source_file_read(const char *path)
{
    struct stat status;
    if (!g_path_is_absolute(path))
        return (struct source_file){.why_not = "its path is relative to where it was built"};
    if (!has_source_suffix(path))
        return (struct source_file){.why_not = "its name lacks the suffix of a source file"};
    int fd = file_open_located(open(path, O_PATH | O_CLOEXEC), &status);
    if (fd < 0)
        return (struct source_file){.why_not = "no such regular file can be read on this machine"};
    struct source_file file = {0};
    if (!is_source(fd))
        file.why_not = "it is a link to something that is no source file";
    else if (status.st_size > LARGEST_FILE)
        file.why_not = "it is larger than 16 MiB";
    else if (!(file.lines = read_lines(fd, (size_t)status.st_size)))
        file.why_not = "reading it failed";
    else
        file.modified = CLAMP(status.st_mtime, 0, UINT32_MAX) * G_GINT64_CONSTANT(1000000000);
    close(fd);
    return file;
}
