#include "pages/file_layout.h"

#include <inttypes.h>
#include <sys/sysmacros.h>

#include "machine/machine.h"
#include "machine/mapped_file.h"
#include "pages/load_bias.h"
#include "symbols/remote_binary.h"

/* mprotect and madvise can cut a .bss into several mappings. */
#define MOST_BSS_MAPPINGS 256
/* Each takes a thread of the agent, with its buffer. */
#define MOST_FETCHES 16

struct mapped_file {
    uint64_t device, inode;
    char *path;
    bool deleted;
    const char *name;
    GMutex lock; /* of the rest */
    bool tried, opened;
    struct elf_layout *layout; /* NULL unless it is an ELF file */
};

struct file_layouts {
    enum layout_depth depth;
    uint32_t page_size;
    struct elf_layout *plain, *as_data, *unreadable;
    GMutex lock;
    GHashTable *files; /* a set of struct mapped_file */
    GHashTable *names; /* a set of those given out */
};

static guint hash_file(const void *item)
{
    const struct mapped_file *file = item;
    return (guint)(file->inode * 31 + file->device);
}

static gboolean equal_files(const void *left, const void *right)
{
    const struct mapped_file *a = left, *b = right;
    return a->inode == b->inode && a->device == b->device && g_str_equal(a->path, b->path);
}

static void free_file(void *item)
{
    struct mapped_file *file = item;
    g_clear_pointer(&file->layout, elf_layout_free);
    g_mutex_clear(&file->lock);
    g_free(file->path);
    g_free(file);
}

struct file_layouts *file_layouts_new_to_depth(enum layout_depth depth, uint32_t page_size)
{
    struct file_layouts *layouts = g_new(struct file_layouts, 1);
    *layouts = (struct file_layouts){
        .depth = depth,
        .page_size = page_size,
        .plain = elf_layout_new_plain(NULL),
        .as_data = elf_layout_new_plain("[mapped as data]"),
        .unreadable = elf_layout_new_plain("[file not readable]"),
        .files = g_hash_table_new_full(hash_file, equal_files, free_file, NULL),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return layouts;
}

void file_layouts_free(struct file_layouts *layouts)
{
    elf_layout_free(layouts->plain);
    elf_layout_free(layouts->as_data);
    elf_layout_free(layouts->unreadable);
    g_hash_table_unref(layouts->files);
    g_hash_table_unref(layouts->names);
    g_mutex_clear(&layouts->lock);
    g_free(layouts);
}

/* A SysV segment has its id for an inode, and the first id is 0. */
static bool has_file(const struct mapping *mapping)
{
    return mapping->inode || mapping->device;
}

static struct mapped_file *find_file(struct file_layouts *layouts, const struct mapping *mapping)
{
    struct mapped_file key = {.device = mapping->device,
                              .inode = mapping->inode,
                              .path = mapping->name,
                              .deleted = mapping->flags & MAPPING_DELETED};
    /* Shared anonymous memory has a hidden file for each call to mmap. */
    if (key.deleted && g_str_equal(key.path, "/dev/zero"))
        key.inode = 0;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&layouts->lock);
    struct mapped_file *file = g_hash_table_lookup(layouts->files, &key);
    if (!file) {
        file = g_memdup2(&key, sizeof key);
        file->path = g_strdup(key.path);
        g_hash_table_add(layouts->files, file);
    }
    return file;
}

/* What one process cannot open another may, so each tries once, at the file's start. */
static struct elf_layout *read_layout(struct file_layouts *layouts, struct mapped_file *file,
                                      int process_fd, const struct mapping *mapping)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file->lock);
    if (!file->tried || (!file->opened && mapping->offset == 0)) {
        int fd = mapped_file_open_head(process_fd, mapping);
        file->tried = true;
        file->opened = fd >= 0;
        OWNED(elf_file) elf = elf_file_new(fd);
        if (elf) {
            struct foreign_root root = foreign_root_make(mapped_file_foreign_root(process_fd));
            if (process_is_remote(process_fd) && layouts->depth != LAYOUT_FILES)
                elf = remote_binary_complete(
                    elf, process_fd, mapping,
                    layouts->depth == LAYOUT_SYMBOLS ? NEED_SYMBOLS : NEED_SECTIONS, &root);
            file->layout = elf_layout_new(elf, layouts->depth, file->path, &root);
            foreign_root_clear(&root);
        }
    }
    return file->layout ?: file->opened ? layouts->plain : layouts->unreadable;
}

struct preparation {
    struct file_layouts *layouts;
    int process_fd;
};

static void prepare_one(void *mapping, void *context)
{
    const struct preparation *preparation = context;
    read_layout(preparation->layouts, find_file(preparation->layouts, mapping),
                preparation->process_fd, mapping);
}

