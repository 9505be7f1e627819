#include "pages/elf_layout.h"

#include "symbols/demangle.h"
#include "symbols/ranges.h"
#include "symbols/symbol_table.h"

#define SHORTCUT_SHIFT 12

/* Named ranges that may overlap. The one that starts last wins. */
struct layer {
    struct ranges ranges;
    GPtrArray *names;
    const char *otherwise;
    size_t next; /* the first range that the sweep has not reached */
};

static struct layer layer_make(const char *otherwise)
{
    return (struct layer){.names = g_ptr_array_new(), .otherwise = otherwise};
}

static void layer_add(struct layer *layer, uint64_t start, uint64_t size, const char *name)
{
    ranges_add(&layer->ranges, start, start + size, layer->names->len);
    g_ptr_array_add(layer->names, (char *)name);
}

/* The name at `address`, which only rises. Lowers `limit` to where the name may change. */
static const char *layer_sweep(struct layer *layer, uint64_t address, uint64_t *limit)
{
    const struct ranges *ranges = &layer->ranges;
    while (layer->next < ranges->count && ranges->list[layer->next].start <= address)
        layer->next++;
    if (layer->next < ranges->count)
        *limit = MIN(*limit, ranges->list[layer->next].start);
    const struct range *range =
        layer->next ? ranges_find_earlier(ranges, ranges->list + layer->next, address) : NULL;
    if (!range)
        return layer->otherwise;
    *limit = MIN(*limit, range->end);
    return layer->names->pdata[range->item];
}

static void layer_clear(struct layer *layer)
{
    ranges_clear(&layer->ranges);
    g_ptr_array_unref(layer->names);
}

static void add_segments(struct layer *layer, const struct elf_file *file, const GArray *loads)
{
    static const char *const by_flags[] = {"LOAD ---", "LOAD --x", "LOAD -w-", "LOAD -wx",
                                           "LOAD r--", "LOAD r-x", "LOAD rw-", "LOAD rwx"};
    for (size_t i = 0; i < loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(loads, GElf_Phdr, i);
        layer_add(layer, load->p_vaddr, load->p_memsz, by_flags[load->p_flags & 7]);
    }
    const GElf_Phdr *relro = elf_file_segment_of_type(file, PT_GNU_RELRO);
    if (relro)
        layer_add(layer, relro->p_vaddr, relro->p_memsz, "RELRO");
    ranges_sort(&layer->ranges);
}

static void add_sections(struct layer *layer, const struct elf_file *file, GStringChunk *names)
{
    const GElf_Phdr *tls = elf_file_segment_of_type(file, PT_TLS);
    for (size_t i = 0; i < file->section_count; i++) {
        const struct elf_section *section = &file->sections[i];
        const GElf_Shdr *header = &section->header;
        /* .tbss has an address and takes no room there. In a debug file, .tdata has no bytes
         * either. */
        bool in_threads_only = header->sh_type == SHT_NOBITS && header->sh_flags & SHF_TLS &&
                               !(tls && header->sh_addr - tls->p_vaddr < tls->p_filesz);
        if (header->sh_flags & SHF_ALLOC && !in_threads_only && *section->name)
            layer_add(layer, header->sh_addr, header->sh_size,
                      g_string_chunk_insert(names, section->name));
    }
    ranges_sort(&layer->ranges);
}

static bool add_symbols(struct layer *layer, const struct elf_file *file, uint32_t type,
                        GStringChunk *names)
{
    OWNED(symbol_table) table = file ? symbol_table_new(file, type) : NULL;
    if (!table)
        return false;
    g_autoptr(GArray) tiles = symbol_table_tile(table);
    for (size_t i = 0; i < tiles->len; i++) {
        const struct symbol *tile = &g_array_index(tiles, struct symbol, i);
        if (*tile->name)
            layer_add(layer, tile->address, tile->size, g_string_chunk_insert(names, tile->name));
    }
    return true;
}

