/* ELF files as symbols/, pages/ and waits/ read them, and perf maps. */
#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "pages/elf_layout.h"
#include "symbols/bus_guard.h"
#include "symbols/perf_map.h"
#include "symbols/script_frames.h"
#include "waits/instructions.h"

enum {
    ADDRESSES = 48,
    STRIDE = 7,
};

static void read_layout(const struct elf_file *file)
{
    struct foreign_root root = foreign_root_make(-1);
    struct elf_layout *layout = elf_layout_new(file, LAYOUT_SYMBOLS, "input", &root);
    for (uint64_t address = 0; address < 1 << 16; address += 1000)
        elf_layout_symbol(layout, elf_layout_find(layout, address));
    elf_layout_free(layout);
}

static void read_code(struct code_file *file, const uint64_t *addresses)
{
    bus_guard_begin();
    for (size_t i = 0; i < ADDRESSES; i += 4) {
        uint64_t address = code_file_address(file, addresses[i]), start, size;
        code_file_rule(file, address, UNWIND_FP);
        instruction_is_system_call(file, address);
        instruction_is_stub(file, address);
        if (!code_file_function(file, address, &start, &size))
            continue;
        instructions_lead_to(file, addresses[0], start);
        instructions_vary_frame(file, start, size);
        instructions_frame_size(file, start, address);
    }
    bus_guard_end();
}

void fuzz_elf(struct cursor input)
{
    int fd = open(fuzz_write("input", input), O_RDONLY | O_CLOEXEC);
    OWNED(elf_file) file = elf_file_new(fd);
    GElf_Ehdr header;
    if (!file || !gelf_getehdr(file->elf, &header))
        return;
    read_layout(file);
    uint64_t addresses[ADDRESSES], offset;
    for (size_t i = 0; i < ADDRESSES; i++)
        addresses[i] = header.e_entry + i * STRIDE;
    OWNED(recording) recording = recording_new("heap");
    struct code_file *code = code_file_new("input", dup(fd), -1);
    struct binary *binary = code_file_binary(code);
    binary_resolve(binary, addresses, ADDRESSES, &recording->frames, (uint32_t[ADDRESSES]){0});
    binary_defines(binary, "malloc");
    g_free(binary_name_variable(binary, header.e_entry + fuzz_choose(1 << 14), &offset));
    read_code(code, addresses);
    code_file_free(code);
}

/* The file grows by one part of the input at a time. */
void fuzz_perf_map(struct cursor input)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    int fd =
        open(fuzz_write(path, cursor_over("\n", 1)), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    OWNED(recording) recording = recording_new("heap");
    struct script_frames scripts = script_frames_make(&recording->frames);
    struct perf_map *map =
        perf_map_new(&(struct image){.pid = getpid(), .name = "node", .executable = "/bin/node"});
    perf_map_update(map);
    unlink(path);
    g_assert_true(perf_map_is_open(map));
    while (cursor_left(&input)) {
        struct cursor part = fuzz_take_part(&input);
        g_assert_true(write(fd, part.at, cursor_left(&part)) >= 0);
        perf_map_update(map);
        for (uint64_t address = 0x1000; address < 0x1200; address += 0x10)
            perf_map_find(map, address, script_frames_find, &scripts);
    }
    perf_map_add_notes(map, recording);
    perf_map_free(map);
    script_frames_clear(&scripts);
    close(fd);
}
