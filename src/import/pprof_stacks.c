#include "import/pprof_stacks.h"

#include "base/hash.h"
#include "import/mapped_code.h"
#include "symbols/demangle.h"

enum {
    FREE_CALLS = 1 << 20,
    CALLS_FOR_EACH_BYTE = 4,
};

struct place {
    const Pprof__Mapping *mapping;
    const char *path;
    uint32_t module;
    GArray *addresses, *ids; /* of its locations without a name; NULL until there is one */
};

struct pprof_stacks {
    struct pprof_file *file;
    struct frames *frames;
    uint32_t *strings; /* for each of the file's, its index among the frames'; 0 until needed */
    uint32_t *names;   /* the same, demangled */
    /* By id: a struct place, a Pprof__Function, and the innermost frame of a location. */
    GHashTable *places, *functions, *locations;
    GHashTable *children; /* from a node and a frame to a node */
    struct tree_writer tree;
    uint32_t unknown, no_stack; /* frames */
    size_t calls;               /* the nodes of a view, in which each inlined call has one */
};

static void *find(struct pprof_stacks *stacks, GHashTable *table, uint64_t id)
{
    void *found = g_hash_table_lookup(table, GSIZE_TO_POINTER(id));
    stacks->file->mistakes += id && !found;
    return found;
}

static uint32_t intern(struct pprof_stacks *stacks, int64_t index)
{
    const char *text = pprof_file_string(stacks->file, index);
    if (*text && !stacks->strings[index])
        stacks->strings[index] = frames_intern(stacks->frames, text);
    return *text ? stacks->strings[index] : 0;
}

/* A name that differs from the system's has been made readable already. */
static uint32_t intern_name(struct pprof_stacks *stacks, const Pprof__Function *function)
{
    int64_t index = function->name ?: function->system_name;
    const char *text = pprof_file_string(stacks->file, index);
    if (index != function->system_name || !is_mangled(text))
        return intern(stacks, index);
    if (!stacks->names[index]) {
        g_autofree char *name = demangle(text);
        stacks->names[index] = frames_intern(stacks->frames, name);
    }
    return stacks->names[index];
}

static void add_place(struct pprof_stacks *stacks, const Pprof__Mapping *mapping)
{
    struct module module = {intern(stacks, mapping->filename), intern(stacks, mapping->build_id),
                            mapping->has_line_numbers ? MODULE_LINES : MODULE_NAMES, 0};
    struct place place = {mapping, frames_string(stacks->frames, module.path),
                          .module = frames_add_module(stacks->frames, module)};
    g_hash_table_insert(stacks->places, GSIZE_TO_POINTER(mapping->id),
                        g_memdup2(&place, sizeof place));
}

static struct frame describe_address(struct pprof_stacks *stacks, struct frame frame,
                                     const struct place *place)
{
    g_autofree char *name = name_for_address(place ? place->path : "", frame.address);
    frame.kind = FRAME_ADDRESS;
    frame.name = frames_intern(stacks->frames, name);
    return frame;
}

static void add_location(struct pprof_stacks *stacks, const Pprof__Location *location)
{
    const struct place *place = find(stacks, stacks->places, location->mapping_id);
    struct frame frame = {.address = location->address, .module = place ? place->module : 0};
    if (place && frame.address >= place->mapping->memory_start)
        frame.address += place->mapping->file_offset - place->mapping->memory_start;
    uint32_t innermost = 0;
    for (size_t i = location->n_lines; i--;) {
        const Pprof__Line *line = location->lines[i];
        const Pprof__Function *function = find(stacks, stacks->functions, line->function_id);
        frame.name = function ? intern_name(stacks, function) : 0;
        frame.file = function ? intern(stacks, function->filename) : 0;
        frame.line = (uint32_t)CLAMP(line->line, 0, INT32_MAX);
        frame.inlined_into = innermost;
        innermost =
            frames_add(stacks->frames, frame.name ? frame : describe_address(stacks, frame, place));
    }
    innermost = innermost ?: frames_add(stacks->frames, describe_address(stacks, frame, place));
    g_hash_table_insert(stacks->locations, GSIZE_TO_POINTER(location->id),
                        GUINT_TO_POINTER(innermost));
}

static void gather_nameless(struct pprof_stacks *stacks, const Pprof__Location *location)
{
    struct place *place =
        g_hash_table_lookup(stacks->places, GSIZE_TO_POINTER(location->mapping_id));
    if (location->n_lines || !place || location->address < place->mapping->memory_start ||
        location->address >= place->mapping->memory_limit)
        return;
    if (!place->addresses) {
        place->addresses = g_array_new(FALSE, FALSE, sizeof location->address);
        place->ids = g_array_new(FALSE, FALSE, sizeof location->id);
    }
    g_array_append_val(place->addresses, location->address);
    g_array_append_val(place->ids, location->id);
}

