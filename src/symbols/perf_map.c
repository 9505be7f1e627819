#include "symbols/perf_map.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/process.h"
#include "symbols/perf_map_file.h"

enum {
    LONGEST_LINE = 4096,
    MOST_ENTRIES = 1 << 20,
    MOST_ANCESTORS = 4,
};

/* Few names are ever asked for, so they stay in the file. */
struct entry {
    uint64_t start, end;
    uint32_t line;   /* its offset in the file */
    uint32_t number; /* from the namer; 0 until it is asked for */
};

struct perf_map {
    struct perf_map_file file;
    GTree *entries; /* they never overlap */
    int64_t offset; /* of the first byte that is not used yet */
    bool is_in_long_line, is_full;
    const struct runtime *runtime; /* or NULL */
    bool has_second_flag;
    struct perf_map *parent; /* of a forked child, which runs code that was named there */
};

static const struct runtime {
    const char *files; /* an extended pattern for the executable's name */
    const char *advice;
    const char *second_flag, *second_advice; /* the flag is a pattern too */
} runtimes[] = {
    {"python3.@(1[2-9]|[2-9][0-9])*([dt])",
     "to see Python's functions in the stacks, run it with -X perf or PYTHONPERFSUPPORT=1", NULL,
     NULL},
    {"node?(js)",
     "to see JavaScript's functions in the stacks, run node with --perf-basic-prof "
     "--interpreted-frames-native-stack",
     "*--interpreted?frames?native?stack*",
     "JavaScript functions that are not compiled yet are missing from the stacks; run node with "
     "--interpreted-frames-native-stack too"},
};

static const struct runtime *find_runtime(const char *executable)
{
    for (size_t i = 0; executable && i < G_N_ELEMENTS(runtimes); i++)
        if (fnmatch(runtimes[i].files, text_base_name(executable), FNM_EXTMATCH) == 0)
            return &runtimes[i];
    return NULL;
}

bool perf_map_is_expected(const char *executable)
{
    return find_runtime(executable);
}

static bool any_matches(char **words, const char *pattern)
{
    while (words && *words && fnmatch(pattern, *words, 0) != 0)
        words++;
    return words && *words;
}

/* Ranges that overlap count as equal. */
static int compare_ranges(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const struct entry *first = a, *second = b;
    return (first->start >= second->end) - (first->end <= second->start);
}

static struct perf_map *map_new(int pid, uint64_t start_ticks, int process_fd, int ancestors)
{
    struct perf_map *map = g_new(struct perf_map, 1);
    *map = (struct perf_map){.file = perf_map_file_make(pid, start_ticks, process_fd),
                             .entries = g_tree_new_full(compare_ranges, NULL, g_free, NULL)};
    struct process_stat own, parent;
    if (!ancestors || process_fd < 0 || !process_read_stat(process_fd, &own) || !own.stack_start)
        return map;
    int parent_fd = process_open(own.parent_pid);
    if (parent_fd < 0)
        return map;
    /* Only an exec moves the stack. */
    if (process_read_stat(parent_fd, &parent) && parent.stack_start == own.stack_start)
        map->parent = map_new(own.parent_pid, parent.start_ticks, parent_fd, ancestors - 1);
    close(parent_fd);
    return map;
}

struct perf_map *perf_map_new(const struct image *about)
{
    int process_fd = perf_map_open_process(about->pid, about->start_ticks);
    struct perf_map *map = map_new(about->pid, about->start_ticks, process_fd, MOST_ANCESTORS);
    map->runtime = find_runtime(about->executable);
    if (map->runtime && map->runtime->second_flag) {
        g_auto(GStrv) environment = process_read_list(process_fd, "environ");
        map->has_second_flag = any_matches(about->arguments, map->runtime->second_flag) ||
                               any_matches(environment, map->runtime->second_flag);
    }
    if (process_fd >= 0)
        close(process_fd);
    return map;
}

void perf_map_free(struct perf_map *map)
{
    g_clear_pointer(&map->parent, perf_map_free);
    perf_map_file_clear(&map->file);
    g_tree_unref(map->entries);
    g_free(map);
}

/* Returns the name; NULL if the line is damaged. */
static char *parse_line(char *line, struct entry *entry)
{
    char *size, *name;
    entry->start = g_ascii_strtoull(line, &size, 16);
    entry->end = entry->start + g_ascii_strtoull(size, &name, 16);
    if (size == line || *name != ' ' || entry->end <= entry->start)
        return NULL;
    return *g_strstrip(name) ? name : NULL;
}

