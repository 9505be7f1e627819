#include "heap/names.h"

#include <unistd.h>

#include "heap/advice.h"
#include "heap/remote_modules.h"
#include "machine/machine.h"
#include "probe/heap_reader.h"

struct named_module {
    struct binary *binary; /* NULL until it is needed */
    uint64_t bias;
    uint32_t in_recording; /* 0 until it has a frame */
    bool is_ours, is_placed;
};

struct generated_location {
    uint64_t address;
    uint32_t index;
};

struct namer namer_make(struct frames *frames)
{
    return (struct namer){.binaries = binaries_new(),
                          .remote_modules = remote_modules_new(),
                          .frames = frames,
                          .scripts = script_frames_make(frames),
                          .advice = g_hash_table_new(NULL, NULL)};
}

void namer_clear(struct namer *namer)
{
    binaries_free(namer->binaries);
    g_hash_table_unref(namer->remote_modules);
    script_frames_clear(&namer->scripts);
    g_hash_table_unref(namer->advice);
}

struct image_names *image_names_new(struct perf_map *map)
{
    struct image_names *names = g_new0(struct image_names, 1);
    names->locations = g_array_new(FALSE, TRUE, sizeof(struct location_frames));
    names->modules = g_array_new(FALSE, TRUE, sizeof(struct named_module));
    names->map = map;
    names->generated = g_array_new(FALSE, FALSE, sizeof(struct generated_location));
    return names;
}

void image_names_free(struct image_names *names)
{
    g_array_unref(names->locations);
    g_array_unref(names->modules);
    g_clear_pointer(&names->map, perf_map_free);
    g_array_unref(names->generated);
    g_free(names);
}

static uint32_t label(struct namer *namer, uint32_t *frame, const char *name)
{
    return *frame = *frame ?: frames_add_label(namer->frames, name);
}

static struct heap_module read_module(int state_fd, uint32_t index)
{
    struct heap_scan scan;
    heap_scan_start(&scan, state_fd, HEAP_MODULES, index, index + 1);
    return *(const struct heap_module *)heap_scan_next(&scan);
}

static struct named_module *find_module(struct heap_image *image, struct namer *namer,
                                        uint32_t index)
{
    GArray *modules = image->names->modules;
    g_array_set_size(modules, MAX(modules->len, index + 1));
    struct named_module *named = &g_array_index(modules, struct named_module, index);
    if (!named->binary) {
        struct heap_module module = read_module(image->state_fd, index);
        named->binary =
            image->is_foreign && process_is_remote(image->process_fd)
                ? remote_modules_find(namer->remote_modules, namer->binaries, image, &module)
                : binaries_find(namer->binaries, image, &module);
        named->bias = module.bias;
        named->is_ours = module.role == HEAP_MODULE_OURS;
    }
    return named;
}

/* Resolves those of the batch that are in one module. */
static void resolve_module(struct heap_image *image, struct namer *namer, uint32_t module_index,
                           const struct heap_location *batch, size_t count,
                           struct location_frames *result)
{
    struct named_module *module = find_module(image, namer, module_index);
    if (module->is_ours)
        return;
    g_autofree uint64_t *addresses = g_new(uint64_t, count);
    g_autofree uint32_t *frames = g_new(uint32_t, count);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (batch[i].module == module_index)
            addresses[found++] = batch[i].address - module->bias;
    binary_resolve(module->binary, addresses, found, namer->frames, frames);
    module->in_recording = frames_get(namer->frames, frames[0])->module;
    for (size_t i = 0, k = 0; i < count; i++) {
        if (batch[i].module == module_index) {
            result[i] = (struct location_frames){
                frames[k], frames_without_allocator(namer->frames, frames[k])};
            k++;
        }
    }
}

static uint32_t generated_frame(struct image_names *names, struct namer *namer, uint64_t address)
{
    return perf_map_find(names->map, address, script_frames_find, &namer->scripts)
               ?: label(namer, &namer->no_file_frame, "[generated code]");
}

/* A location keeps its name, and the library makes a new one for the code that is there now. */
static void retire_replaced(struct heap_image *image, struct namer *namer)
{
    struct image_names *names = image->names;
    size_t count = names->generated->len;
    for (size_t i = count; i-- > 0;) {
        struct generated_location at =
            g_array_index(names->generated, struct generated_location, i);
        if (generated_frame(names, namer, at.address) ==
            g_array_index(names->locations, struct location_frames, at.index).frame)
            continue;
        uint64_t offset = heap_entry_offset(image->state_fd, HEAP_LOCATIONS, at.index);
        if (offset && pwrite(image->state_fd, &(uint32_t){true}, sizeof(uint32_t),
                             (off_t)(offset + offsetof(struct heap_location, is_replaced))) > 0)
            g_array_remove_index_fast(names->generated, i);
    }
    if (names->generated->len < count)
        __atomic_add_fetch(&image->head->replacements, 1, __ATOMIC_RELEASE);
}

