#include "symbols/binary.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "symbols/debug_file.h"
#include "symbols/demangle.h"
#include "symbols/function_starts.h"
#include "symbols/symbol_table.h"

struct binary {
    char *path;
    int fd;
    uint32_t module;
    struct elf_file *file;
    struct symbol_table *symbols;
};

struct binary *binary_new(const char *path, const char *build_id, int fd, int root_fd)
{
    struct binary *binary = g_new0(struct binary, 1);
    binary->path = g_strdup(path);
    if (root_fd >= 0)
        close(root_fd);
    binary->file = elf_file_new(fd);
    if (binary->file && build_id && g_strcmp0(build_id, binary->file->build_id) != 0)
        g_clear_pointer(&binary->file, elf_file_free);
    return binary;
}

void binary_free(struct binary *binary)
{
    binary_trim(binary);
    g_clear_pointer(&binary->file, elf_file_free);
    g_free(binary->path);
    g_free(binary);
}

static struct symbol_table *symbols_of(struct binary *binary)
{
    if (!binary->symbols && binary->file)
        binary->symbols = symbol_table_new(binary->file, SHT_SYMTAB)
                              ?: symbol_table_new(binary->file, SHT_DYNSYM);
    return binary->symbols;
}

void binary_resolve(struct binary *binary, const uint64_t *addresses, size_t count,
                    struct frames *frames, uint32_t *result)
{
    if (!binary->module)
        binary->module = frames_add_module(
            frames, (struct module){.path = frames_intern(frames, binary->path),
                                    .detail = !binary->file ? MODULE_MISSING
                                              : elf_file_section_of_type(binary->file, SHT_SYMTAB)
                                                  ? MODULE_NAMES
                                                  : MODULE_EXPORTS});
    for (size_t i = 0; i < count; i++) {
        struct symbol symbol;
        bool named = symbols_of(binary) &&
                     symbol_table_at(binary->symbols, SYMBOL_FUNCTION, addresses[i], &symbol);
        g_autofree char *name =
            named ? demangle(symbol.name)
                  : g_strdup_printf("%s+0x%" PRIx64, basename(binary->path), addresses[i]);
        result[i] =
            frames_add(frames, (struct frame){.address = addresses[i],
                                              .kind = named ? FRAME_FUNCTION : FRAME_ADDRESS,
                                              .name = frames_intern(frames, name),
                                              .module = binary->module});
    }
}

bool binary_defines(struct binary *binary, const char *name)
{
    struct symbol symbol;
    return symbols_of(binary) && symbol_table_named(binary->symbols, name, &symbol);
}

void binary_trim(struct binary *binary)
{
    g_clear_pointer(&binary->symbols, symbol_table_free);
}
