#include "pages/load_bias.h"

#include <gelf.h>

static int compare_address(const void *address, const void *item)
{
    const struct mapping *mapping = item;
    return (*(const uint64_t *)address >= mapping->end) -
           (*(const uint64_t *)address < mapping->start);
}

/* The mapping that has this segment's first byte where `bias` puts it; else NULL. */
static const struct mapping *find_segment(const GElf_Phdr *load, const GArray *mappings,
                                          const struct mapping *of_file, uint64_t bias)
{
    uint64_t address = bias + load->p_vaddr;
    const struct mapping *found =
        bsearch(&address, mappings->data, mappings->len, sizeof *found, compare_address);
    bool fits = found && found->inode == of_file->inode && found->device == of_file->device &&
                found->offset + (address - found->start) == load->p_offset;
    return fits ? found : NULL;
}

/*
 * How many segments are where `bias` puts them, or 0 unless most are: a program may have moved its
 * code to huge pages. A file that is mapped whole can fit too, but its code cannot be run.
 */
static unsigned count_fitting(const GArray *loads, const GArray *mappings,
                              const struct mapping *of_file, uint64_t bias)
{
    unsigned fitting = 0, all = 0;
    for (size_t i = 0; i < loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(loads, GElf_Phdr, i);
        if (!load->p_filesz)
            continue;
        const struct mapping *found = find_segment(load, mappings, of_file, bias);
        if (found && load->p_flags & PF_X && found->protection[2] != 'x')
            return 0;
        all++;
        fitting += found != NULL;
    }
    return 2 * fitting > all ? fitting : 0;
}

/*
 * lld and mold start a segment in the file page where the last one ends, so an offset can belong to
 * several. The loader leaves the gaps between segments mapped as a part of the first.
 */
bool load_bias_find(const GArray *loads, const GArray *mappings, size_t index, uint64_t page_size,
                    uint64_t *bias)
{
    const struct mapping *mapping = &g_array_index(mappings, struct mapping, index);
    unsigned best = 0;
    for (size_t i = 0; i < loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(loads, GElf_Phdr, i);
        bool in_segment = mapping->offset >= (load->p_offset & -page_size) &&
                          mapping->offset < load->p_offset + load->p_filesz;
        if (!in_segment && (i > 0 || !g_str_has_prefix(mapping->protection, "---")))
            continue;
        uint64_t candidate = mapping->start - mapping->offset + load->p_offset - load->p_vaddr;
        unsigned fitting = count_fitting(loads, mappings, mapping, candidate);
        if (fitting > best) {
            best = fitting;
            *bias = candidate;
        }
    }
    return best > 0;
}

uint64_t load_zero_fill_end(const GArray *loads, uint64_t address, uint64_t page_size)
{
    for (size_t i = 0; i < loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(loads, GElf_Phdr, i);
        uint64_t end = (load->p_vaddr + load->p_memsz + page_size - 1) & -page_size;
        if (load->p_memsz > load->p_filesz && address < end &&
            address >= ((load->p_vaddr + load->p_filesz) & -page_size))
            return end;
    }
    return 0;
}

bool load_has_offset(const GArray *loads, uint64_t address, uint64_t size, uint64_t offset)
{
    for (size_t i = 0; address + size > address && i < loads->len; i++) {
        const GElf_Phdr *load = &g_array_index(loads, GElf_Phdr, i);
        if (address < load->p_vaddr + load->p_filesz && load->p_vaddr < address + size &&
            address - offset == load->p_vaddr - load->p_offset)
            return true;
    }
    return false;
}
