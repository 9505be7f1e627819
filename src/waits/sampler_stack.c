#include "waits/sampler_stack.h"

#include <inttypes.h>
#include <unistd.h>

#include "machine/mapped_file.h"
#include "machine/process.h"
#include "machine/smaps.h"

#define LONGEST_TRUST (200 * MILLISECOND)

struct code_files code_files_make(struct code *code)
{
    return (struct code_files){code, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void code_files_clear(struct code_files *files)
{
    g_clear_pointer(&files->numbers, g_hash_table_unref);
}

static uint32_t file_number(struct code_files *files, int process_fd, const struct mapping *mapping)
{
    if (!mapping->inode)
        return g_str_equal(mapping->name, "[vdso]") ? CODE_VDSO : CODE_GENERATED;
    g_autofree char *key = g_strdup_printf("%" PRIu64 " %" PRIu64 " %s", mapping->device,
                                           mapping->inode, mapping->name);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(files->numbers, key));
    if (number)
        return number;
    number = CODE_FIRST_FILE + g_hash_table_size(files->numbers);
    if (number >= CODE_FILE_LIMIT)
        return CODE_GENERATED;
    code_add_file(files->code, number, mapping->name, mapped_file_open(process_fd, mapping),
                  mapped_file_foreign_root(process_fd));
    g_hash_table_insert(files->numbers, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    return number;
}

struct image_code image_code_make(struct code_files *files, const struct image *about,
                                  bool is_32_bit)
{
    return (struct image_code){.files = files,
                               .regions = g_array_new(FALSE, FALSE, sizeof(struct code_region)),
                               .is_32_bit = is_32_bit,
                               .names = perf_map_new(about)};
}

void image_code_clear(struct image_code *image)
{
    g_clear_pointer(&image->regions, g_array_unref);
    g_clear_pointer(&image->names, perf_map_free);
}

static bool adopt_mappings(struct image_code *image, int process_fd, const GArray *mappings)
{
    g_autoptr(GArray) old = image->regions;
    image->regions = g_array_new(FALSE, FALSE, sizeof(struct code_region));
    for (size_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (mapping->protection[2] != 'x' || mapping->start & LOCATION_GENERATED)
            continue;
        uint32_t file = file_number(image->files, process_fd, mapping);
        struct code_region region = {mapping->start, mapping->end,
                                     location_make(file, mapping->offset, mapping->start)};
        g_array_append_val(image->regions, region);
    }
    return old->len != image->regions->len ||
           (old->len &&
            memcmp(old->data, image->regions->data, old->len * sizeof(struct code_region)) != 0);
}

bool image_code_refresh(struct image_code *image, int tid, int64_t vm, bool has_cause)
{
    int64_t now = clock_now();
    bool seems_fresh = vm == image->vm && now - image->read_at < LONGEST_TRUST;
    if (has_cause ? !allowance_is_left(&image->allowance, now)
                  : seems_fresh || image->allowance.paid_off > now)
        return false;
    int process_fd = process_open(tid);
    if (process_fd < 0)
        return false;
    int64_t began = allowance_clock();
    g_autoptr(GArray) mappings = smaps_read(process_fd, false, NULL);
    /* The thread may have ended meanwhile, and the next one is then to try at once. */
    if (!mappings) {
        close(process_fd);
        return false;
    }
    allowance_spend(&image->allowance, began);
    image->vm = vm;
    bool differs = adopt_mappings(image, process_fd, mappings);
    image->read_at = now;
    image->changed_at = differs ? now : image->changed_at;
    close(process_fd);
    return differs;
}

void image_code_walk(const struct image_code *image, int tid, struct code_walk walk,
                     uint64_t caller, struct code_stack *stack)
{
    stack->depth = 0;
    stack->is_whole = false;
    uint64_t leaf = code_locate(image->regions, walk.at.pc - 1);
    if (leaf && (caller || image->is_32_bit))
        stack->locations[stack->depth++] = leaf;
    walk.regions = image->regions;
    walk.process = &(struct live_memory){.tid = tid};
    walk.at.pc = caller ?: walk.at.pc;
    if (!image->is_32_bit)
        code_unwind(image->files->code, &walk, stack);
}

void image_code_name(const struct image_code *image, struct code_stack *stack)
{
    if (!code_stack_has_generated(stack))
        return;
    perf_map_update(image->names);
    code_name_generated(image->files->code, image->names, stack);
}

bool image_code_doubts(const struct image_code *image, const struct code_stack *stack)
{
    return image->is_32_bit ? !stack->depth : !stack->is_whole;
}