void file_layouts_prepare(struct file_layouts *layouts, int process_fd, const GArray *mappings)
{
    if (!process_is_remote(process_fd) || layouts->depth == LAYOUT_FILES)
        return;
    struct preparation preparation = {layouts, process_fd};
    GThreadPool *pool = g_thread_pool_new(prepare_one, &preparation, MOST_FETCHES, FALSE, NULL);
    for (size_t i = 0; i < mappings->len; i++) {
        struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (has_file(mapping) && mapping->offset == 0 && mapping->protection[3] != 's' &&
            mapping->rss != 0)
            g_thread_pool_push(pool, mapping, NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
}

static struct placement place_file(struct file_layouts *layouts, int process_fd,
                                   const GArray *mappings, size_t index)
{
    const struct mapping *mapping = &g_array_index(mappings, struct mapping, index);
    struct placement placement = {find_file(layouts, mapping), mapping->end, layouts->plain, 0};
    if (mapping->protection[3] == 's')
        return placement;
    placement.layout = read_layout(layouts, placement.file, process_fd, mapping);
    const GArray *loads = placement.layout->loads;
    uint64_t bias = 0;
    /* A damaged file may put the mapping across the end of the address space. */
    if (load_bias_find(loads, mappings, index, layouts->page_size, &bias) &&
        mapping->start - bias < mapping->end - bias)
        placement.address = mapping->start - bias;
    else if (loads->len)
        placement.layout = layouts->as_data;
    return placement;
}

/* Whether `mapping` goes on with the loaded file of the mapping before it. */
static bool continues(const struct mapping *mapping, const struct placement *previous)
{
    const struct mapping *before = mapping - 1;
    return previous->file && previous->end == mapping->start && mapping->inode == before->inode &&
           mapping->device == before->device && mapping->protection[3] != 's' &&
           load_has_offset(previous->layout->loads,
                           previous->address + (mapping->start - before->start),
                           mapping->end - mapping->start, mapping->offset);
}

struct placement file_layouts_place(struct file_layouts *layouts, int process_fd,
                                    const GArray *mappings, size_t index,
                                    const struct placement *previous)
{
    const struct mapping *all = (const struct mapping *)mappings->data, *mapping = &all[index];
    if (has_file(mapping) && previous && continues(mapping, previous))
        return (struct placement){previous->file, mapping->end, previous->layout,
                                  previous->address + (mapping->start - all[index - 1].start)};
    if (has_file(mapping))
        return place_file(layouts, process_fd, mappings, index);
    size_t before = index;
    while (before > 0 && index - before < MOST_BSS_MAPPINGS && !has_file(&all[before]))
        before--;
    if (!has_file(&all[before]))
        return (struct placement){0};
    struct placement placement = previous && before + 1 == index
                                     ? *previous
                                     : place_file(layouts, process_fd, mappings, before);
    placement.address += mapping->start - all[before].start;
    uint64_t end =
        load_zero_fill_end(placement.layout->loads, placement.address, layouts->page_size);
    placement.end = mapping->start + MIN(end - placement.address, mapping->end - mapping->start);
    return end ? placement : (struct placement){0};
}

bool placement_is_one_piece(const struct placement *placement, const struct mapping *mapping,
                            uint64_t start, uint64_t end)
{
    if (!placement->file || start >= placement->end)
        return true;
    uint64_t shift = placement->address - mapping->start;
    return end <= placement->end && elf_layout_find(placement->layout, start + shift) ==
                                        elf_layout_find(placement->layout, end - 1 + shift);
}

const char *file_layouts_name(struct file_layouts *layouts, struct mapped_file *file)
{
    if (file->name)
        return file->name;
    char *name = g_strdup(file->path);
    while (g_hash_table_contains(layouts->names, name)) {
        g_autofree char *taken = name;
        name = g_strdup_printf("%s (%sinode %" PRIu64 " on %u:%u)", taken,
                               file->deleted ? "deleted, " : "", file->inode, major(file->device),
                               minor(file->device));
    }
    g_hash_table_add(layouts->names, name);
    return file->name = name;
}

void file_layouts_split(struct file_layouts *layouts, int process_fd, const GArray *mappings,
                        size_t index, GArray *pieces)
{
    struct placement placement = file_layouts_place(layouts, process_fd, mappings, index, NULL);
    if (!placement.file)
        return;
    uint64_t start = g_array_index(mappings, struct mapping, index).start;
    struct file_piece piece = {.end = start, .file = file_layouts_name(layouts, placement.file)};
    for (size_t i = elf_layout_find(placement.layout, placement.address); piece.end < placement.end;
         i++) {
        const struct layout_span *span = elf_layout_span(placement.layout, i);
        piece.start = piece.end;
        piece.end = start + MIN(span[1].start - placement.address, placement.end - start);
        piece.segment = span->segment;
        piece.section = span->section;
        piece.symbol = elf_layout_symbol(placement.layout, i);
        g_array_append_val(pieces, piece);
    }
}
