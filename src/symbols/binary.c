#include "symbols/binary.h"

#include <inttypes.h>
#include <unistd.h>

#include "symbols/bus_guard.h"
#include "symbols/call.h"
#include "symbols/resolver.h"

#define MOST_ATTEMPTS 3

G_STATIC_ASSERT(sizeof(gpointer) == sizeof(uint64_t)); /* addresses are the keys of a GHashTable */

struct binary {
    char *path, *build_id;
    int fd;
    struct foreign_root root;
    struct stat status; /* tells the build of a file that has no id */
    uint32_t module;
    GHashTable *resolved; /* from address to frame */
    struct resolver *resolver;
};

/* The file, if it still holds the build that the program ran. */
static struct elf_file *open_same_build(struct binary *binary)
{
    OWNED(elf_file) file = elf_file_borrow(binary->fd);
    if (!file)
        return NULL;
    file->is_fetched = binary->root.is_remote;
    if (binary->build_id)
        return g_strcmp0(file->build_id, binary->build_id) == 0 ? g_steal_pointer(&file) : NULL;
    if (elf_file_changed_since(file, &binary->status))
        return NULL;
    binary->build_id = g_strdup(file->build_id);
    return g_steal_pointer(&file);
}

struct binary *binary_new_below(const char *path, const char *build_id, int fd,
                                struct foreign_root root)
{
    struct binary *binary = g_new(struct binary, 1);
    *binary = (struct binary){
        .path = g_strdup(path),
        .build_id = build_id && *build_id ? g_ascii_strdown(build_id, -1) : NULL,
        .fd = fd,
        .root = root,
        .resolved = g_hash_table_new(NULL, NULL),
    };
    if (fd >= 0)
        fstat(fd, &binary->status);
    return binary;
}

struct binary *binary_new(const char *path, const char *build_id, int fd, int root_fd)
{
    struct binary *binary = binary_new_below(path, build_id, fd, foreign_root_make(root_fd));
    if (root_fd >= 0) {
        OWNED(elf_file) file = open_same_build(binary);
        foreign_root_hold(&binary->root, path, binary->build_id, file);
    }
    return binary;
}

void binary_free(struct binary *binary)
{
    binary_trim(binary);
    if (binary->fd >= 0)
        close(binary->fd);
    foreign_root_clear(&binary->root);
    g_hash_table_unref(binary->resolved);
    g_free(binary->path);
    g_free(binary->build_id);
    g_free(binary);
}

void binary_trim(struct binary *binary)
{
    g_clear_pointer(&binary->resolver, resolver_free);
}

static struct resolver *fresh_resolver(struct binary *binary)
{
    if (binary->resolver && resolver_is_stale(binary->resolver))
        binary_trim(binary);
    if (!binary->resolver) {
        struct elf_file *file = open_same_build(binary);
        binary->resolver = resolver_new(file, binary->path, binary->build_id, &binary->root);
    }
    return binary->resolver;
}

uint64_t binary_find_symbol(struct binary *binary, const char *symbol)
{
    return resolver_find_symbol(fresh_resolver(binary), symbol);
}

bool binary_defines(struct binary *binary, const char *symbol)
{
    return binary_find_symbol(binary, symbol) != 0;
}

char *binary_name_variable(struct binary *binary, uint64_t address, uint64_t *offset)
{
    return resolver_name_variable(fresh_resolver(binary), address, offset);
}

static uint32_t intern_address_name(const struct binary *binary, uint64_t address,
                                    struct frames *frames)
{
    g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, basename(binary->path), address);
    return frames_intern(frames, name);
}

static uint32_t add_frames(struct binary *binary, uint64_t address, struct frames *frames)
{
    const GArray *calls = resolver_describe(binary->resolver, address);
    uint32_t outer = 0;
    for (guint i = 0; i < calls->len; i++) {
        const struct call *call = &g_array_index(calls, struct call, i);
        struct frame frame = {
            .address = address,
            .kind = FRAME_FUNCTION,
            .name = frames_intern(frames, call->name),
            .file = frames_intern(frames, call->file),
            .line = call->line,
            .module = binary->module,
            .inlined_into = outer,
        };
        if (!frame.name) {
            frame.kind = FRAME_ADDRESS;
            frame.name = intern_address_name(
                binary, resolver_function_start(binary->resolver, address), frames);
        }
        outer = frames_add(frames, frame);
    }
    return outer;
}

struct batch {
    const uint64_t *addresses;
    size_t count;
    uint32_t *result; /* 0 where the address is not resolved yet */
};

static uint32_t frame_of(const struct binary *binary, uint64_t address)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(binary->resolved, GSIZE_TO_POINTER(address)));
}

static void remember(struct binary *binary, uint64_t address, uint32_t frame)
{
    g_hash_table_insert(binary->resolved, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(frame));
}

/* Takes the frames that are known by now, and returns whether that was all. */
static bool fill(const struct binary *binary, struct batch batch)
{
    bool complete = true;
    for (size_t i = 0; i < batch.count; i++)
        complete &= (batch.result[i] = frame_of(binary, batch.addresses[i])) != 0;
    return complete;
}

/* If a file changes meanwhile, it takes back all that it did. */
static bool try_to_resolve(struct binary *binary, struct batch batch, struct frames *frames)
{
    guint earlier_frames = frames->list->len;
    struct resolver *resolver = fresh_resolver(binary);
    bus_guard_begin();
    for (size_t i = 0; i < batch.count; i++)
        if (!frame_of(binary, batch.addresses[i]))
            remember(binary, batch.addresses[i], add_frames(binary, batch.addresses[i], frames));
    enum module_detail detail = resolver_detail(resolver);
    if (bus_guard_end() && !resolver_is_stale(resolver)) {
        struct module *module = frames_module(frames, binary->module);
        module->build_id = frames_intern(frames, binary->build_id);
        module->detail = MIN(module->detail, (uint32_t)detail);
        module->is_fetched |= resolver_has_fetched_lines(resolver);
        return true;
    }
    for (size_t i = 0; i < batch.count; i++)
        if (!batch.result[i])
            g_hash_table_remove(binary->resolved, GSIZE_TO_POINTER(batch.addresses[i]));
    g_array_set_size(frames->list, earlier_frames);
    binary_trim(binary);
    return false;
}

static void resolve_without_files(struct binary *binary, struct batch batch, struct frames *frames)
{
    frames_module(frames, binary->module)->detail = MODULE_MISSING;
    binary->resolver = resolver_new(NULL, binary->path, NULL, &binary->root);
    try_to_resolve(binary, batch, frames);
    binary_trim(binary);
}

void binary_resolve(struct binary *binary, const uint64_t *addresses, size_t count,
                    struct frames *frames, uint32_t *result)
{
    struct batch batch = {addresses, count, result};
    if (fill(binary, batch) && binary->module)
        return;
    /* The detail only falls from here, so that it holds for every frame of the module. */
    if (!binary->module)
        binary->module =
            frames_add_module(frames, (struct module){.path = frames_intern(frames, binary->path),
                                                      .detail = MODULE_LINES});
    bool done = false;
    for (int attempt = 0; !done && attempt < MOST_ATTEMPTS; attempt++)
        done = try_to_resolve(binary, batch, frames);
    if (!done)
        resolve_without_files(binary, batch, frames);
    fill(binary, batch);
}