static void update_map(struct heap_image *image, struct namer *namer)
{
    if (image->names->map && perf_map_update(image->names->map) && !image->is_foreign)
        retire_replaced(image, namer);
}

static uint32_t resolve_generated(struct heap_image *image, struct namer *namer,
                                  struct heap_location location, uint32_t index)
{
    image->names->has_nameless |= !location.address;
    /* Only the recorder that saw it replaced knows what it was. */
    if (location.is_replaced || !location.address || !image->names->map)
        return label(namer, &namer->no_file_frame, "[generated code]");
    struct generated_location added = {location.address, index};
    g_array_append_val(image->names->generated, added);
    return generated_frame(image->names, namer, location.address);
}

static void resolve_batch(struct heap_image *image, struct namer *namer,
                          const struct heap_location *batch, uint32_t first, uint32_t count)
{
    struct location_frames *result =
        &g_array_index(image->names->locations, struct location_frames, first);
    uint32_t module_count = heap_read_count(image->state_fd, HEAP_MODULES);
    g_autofree bool *done = g_new0(bool, module_count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t module = batch[i].module;
        if (module == HEAP_POOL_MODULE) {
            result[i].frame = result[i].leaf_frame = frames_add_label(
                namer->frames, heap_read_name(image->state_fd, (uint32_t)batch[i].address).text);
        } else if (first + i == HEAP_CUT) {
            result[i].frame = result[i].leaf_frame = label(namer, &namer->cut_frame, "[stack cut]");
        } else if (!module || module >= module_count) {
            if (!image->names->generated->len)
                update_map(image, namer);
            result[i].frame = result[i].leaf_frame =
                resolve_generated(image, namer, batch[i], first + i);
        } else if (!done[module]) {
            done[module] = true;
            resolve_module(image, namer, module, batch + i, count - i, result + i);
        }
    }
}

/* A new program enters its executable first. A forked child may not, but its parent did. */
static void check_executable(struct heap_image *image, struct namer *namer)
{
    if (image->names->executable_checked || heap_read_count(image->state_fd, HEAP_MODULES) < 2)
        return;
    struct heap_module module = read_module(image->state_fd, 1);
    image->names->executable_checked = module.token;
    if (!module.token || module.role != HEAP_MODULE_EXECUTABLE)
        return;
    struct binary *binary = find_module(image, namer, 1)->binary;
    if (!g_hash_table_contains(namer->advice, binary))
        g_hash_table_insert(namer->advice, binary, (void *)advice_for_executable(binary));
    image->names->advice = g_hash_table_lookup(namer->advice, binary);
}

void image_names_update(struct heap_image *image, struct namer *namer)
{
    check_executable(image, namer);
    GArray *locations = image->names->locations;
    uint32_t known = locations->len, count = heap_read_count(image->state_fd, HEAP_LOCATIONS);
    /* After the count, since a runtime names its code before that runs. */
    if (image->names->generated->len)
        update_map(image, namer);
    if (count <= known)
        return;
    g_array_set_size(locations, count);
    struct heap_scan scan;
    heap_scan_start(&scan, image->state_fd, HEAP_LOCATIONS, MAX(known, 1), count);
    for (const struct heap_location *batch; (batch = heap_scan_next(&scan));)
        resolve_batch(image, namer, batch, scan.first, scan.count);
}

void image_names_add_notes(struct image_names *names, struct recording *recording)
{
    if (names->map)
        perf_map_add_notes(names->map, recording);
    else if (names->expects_map)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "the functions of scripts have no names on another machine: its "
                           "/tmp/perf-PID.map is not read");
    if (names->has_nameless)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "only the first %d places in generated code are named",
                           HEAP_MOST_GENERATED);
}

void image_names_add_places(struct image_names *names, struct recording *recording, uint32_t image)
{
    for (size_t i = 0; i < names->modules->len; i++) {
        struct named_module *module = &g_array_index(names->modules, struct named_module, i);
        struct module_place place = {image, module->in_recording, module->bias};
        if (place.module && !module->is_placed)
            g_array_append_val(recording->module_places, place);
        module->is_placed = place.module != 0;
    }
}
