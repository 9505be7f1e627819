/*
 * Finds executable mappings in the kernel's own tree, so that they are right even for a process
 * that is gone before the tracer hears of it. The helper for that may be called only once while
 * interrupts are off, so the tree is read directly, with no lock, and each answer is checked.
 */
#pragma once

#include "target/waits/paths.h"

#define DEEPEST_TREE 8
/* More than this would keep interrupts off for too long, so the tracer asks for them instead. */
#define MOST_MAPPINGS_ON_THE_SPOT 512

struct file_identity {
    uint64_t inode, number, size;
    uint32_t generation, modified_nanoseconds;
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 16384);
    __type(key, struct file_identity);
    __type(value, uint32_t);
} files SEC(".maps");

INLINE uint32_t modified_nanoseconds(const struct inode *inode)
{
    const struct inode___before_6_11 *older = (const void *)inode;
    const struct inode___before_6_7 *oldest = (const void *)inode;
    if (bpf_core_field_exists(inode->i_mtime_nsec))
        return BPF_CORE_READ(inode, i_mtime_nsec);
    return bpf_core_field_exists(older->__i_mtime) ? BPF_CORE_READ(older, __i_mtime.tv_nsec)
                                                   : BPF_CORE_READ(oldest, i_mtime.tv_nsec);
}

/* The number of a file that is mapped at `scratch->region`. It is CODE_GENERATED on failure. */
GLOBAL int file_number(struct scratch *scratch, uint64_t address)
{
    if (!scratch)
        return CODE_GENERATED;
    const struct file *file = (const struct file *)address;
    const struct inode *inode = BPF_CORE_READ(file, f_inode);
    struct file_identity identity = {
        (uint64_t)inode, BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_size),
        BPF_CORE_READ(inode, i_generation), modified_nanoseconds(inode)};
    const uint32_t *number = bpf_map_lookup_elem(&files, &identity);
    if (number)
        return (int)*number;
    struct file_event *event = &scratch->file;
    event->type = EVENT_FILE;
    event->file = __sync_fetch_and_add(&control.last_file, 1) + 1;
    event->pid = scratch->pid;
    event->start = scratch->region.start;
    event->end = scratch->region.end;
    event->size = identity.size;
    event->modified_nanoseconds = identity.modified_nanoseconds;
    path_read(scratch, file, &event->path);
    if (event->file >= CODE_FILE_LIMIT || !send(event, SIZE_WITH_PATH(event), true))
        return CODE_GENERATED;
    bpf_map_update_elem(&files, &identity, &(uint32_t){event->file}, BPF_NOEXIST);
    return (int)event->file;
}

/*
 * Goes from `scratch->node` to the child that covers an address, and lowers `scratch->last` to the
 * end of its range. Returns whether that is a node too. A node's pointer has its type in bits 3-6.
 */
GLOBAL int tree_descend(struct scratch *scratch, uint64_t address)
{
    enum {
        LEAF = 1,
        WITH_GAPS = 3
    };
    if (!scratch)
        return false;
    unsigned type = scratch->node >> 3 & 0xf;
    const char *node = (const char *)(scratch->node & ~(uint64_t)0xff);
    uint64_t slots = type == WITH_GAPS ? bpf_core_field_offset(struct maple_arange_64, slot)
                                       : bpf_core_field_offset(struct maple_range_64, slot);
    uint64_t pivots = bpf_core_field_offset(struct maple_range_64, pivot);
    bpf_probe_read_kernel(scratch->pivots, sizeof scratch->pivots, node + pivots);
    uint64_t index = 0;
    for (; index < sizeof scratch->pivots / 8 && pivots + index * 8 < slots; index++) {
        if (scratch->pivots[index] >= address) {
            scratch->last = scratch->pivots[index];
            break;
        }
        if (index && !scratch->pivots[index])
            break;
    }
    scratch->node = kernel_word(node + slots + index * 8);
    return type > LEAF && type <= WITH_GAPS;
}