/* What it overlaps was freed, and so goes altogether. Returns whether that had been asked for. */
static bool add_entry(struct perf_map *map, struct entry entry)
{
    bool replaces = false;
    for (struct entry *old; (old = g_tree_lookup(map->entries, &entry));) {
        replaces |= old->number != 0;
        g_tree_remove(map->entries, old);
    }
    if (g_tree_nnodes(map->entries) < MOST_ENTRIES) {
        struct entry *added = g_memdup2(&entry, sizeof entry);
        g_tree_insert(map->entries, added, added);
    } else {
        map->is_full = true;
    }
    return replaces;
}

/* A last line without its end waits for the next time. Returns whether there may be more. */
static bool read_lines(struct perf_map *map, bool *replaces)
{
    char text[4 * LONGEST_LINE], *line = text;
    ssize_t size = pread(map->file.fd, text, sizeof text, map->offset);
    if (size <= 0)
        return false;
    for (char *end; (end = memchr(line, '\n', (size_t)(text + size - line))); line = end + 1) {
        *end = '\0';
        struct entry entry = {.line = (uint32_t)(map->offset + (line - text))};
        if (!map->is_in_long_line && end - line < LONGEST_LINE && parse_line(line, &entry))
            *replaces |= add_entry(map, entry);
        map->is_in_long_line = false;
    }
    map->is_in_long_line |= text + size - line >= LONGEST_LINE;
    map->offset += map->is_in_long_line ? size : line - text;
    return size == sizeof text;
}

static bool forget_all(struct perf_map *map)
{
    g_tree_remove_all(map->entries);
    map->offset = 0;
    map->is_in_long_line = false;
    return true;
}

bool perf_map_update(struct perf_map *map)
{
    if (!perf_map_file_open(&map->file))
        return false;
    int64_t size = lseek(map->file.fd, 0, SEEK_END);
    /* Names that cannot be kept up to date would turn wrong. */
    if (size > PERF_MAP_LARGEST) {
        map->is_full = true;
        return map->offset && forget_all(map);
    }
    bool replaces = size < map->offset && forget_all(map);
    while (map->offset < size && read_lines(map, &replaces))
        continue;
    return replaces;
}

bool perf_map_is_open(const struct perf_map *map)
{
    return map->file.fd >= 0;
}

static uint32_t name_entry(const struct perf_map *map, const struct entry *entry,
                           perf_map_namer *namer, void *context)
{
    char line[LONGEST_LINE];
    ssize_t size = pread(map->file.fd, line, sizeof line, entry->line);
    char *end = size > 0 ? memchr(line, '\n', (size_t)size) : NULL;
    if (!end)
        return 0;
    *end = '\0';
    struct entry now;
    const char *name = parse_line(line, &now);
    return name && now.start == entry->start ? namer(context, name) : 0;
}

uint32_t perf_map_find(struct perf_map *map, uint64_t address, perf_map_namer *namer, void *context)
{
    struct entry *entry =
        g_tree_lookup(map->entries, &(struct entry){.start = address, .end = address + 1});
    if (entry)
        return entry->number = entry->number ?: name_entry(map, entry, namer, context);
    if (!map->parent)
        return 0;
    /* Once is enough: what the parent generates after the fork is not in the child. */
    if (!perf_map_is_open(map->parent))
        perf_map_update(map->parent);
    return perf_map_find(map->parent, address, namer, context);
}

static bool has_file(struct perf_map *map)
{
    return perf_map_file_open(&map->file) || (map->parent && has_file(map->parent));
}

void perf_map_add_notes(struct perf_map *map, struct recording *recording)
{
    const struct runtime *runtime = map->runtime;
    bool is_found = runtime && has_file(map);
    if (map->is_full)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "some generated code has no name: /tmp/perf-PID.map grew past 1 GiB "
                           "or a million functions");
    else if (map->file.refusal)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE, "/tmp/perf-%d.map was not used: it %s",
                           (int)map->file.own_pid, map->file.refusal);
    else if (runtime && !is_found)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE, "%s", runtime->advice);
    else if (runtime && runtime->second_flag && !map->has_second_flag)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE, "%s", runtime->second_advice);
}
