/* The test's own code and stack, as the sources of waits would hand them over. */
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "machine/process.h"
#include "machine/smaps.h"
#include "waits/code.h"
#include "waits/memory.h"

#define OWN_FRAME __attribute__((noinline, no_sanitize("address", "undefined")))

/* Keeps the call before it from being a tail call. */
#define STAY() __asm__ volatile("" ::: "memory")

static struct code *code;
static GArray *regions;

static inline void own_code_load(void)
{
    code = code_new();
    regions = g_array_new(FALSE, FALSE, sizeof(struct code_region));
    int process_fd = process_open(getpid());
    g_autoptr(GArray) mappings = smaps_read(process_fd, false, NULL);
    close(process_fd);
    for (uint32_t i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (mapping->protection[2] != 'x' || !mapping->inode)
            continue;
        uint32_t file = CODE_FIRST_FILE + i;
        code_add_file(code, file, mapping->name, open(mapping->name, O_RDONLY), -1);
        struct code_region region = {mapping->start, mapping->end,
                                     location_make(file, mapping->offset, 0)};
        g_array_append_val(regions, region);
    }
}

/* From the caller outwards. */
static OWN_FRAME void own_stack(struct code_stack *stack, bool lacks_frame_pointer)
{
    const uint64_t *frame = __builtin_frame_address(0);
    struct live_memory memory = {.tid = gettid()};
    struct code_walk walk = {
        regions,
        {.pc = frame[1], .sp = (uint64_t)(frame + 2), .fp = lacks_frame_pointer ? 0 : frame[0]},
        lacks_frame_pointer,
        live_memory_read,
        &memory,
        NULL};
    stack->depth = 0;
    code_unwind(code, &walk, stack);
    STAY();
}
