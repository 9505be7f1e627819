#include "view/format.h"

#include "base/suggest.h"

const struct format formats[] = {
    {"top", "the largest functions, by themselves and with their callees", top_write,
     .shows_notes = true, .has_rows = true, .has_series = true, .path_shape = PATHS_TOTAL},
    {"tree", "the call tree, from the root down", tree_write, .shows_notes = true, .has_rows = true,
     .has_series = true, .path_shape = PATHS_FOLDED_TREE},
    {"json",
     "the whole tree, for programs",
     json_write,
     {".json"},
     .shows_notes = true,
     .has_series = true},
    {"csv",
     "every function, for spreadsheets",
     csv_write,
     {".csv"},
     .has_rows = true,
     .has_series = true,
     .path_shape = PATHS_TOTAL},
    {"folded", "one line for each path", folded_write, .suffixes = {".folded", ".collapsed"}},
    {"pprof", "for go tool pprof", pprof_write, .suffixes = {".pb.gz", ".pprof"},
     .all_metrics = true, .by_address = true, .binary = true},
    {"flame", "a flame graph in SVG, which zooms and searches", flame_write, .suffixes = {".svg"},
     .shows_notes = true, .path_shape = PATHS_FOLDED_TREE},
    {"graph", "a call graph in SVG, laid out by Graphviz", graph_write, .shows_notes = true,
     .has_rows = true, .path_shape = PATHS_FOLDED_TREE},
    {"html", "the web page's views, in one file", html_write, .suffixes = {".html", ".htm"},
     .all_metrics = true, .shows_notes = true, .is_page = true, .path_shape = PATHS_TOTAL},
    {"heap_dump", "live stacks as addresses in JSON; with -x, each block", heap_dump_write,
     .dumps_heap = true},
    {"paths", "files: sorted paths, one a line", paths_write, .only_files = true,
     .path_shape = PATHS_TOTAL},
    {"accesses", "files: who touched each path, and how", accesses_write, .shows_notes = true,
     .has_rows = true, .all_profiles = true, .only_files = true, .path_shape = PATHS_TOTAL},
    {"depfile", "files: a rule for make and ninja", depfile_write, .suffixes = {".d"},
     .only_files = true, .path_shape = PATHS_TOTAL},
    {"tar", "files: what the command needs, to run it elsewhere", tar_write, .suffixes = {".tar"},
     .is_private = true, .binary = true, .all_profiles = true, .only_files = true,
     .path_shape = PATHS_TOTAL},
    {"tar.gz", "files: the same, compressed", tar_gzip_write, .suffixes = {".tar.gz", ".tgz"},
     .is_private = true, .binary = true, .all_profiles = true, .only_files = true,
     .path_shape = PATHS_TOTAL},
    {"trace", "files: a timeline of the processes, for Perfetto", trace_write,
     .suffixes = {".trace"}, .only_files = true, .path_shape = PATHS_TOTAL},
    {"trace_inputs", "files: the process tree in JSON, with each one's files", trace_inputs_write,
     .all_profiles = true, .only_files = true, .path_shape = PATHS_TOTAL},
    {0},
};

const struct format *format_find(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct format *format = formats; format->name; format++) {
        if (g_ascii_strcasecmp(format->name, name) == 0)
            return format;
        g_ptr_array_add(names, (void *)format->name);
    }
    fail_unknown(error, "format", name, names);
    return NULL;
}

const struct format *format_for_path(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    for (const struct format *format = formats; format->name; format++)
        for (size_t i = 0; i < G_N_ELEMENTS(format->suffixes) && format->suffixes[i]; i++)
            if (g_str_has_suffix(lower, format->suffixes[i]))
                return format;
    return NULL;
}
