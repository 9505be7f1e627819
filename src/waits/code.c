#include "waits/code_state.h"

#include "base/hash.h"
#include "symbols/bus_guard.h"
#include "symbols/script_frames.h"
#include "waits/instructions.h"

#define OFFSET_MASK (((uint64_t)1 << LOCATION_OFFSET_BITS) - 1)

struct code *code_new(void)
{
    struct code *code = g_new(struct code, 1);
    *code = (struct code){
        .files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)code_file_free),
        .rules = g_hash_table_new_full(hash_wide_number, NULL, NULL, g_free),
    };
    frames_init(&code->names);
    g_hash_table_insert(code->files, GUINT_TO_POINTER(CODE_VDSO), code_file_new_vdso());
    return code;
}

void code_free(struct code *code)
{
    g_hash_table_unref(code->files);
    g_hash_table_unref(code->rules);
    frames_clear(&code->names);
    g_free(code);
}

void code_add_file(struct code *code, uint32_t file, const char *path, int fd, int root_fd)
{
    code->last_named = NULL;
    g_hash_table_insert(code->files, GUINT_TO_POINTER(file), code_file_new(path, fd, root_fd));
}

static struct code_file *file_of(const struct code *code, uint64_t location)
{
    return g_hash_table_lookup(code->files, GUINT_TO_POINTER(location_file(location)));
}

struct code_place code_place_of(struct code *code, uint64_t location)
{
    struct code_file *file = file_of(code, location);
    return (struct code_place){file, file ? code_file_address(file, location & OFFSET_MASK) : 0};
}

/* How many regions start at or before the address. */
static size_t count_before(const GArray *regions, uint64_t address)
{
    size_t low = 0;
    for (size_t high = regions->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (g_array_index(regions, struct code_region, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t code_locate(const GArray *regions, uint64_t address)
{
    size_t count = count_before(regions, address);
    if (!count)
        return 0;
    const struct code_region *region = &g_array_index(regions, struct code_region, count - 1);
    return code_region_holds(region, address) ? code_region_locate(region, address) : 0;
}

static struct unwind_rule find_rule(struct code_place place)
{
    struct unwind_rule rule = code_file_rule(place.file, place.address, UNWIND_FP);
    if (rule.kind != UNWIND_NO_DATA)
        return rule;
    bool is_stub = instruction_is_system_call(place.file, place.address);
    return is_stub ? UNWIND_BY_FRAME_SIZE(UNWIND_GUESSED, 0) : UNWIND_BY_FRAME_POINTER;
}

struct unwind_rule code_rule(struct code *code, uint64_t location)
{
    struct unwind_rule *known = g_hash_table_lookup(code->rules, GSIZE_TO_POINTER(location));
    if (known)
        return *known;
    struct code_place place = code_place_of(code, location);
    if (!place.file)
        return UNWIND_BY_FRAME_POINTER;
    known = g_new(struct unwind_rule, 1);
    bus_guard_begin();
    *known = find_rule(place);
    if (!bus_guard_end())
        *known = (struct unwind_rule){.kind = UNWIND_UNREADABLE};
    g_hash_table_insert(code->rules, GSIZE_TO_POINTER(location), known);
    return *known;
}

static struct binary *binary_to_name(struct code *code, struct code_file *file)
{
    if (code->last_named && code->last_named != file)
        binary_trim(code_file_binary(code->last_named));
    code->last_named = file;
    return code_file_binary(file);
}

static int by_location(const void *a, const void *b, void *locations)
{
    uint64_t first = ((const uint64_t *)locations)[*(const size_t *)a];
    uint64_t second = ((const uint64_t *)locations)[*(const size_t *)b];
    return (first > second) - (first < second);
}

void code_resolve(struct code *code, const uint64_t *locations, size_t count, struct frames *frames,
                  uint32_t *result)
{
    g_autofree size_t *order = g_new(size_t, count + 1);
    g_autofree uint64_t *addresses = g_new(uint64_t, count);
    g_autofree uint32_t *found = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_location, (void *)locations);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct code_file *file = file_of(code, locations[order[first]]);
        for (; end < count && file_of(code, locations[order[end]]) == file; end++)
            addresses[end] = code_place_of(code, locations[order[end]]).address;
        uint32_t label = file ? 0 : frames_add_label(frames, "[generated code]");
        if (file)
            binary_resolve(binary_to_name(code, file), addresses + first, end - first, frames,
                           found + first);
        for (size_t i = first; i < end; i++)
            result[order[i]] = file ? found[i] : label;
    }
    struct script_frames scripts = script_frames_make(frames);
    for (size_t i = 0; i < count; i++)
        if (location_is_named(locations[i]))
            result[i] =
                script_frames_find(&scripts, frames_string(&code->names, (uint32_t)locations[i]));
    script_frames_clear(&scripts);
}

/* A file's variables follow its code, with no other file's code between them. */
uint64_t code_locate_variable(struct code *code, const GArray *regions, uint64_t address)
{
    for (size_t i = count_before(regions, address); i-- > 0;) {
        const struct code_region *region = &g_array_index(regions, struct code_region, i);
        struct code_place place = code_place_of(code, region->location);
        if (!place.file)
            continue;
        uint64_t variable = place.address + (address - region->start);
        return variable <= OFFSET_MASK && code_file_has_variable(place.file, variable)
                   ? location_make(location_file(region->location), variable, 0)
                   : 0;
    }
    return 0;
}

char *code_variable_name(struct code *code, uint64_t location, uint64_t *offset)
{
    struct code_file *file = file_of(code, location);
    return file ? binary_name_variable(binary_to_name(code, file), location & OFFSET_MASK, offset)
                : NULL;
}
