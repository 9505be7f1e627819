#include "symbols/line_table.h"

#include "symbols/dwarf_entry.h"
#include "symbols/source_files.h"

#define ROWS_PER_BOOKMARK 32

/* The state of the line program's machine. */
struct row {
    struct cursor rest;
    uint64_t address;
    struct source_line source;
    bool ends_sequence;
};

struct line_table {
    uint8_t instruction_size, line_range, first_special_opcode;
    int8_t line_base;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
    struct source_files *files;
    GArray *bookmarks; /* of struct row */
    struct ranges bookmark_ranges;
};

static struct row start_of_sequence(struct cursor program)
{
    return (struct row){.rest = program, .source = {.file = 1, .line = 1}};
}

static void run_extended_opcode(struct row *row)
{
    struct cursor operation = cursor_slice(&row->rest, cursor_uleb(&row->rest));
    uint64_t opcode = cursor_unsigned(&operation, 1);
    if (opcode == DW_LNE_set_address)
        row->address = cursor_unsigned(&operation, MIN(cursor_left(&operation), 8));
    row->ends_sequence = opcode == DW_LNE_end_sequence;
}

/* Returns whether the opcode completes a row. */
static inline bool run_opcode(const struct line_table *table, struct row *row, unsigned opcode)
{
    if (opcode >= table->first_special_opcode) {
        unsigned step = opcode - table->first_special_opcode;
        row->address += (uint64_t)(step / table->line_range) * table->instruction_size;
        row->source.line += (uint32_t)table->line_base + step % table->line_range;
        return true;
    }
    switch (opcode) {
    case 0:
        run_extended_opcode(row);
        return row->ends_sequence;
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += cursor_uleb(&row->rest) * table->instruction_size;
        return false;
    case DW_LNS_const_add_pc:
        row->address += (uint64_t)((UINT8_MAX - table->first_special_opcode) / table->line_range) *
                        table->instruction_size;
        return false;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_unsigned(&row->rest, 2);
        return false;
    case DW_LNS_advance_line:
        row->source.line += (uint32_t)cursor_sleb(&row->rest);
        return false;
    case DW_LNS_set_file:
        row->source.file = (uint32_t)cursor_uleb(&row->rest);
        return false;
    default:
        for (unsigned i = 0; i < table->operand_counts[opcode - 1]; i++)
            cursor_uleb(&row->rest);
        return false;
    }
}

static bool next_row(const struct line_table *table, struct row *row)
{
    if (row->ends_sequence)
        *row = start_of_sequence(row->rest);
    while (cursor_left(&row->rest))
        if (run_opcode(table, row, (unsigned)cursor_unsigned(&row->rest, 1)))
            return true;
    return false;
}

/* Goes from the first row of a sequence to its last. */
static void bookmark_sequence(struct line_table *table, struct row *row)
{
    bool discarded = is_discarded_address(row->address);
    while (!row->ends_sequence) {
        struct row bookmark = *row;
        for (int i = 0; i < ROWS_PER_BOOKMARK && !row->ends_sequence; i++)
            if (!next_row(table, row))
                return;
        if (discarded)
            continue;
        ranges_add(&table->bookmark_ranges, bookmark.address, row->address, table->bookmarks->len);
        g_array_append_val(table->bookmarks, bookmark);
    }
}

/* Reads up to the list of files, which it leaves in `header`, and returns the program. */
static struct cursor read_header(struct line_table *table, struct cursor section,
                                 struct source_header *header)
{
    uint64_t length = cursor_unsigned(&section, 4);
    header->offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    if (header->offset_size == 8)
        length = cursor_unsigned(&section, 8);
    struct cursor program = cursor_slice(&section, length);
    header->version = (unsigned)cursor_unsigned(&program, 2);
    if (header->version >= 5)
        cursor_take(&program, 2); /* the sizes of an address and a segment */
    struct cursor fields = cursor_slice(&program, cursor_unsigned(&program, header->offset_size));
    table->instruction_size = (uint8_t)cursor_unsigned(&fields, 1);
    cursor_take(&fields, header->version >= 4 ? 2 : 1); /* VLIW width; the default of is_stmt */
    table->line_base = (int8_t)cursor_signed(&fields, 1);
    table->line_range = (uint8_t)cursor_unsigned(&fields, 1);
    table->first_special_opcode = (uint8_t)cursor_unsigned(&fields, 1);
    table->operand_counts = cursor_take(&fields, (size_t)table->first_special_opcode - 1);
    if (fields.failed || table->line_range == 0 || header->version < 2 || header->version > 5) {
        cursor_fail(&fields);
        cursor_fail(&program);
    }
    header->list = fields;
    return program;
}

struct line_table *line_table_new(Dwarf_Die *unit, const struct dwarf_file *file,
                                  const struct dwarf_file *shared)
{
    struct line_table *table = g_new0(struct line_table, 1);
    struct cursor section = dwarf_file_section(file, DWARF_LINE);
    if (!dwarf_hasattr(unit, DW_AT_stmt_list))
        cursor_fail(&section);
    cursor_take(&section, entry_number(unit, DW_AT_stmt_list));
    struct source_header header = {
        .compilation_folder = entry_string(unit, DW_AT_comp_dir),
        .file = file,
        .shared = shared,
    };
    struct row row = start_of_sequence(read_header(table, section, &header));
    table->files = source_files_new(&header);
    table->bookmarks = g_array_new(FALSE, FALSE, sizeof(struct row));
    while (next_row(table, &row))
        bookmark_sequence(table, &row);
    ranges_sort(&table->bookmark_ranges);
    return table;
}

void line_table_free(struct line_table *table)
{
    source_files_free(table->files);
    g_array_unref(table->bookmarks);
    ranges_clear(&table->bookmark_ranges);
    g_free(table);
}

bool line_table_find(const struct line_table *table, uint64_t address, struct source_line *found)
{
    const struct range *range = ranges_find(&table->bookmark_ranges, address);
    if (!range)
        return false;
    struct row row = g_array_index(table->bookmarks, struct row, range->item);
    do
        *found = row.source;
    while (next_row(table, &row) && !row.ends_sequence && row.address <= address);
    return true;
}

const char *line_table_path(struct line_table *table, uint64_t file)
{
    return source_files_path(table->files, file);
}
