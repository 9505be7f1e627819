#include "symbols/function_starts.h"

#include <dwarf.h>

/* Both are relative to the header's address. */
struct table_row {
    int32_t start, description;
};

/* The encodings that every linker writes. */
struct table_header {
    uint8_t version, pointer_encoding, count_encoding, row_encoding;
    int32_t pointer;
    uint32_t count;
    struct table_row rows[];
};

/* The beginning of an FDE. */
struct description {
    uint32_t length, common_entry;
    int32_t start; /* relative to this field */
    uint32_t size;
};

struct function_starts {
    const struct elf_file *file;
    uint64_t base;
    struct table_header *table;
};

struct function_starts *function_starts_new(const struct elf_file *file)
{
    const GElf_Phdr *segment = elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
    if (!segment || segment->p_filesz < sizeof(struct table_header))
        return NULL;
    g_autofree struct table_header *table =
        elf_file_read(file, segment->p_offset, segment->p_filesz);
    if (!table || table->version != 1 ||
        table->pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        table->count_encoding != DW_EH_PE_udata4 ||
        table->row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        table->count > (segment->p_filesz - sizeof *table) / sizeof *table->rows)
        return NULL;
    struct function_starts *starts = g_new(struct function_starts, 1);
    *starts = (struct function_starts){file, segment->p_vaddr, g_steal_pointer(&table)};
    return starts;
}

void function_starts_free(struct function_starts *starts)
{
    g_free(starts->table);
    g_free(starts);
}

/* The table has no sizes, and code without unwind data may lie between two of its functions. */
static uint64_t function_size(const struct function_starts *starts, const struct table_row *row)
{
    uint64_t address = starts->base + (uint64_t)row->description, offset;
    if (!elf_file_offset_of(starts->file, address, &offset))
        return 0;
    g_autofree struct description *description =
        elf_file_read(starts->file, offset, sizeof *description);
    if (!description)
        return 0;
    uint64_t start = address + offsetof(struct description, start) + (uint64_t)description->start;
    return start == starts->base + (uint64_t)row->start ? description->size : 0;
}

uint64_t function_starts_find(const struct function_starts *starts, uint64_t address)
{
    const struct table_row *row = starts->table->rows;
    if (starts->table->count == 0)
        return address;
    for (size_t left = starts->table->count; left > 1; left -= left / 2)
        if (starts->base + (uint64_t)row[left / 2].start <= address)
            row += left / 2;
    uint64_t start = starts->base + (uint64_t)row->start;
    return address - start < function_size(starts, row) ? start : address;
}