/* Fills `scratch->region` if the address is in code. `scratch->last` ends its mapping or gap. */
GLOBAL int region_find(struct scratch *scratch, uint64_t address)
{
    if (!scratch)
        return false;
    struct mm_struct *mm = (struct mm_struct *)scratch->mm;
    scratch->node = (uint64_t)BPF_CORE_READ(mm, mm_mt.ma_root);
    scratch->last = UINT64_MAX;
    for (int depth = 0; depth < DEEPEST_TREE && tree_descend(scratch, address); depth++)
        continue;
    const struct vm_area_struct *area = (const struct vm_area_struct *)scratch->node;
    if (!area || !(BPF_CORE_READ(area, vm_flags) & VM_EXEC) || BPF_CORE_READ(area, vm_mm) != mm)
        return false;
    struct code_region *region = &scratch->region;
    region->start = BPF_CORE_READ(area, vm_start);
    region->end = BPF_CORE_READ(area, vm_end);
    if (!code_region_holds(region, address))
        return false;
    uint64_t mapped = (uint64_t)BPF_CORE_READ(area, vm_file);
    uint32_t file = mapped ? file_number(scratch, mapped)
                    : region->start == (uint64_t)BPF_CORE_READ(mm, context.vdso) ? CODE_VDSO
                                                                                 : CODE_GENERATED;
    uint64_t offset = mapped ? BPF_CORE_READ(area, vm_pgoff) << PAGE_BITS : 0;
    region->location = location_make(file, offset, region->start);
    return true;
}

INLINE void regions_flush(struct scratch *scratch)
{
    uint64_t size = at_most(scratch->region_count, REGIONS_PER_EVENT) * sizeof(struct code_region);
    send_or_count(&scratch->regions, offsetof(struct regions_event, regions) + size);
    scratch->region_count = 0;
}

static long regions_step(uint32_t index UNUSED, struct scratch **context)
{
    struct scratch *scratch = *context;
    uint64_t address = scratch->last + 1;
    if (region_find(scratch, address)) {
        uint64_t place = at_most(scratch->region_count++, REGIONS_PER_EVENT - 1);
        scratch->regions.regions[place] = scratch->region;
        if (scratch->region_count == REGIONS_PER_EVENT)
            regions_flush(scratch);
    }
    return scratch->last == UINT64_MAX || scratch->last < address;
}

GLOBAL int regions_send(struct scratch *scratch, uint32_t image)
{
    if (!scratch)
        return 0;
    scratch->regions.type = EVENT_REGIONS;
    scratch->regions.image = image;
    scratch->region_count = scratch->last = 0;
    const struct mm_struct *mm = (const struct mm_struct *)scratch->mm;
    uint32_t mappings = BPF_CORE_READ(mm, map_count);
    struct scratch *context = scratch;
    bpf_loop(2 * mappings + 16, regions_step, &context, 0);
    regions_flush(scratch);
    return 0;
}

/* It changes whenever the mappings do. Before Linux 6.4 it misses a swap of equal sizes. */
INLINE uint64_t mappings_version(struct mm_struct *mm)
{
    const struct mm_struct___since_6_14 *newer = (const void *)mm;
    const struct mm_struct___since_6_4 *older = (const void *)mm;
    if (bpf_core_field_exists(newer->mm_lock_seq))
        return newer->mm_lock_seq.sequence + 1ULL;
    if (bpf_core_field_exists(older->mm_lock_seq))
        return (uint32_t)older->mm_lock_seq + 1ULL;
    return trace_mix(trace_mix(mm->total_vm, mm->exec_vm), mm->map_count);
}

/*
 * Sends the current thread's regions if the amount of code has changed since it last did, or with
 * `is_strict` if anything has. Returns false if they are too many.
 */
INLINE bool regions_update(struct scratch *scratch, struct thread *thread, struct mm_struct *mm,
                           bool is_strict)
{
    uint64_t version = mappings_version(mm);
    if (is_strict ? thread->sent_version == version : thread->sent_code_pages == mm->exec_vm)
        return true;
    if (mm->map_count > MOST_MAPPINGS_ON_THE_SPOT)
        return false;
    thread->sent_version = version;
    thread->sent_code_pages = mm->exec_vm;
    regions_send(scratch, thread->life.image);
    return true;
}