static void look_up_nameless(struct pprof_stacks *stacks, const Pprof__Mapping *mapping,
                             struct recording *recording, const struct import_options *options)
{
    struct place *place = g_hash_table_lookup(stacks->places, GSIZE_TO_POINTER(mapping->id));
    g_autoptr(GArray) addresses = g_steal_pointer(&place->addresses);
    g_autoptr(GArray) ids = g_steal_pointer(&place->ids);
    if (!addresses)
        return;
    struct code_mapping code = {mapping->memory_start,
                                mapping->memory_limit,
                                mapping->file_offset,
                                pprof_file_string(stacks->file, mapping->filename),
                                pprof_file_string(stacks->file, mapping->build_id),
                                false};
    OWNED(mapped_code) file = mapped_code_find(&code, addresses, options, recording);
    g_autofree uint32_t *found = file ? mapped_code_resolve(file, addresses, stacks->frames) : NULL;
    for (size_t i = 0; found && i < ids->len; i++)
        g_hash_table_insert(stacks->locations, GSIZE_TO_POINTER(g_array_index(ids, uint64_t, i)),
                            GUINT_TO_POINTER(found[i]));
}

struct pprof_stacks *pprof_stacks_new(struct pprof_file *file, struct recording *recording,
                                      const struct import_options *options)
{
    struct frames *frames = &recording->frames;
    const Pprof__Profile *tables = file->tables;
    struct pprof_stacks *stacks = g_new(struct pprof_stacks, 1);
    *stacks = (struct pprof_stacks){
        .file = file,
        .frames = frames,
        .strings = g_new0(uint32_t, tables->n_strings),
        .names = g_new0(uint32_t, tables->n_strings),
        .places = g_hash_table_new_full(hash_wide_number, NULL, NULL, g_free),
        .functions = g_hash_table_new(hash_wide_number, NULL),
        .locations = g_hash_table_new(hash_wide_number, NULL),
        .children = g_hash_table_new(hash_wide_number, NULL),
        .unknown = frames_add_label(frames, "[unknown]"),
        .no_stack = frames_add_label(frames, "[no stack]"),
    };
    for (size_t i = 0; i < tables->n_mappings; i++)
        add_place(stacks, tables->mappings[i]);
    for (size_t i = 0; i < tables->n_functions; i++)
        g_hash_table_insert(stacks->functions, GSIZE_TO_POINTER(tables->functions[i]->id),
                            tables->functions[i]);
    for (size_t i = 0; i < tables->n_locations; i++)
        gather_nameless(stacks, tables->locations[i]);
    for (size_t i = 0; i < tables->n_mappings; i++)
        look_up_nameless(stacks, tables->mappings[i], recording, options);
    for (size_t i = 0; i < tables->n_locations; i++)
        if (!g_hash_table_contains(stacks->locations, GSIZE_TO_POINTER(tables->locations[i]->id)))
            add_location(stacks, tables->locations[i]);
    return stacks;
}

void pprof_stacks_free(struct pprof_stacks *stacks)
{
    struct tree unfinished = tree_writer_finish(&stacks->tree);
    tree_clear(&unfinished);
    g_hash_table_unref(stacks->places);
    g_hash_table_unref(stacks->functions);
    g_hash_table_unref(stacks->locations);
    g_hash_table_unref(stacks->children);
    g_free(stacks->strings);
    g_free(stacks->names);
    g_free(stacks);
}

static uint32_t find_child(struct pprof_stacks *stacks, uint32_t parent, uint32_t frame)
{
    void *key = hash_key_of_pair(parent, frame);
    uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(stacks->children, key));
    if (node)
        return node;
    node = tree_writer_add(&stacks->tree, parent, frame);
    g_hash_table_insert(stacks->children, key, GUINT_TO_POINTER(node));
    for (; frame; frame = frames_get(stacks->frames, frame)->inlined_into)
        stacks->calls++;
    return node;
}

uint32_t pprof_stacks_add(struct pprof_stacks *stacks, const Pprof__Sample *sample)
{
    uint32_t node = 0;
    for (size_t i = sample->n_location_ids; i--;) {
        uint32_t frame = GPOINTER_TO_UINT(find(stacks, stacks->locations, sample->location_ids[i]));
        node = find_child(stacks, node, frame ?: stacks->unknown);
        if (stacks->calls > MIN(FREE_CALLS + CALLS_FOR_EACH_BYTE * stacks->file->size, INT32_MAX))
            return 0;
    }
    return node ?: find_child(stacks, 0, stacks->no_stack);
}

struct tree pprof_stacks_finish(struct pprof_stacks *stacks)
{
    return tree_writer_finish(&stacks->tree);
}
