#include "import/heaps/addresses.h"

#include <inttypes.h>

#include "base/hash.h"
#include "import/mapped_code.h"

/* The code of one file at one address. */
struct region {
    struct mapped_code *file; /* NULL if none fits */
    bool was_sought, is_placed;
    GHashTable *frames; /* by address */
};

struct address_book {
    struct recording *recording;
    const struct import_options *options;
    GHashTable *regions, *modules; /* by a description */
    GHashTable *given;             /* frames by address */
};

static GHashTable *address_table_new(void)
{
    return g_hash_table_new(hash_wide_number, NULL);
}

static uint32_t look_up(GHashTable *table, uint64_t address)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, GSIZE_TO_POINTER(address)));
}

static uint32_t put(GHashTable *table, uint64_t address, uint32_t frame)
{
    g_hash_table_insert(table, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(frame));
    return frame;
}

static void free_region(void *item)
{
    struct region *region = item;
    g_clear_pointer(&region->file, mapped_code_free);
    g_hash_table_unref(region->frames);
    g_free(region);
}

struct address_book *address_book_new(struct recording *recording,
                                      const struct import_options *options)
{
    struct address_book book = {
        recording, options, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_region),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), address_table_new()};
    return g_memdup2(&book, sizeof book);
}

void address_book_free(struct address_book *book)
{
    g_hash_table_unref(book->regions);
    g_hash_table_unref(book->modules);
    g_hash_table_unref(book->given);
    g_free(book);
}

static void place_module(struct address_book *book, uint32_t module, uint64_t bias)
{
    g_array_append_vals(book->recording->module_places, &(struct module_place){0, module, bias}, 1);
}

/* Even code in no known file has a module, whose place gives its address back. */
static uint32_t find_module(struct address_book *book, const char *path, uint64_t bias,
                            enum module_detail detail)
{
    struct frames *frames = &book->recording->frames;
    g_autofree char *key = g_strdup_printf("%d %" PRIx64 " %s", detail, bias, path);
    uint32_t module = GPOINTER_TO_UINT(g_hash_table_lookup(book->modules, key));
    if (module)
        return module;
    module = frames_add_module(frames, (struct module){frames_intern(frames, path), 0, detail, 0});
    place_module(book, module, bias);
    g_hash_table_insert(book->modules, g_steal_pointer(&key), GUINT_TO_POINTER(module));
    return module;
}

uint32_t address_book_add_frame(struct address_book *book, const struct given_name *name)
{
    struct frames *frames = &book->recording->frames;
    const char *path = name->path ?: "";
    uint64_t offset = *path ? name->offset : name->address;
    bool is_named = name->function && *name->function;
    g_autofree char *place = is_named ? NULL : name_for_address(path, offset);
    enum module_detail detail = !is_named    ? MODULE_MISSING
                                : name->line ? MODULE_LINES
                                             : MODULE_NAMES;
    struct frame frame = {.address = offset - 1,
                          .kind = is_named ? FRAME_FUNCTION : FRAME_ADDRESS,
                          .line = MIN(name->line, INT32_MAX)};
    frame.name = frames_intern(frames, place ?: name->function);
    frame.file = frames_intern(frames, name->file);
    frame.module = find_module(book, path, name->address - offset, detail);
    return frames_add(frames, frame);
}

static bool is_final(const struct address_book *book, uint32_t frame)
{
    return frame && frames_get(&book->recording->frames, frame)->kind == FRAME_FUNCTION;
}

void address_book_enter(struct address_book *book, const struct given_name *name)
{
    if (!look_up(book->given, name->address))
        put(book->given, name->address, address_book_add_frame(book, name));
}

static struct region *find_region(struct address_book *book, const struct mapping *mapping)
{
    g_autofree char *key = g_strdup_printf("%" PRIx64 " %s", mapping->start, mapping->name);
    struct region *region = g_hash_table_lookup(book->regions, key);
    if (!region) {
        region = g_memdup2(&(struct region){.frames = address_table_new()}, sizeof *region);
        g_hash_table_insert(book->regions, g_steal_pointer(&key), region);
    }
    return region;
}

static void name_in_mapping(struct address_book *book, const struct mapping *mapping,
                            const GArray *addresses, GHashTable *named)
{
    struct frames *frames = &book->recording->frames;
    struct region *region = find_region(book, mapping);
    struct code_mapping code = {mapping->start, mapping->end, mapping->offset,
                                mapping->name,  "",           true};
    if (!region->was_sought)
        region->file = mapped_code_find(&code, addresses, book->options, book->recording);
    region->was_sought = true;
    g_autofree uint32_t *found =
        region->file ? mapped_code_resolve(region->file, addresses, frames) : NULL;
    for (size_t i = 0; i < addresses->len; i++) {
        uint64_t address = g_array_index(addresses, uint64_t, i);
        uint32_t frame = found ? found[i] : 0;
        if (frame && !region->is_placed)
            place_module(book, frames_get(frames, frame)->module, mapped_code_bias(region->file));
        region->is_placed |= frame != 0;
        struct given_name name = {address, address - mapping->start + mapping->offset,
                                  .path = mapping->name};
        frame = frame ?: look_up(region->frames, address);
        put(named, address,
            frame ?: put(region->frames, address, address_book_add_frame(book, &name)));
    }
}

/* Names it now, or puts it among those of its mapping. */
static void sort_address(struct address_book *book, const GArray *mappings, uint64_t address,
                         GHashTable *named, GArray **waiting)
{
    uint32_t frame = look_up(book->given, address);
    const struct mapping *mapping =
        mappings && !is_final(book, frame) ? mappings_find(mappings, address - 1) : NULL;
    if (mapping && *mapping->name) {
        GArray **list = &waiting[mapping - (const struct mapping *)mappings->data];
        *list = *list ?: g_array_new(FALSE, FALSE, sizeof address);
        g_array_append_val(*list, address);
    } else if (!frame) {
        address_book_enter(book, &(struct given_name){.address = address});
        frame = look_up(book->given, address);
        if (!mappings && g_hash_table_size(book->given) == 1)
            recording_add_note(book->recording, NOTE_HINT, NO_IMAGE,
                               "the file has addresses and no mappings; for names, give a copy of "
                               "the process's /proc/PID/maps with --maps");
    }
    put(named, address, frame ?: UINT32_MAX);
}

void address_book_name_stacks(struct address_book *book, const GArray *mappings,
                              struct stack_tree *stacks)
{
    mappings = mappings && mappings->len ? mappings : book->options->mappings;
    size_t count = mappings ? mappings->len : 0;
    struct stack_node *nodes = (struct stack_node *)stacks->nodes->data;
    g_autoptr(GHashTable) named = address_table_new();
    g_autofree GArray **waiting = g_new0(GArray *, count + 1);
    for (size_t i = 1; i < stacks->nodes->len; i++)
        if (!look_up(named, nodes[i].key))
            sort_address(book, mappings, nodes[i].key, named, waiting);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GArray) addresses = waiting[i];
        if (addresses)
            name_in_mapping(book, &g_array_index(mappings, struct mapping, i), addresses, named);
    }
    for (size_t i = 1; i < stacks->nodes->len; i++)
        nodes[i].key = look_up(named, nodes[i].key);
}