static void add_best_symbols(struct layer *layer, struct elf_layout *layout,
                             const struct elf_file *file, const char *path,
                             const struct foreign_root *root)
{
    if (add_symbols(layer, file, SHT_SYMTAB, layout->names))
        return;
    OWNED(elf_file) debug = debug_file_find(root, path, file->build_id, file);
    layout->stripped = !add_symbols(layer, debug, SHT_SYMTAB, layout->names);
    if (layout->stripped)
        add_symbols(layer, file, SHT_DYNSYM, layout->names);
}

static struct elf_layout *layout_new(void)
{
    struct elf_layout *layout = g_new0(struct elf_layout, 1);
    layout->loads = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    layout->spans = g_array_new(FALSE, FALSE, sizeof(struct layout_span));
    layout->names = g_string_chunk_new(4096);
    return layout;
}

static struct elf_layout *layout_finish(struct elf_layout *layout)
{
    g_array_append_val(layout->spans, ((struct layout_span){.start = UINT64_MAX}));
    layout->shortcuts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t span = 0;
         span + 2 < layout->spans->len && layout->shortcuts->len < layout->spans->len;) {
        if (elf_layout_span(layout, span + 1)->start <= (uint64_t)layout->shortcuts->len
                                                            << SHORTCUT_SHIFT)
            span++;
        else
            g_array_append_val(layout->shortcuts, span);
    }
    layout->demangled = g_new0(bool, layout->spans->len);
    return layout;
}

struct elf_layout *elf_layout_new(const struct elf_file *file, enum layout_depth depth,
                                  const char *path, const struct foreign_root *root)
{
    struct elf_layout *layout = layout_new();
    for (size_t i = 0; i < file->segment_count; i++)
        if (file->segments[i].p_type == PT_LOAD)
            g_array_append_val(layout->loads, file->segments[i]);
    struct layer segments = layer_make(NO_SEGMENT), sections = layer_make(NO_SECTION),
                 symbols = layer_make(NO_SYMBOL);
    if (depth >= LAYOUT_SECTIONS) {
        add_segments(&segments, file, layout->loads);
        add_sections(&sections, file, layout->names);
    }
    if (depth >= LAYOUT_SYMBOLS && layout->loads->len)
        add_best_symbols(&symbols, layout, file, path, root);
    for (uint64_t at = 0, limit; at < UINT64_MAX; at = limit) {
        limit = UINT64_MAX;
        struct layout_span span = {.start = at};
        span.segment = layer_sweep(&segments, at, &limit);
        span.section = layer_sweep(&sections, at, &limit);
        span.symbol = layer_sweep(&symbols, at, &limit);
        g_array_append_val(layout->spans, span);
    }
    layer_clear(&segments);
    layer_clear(&sections);
    layer_clear(&symbols);
    return layout_finish(layout);
}

struct elf_layout *elf_layout_new_plain(const char *label)
{
    struct elf_layout *layout = layout_new();
    struct layout_span span = {0, label ?: NO_SEGMENT, label ?: NO_SECTION, label ?: NO_SYMBOL};
    g_array_append_val(layout->spans, span);
    return layout_finish(layout);
}

void elf_layout_free(struct elf_layout *layout)
{
    g_array_unref(layout->loads);
    g_array_unref(layout->spans);
    g_array_unref(layout->shortcuts);
    g_string_chunk_free(layout->names);
    g_free(layout->demangled);
    g_free(layout);
}

size_t elf_layout_find(const struct elf_layout *layout, uint64_t address)
{
    size_t low = 0, high = layout->spans->len - 1, block = address >> SHORTCUT_SHIFT;
    if (block < layout->shortcuts->len) {
        low = g_array_index(layout->shortcuts, uint32_t, block);
        if (address == block << SHORTCUT_SHIFT)
            return low;
    }
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(elf_layout_span(layout, middle)->start <= address ? &low : &high) = middle;
    }
    return low;
}

const char *elf_layout_symbol(struct elf_layout *layout, size_t index)
{
    struct layout_span *span = &g_array_index(layout->spans, struct layout_span, index);
    if (!layout->demangled[index] && (is_mangled(span->symbol) || strpbrk(span->symbol, ".@"))) {
        g_autofree char *name = demangle(span->symbol);
        span->symbol = g_string_chunk_insert(layout->names, name);
    }
    layout->demangled[index] = true;
    return span->symbol;
}
