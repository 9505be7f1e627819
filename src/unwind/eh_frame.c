#include "unwind/eh_frame.h"

/* The DW_EH_PE_ encodings of a pointer: a format in the low half, and a base in the high half. */
enum {
    POINTER_ABSOLUTE = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_SLEB = 0x09,
    POINTER_S16 = 0x0a,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FORMAT = 0x0f,
    POINTER_FROM_ITSELF = 0x10,
    POINTER_FROM_HEADER = 0x30,
    POINTER_BASE = 0x70,
};

static struct cursor cursor_at(const struct unwind_table *table, uint64_t address)
{
    struct cursor cursor = cursor_over(table->bytes, table->size);
    cursor_take(&cursor, address - table->address);
    return cursor;
}

static uint64_t address_of(const struct unwind_table *table, const struct cursor *cursor)
{
    return table->address + (uint64_t)(cursor->at - table->bytes);
}

static uint64_t read_number(struct cursor *cursor, unsigned encoding)
{
    switch (encoding & POINTER_FORMAT) {
    case POINTER_ULEB:
        return cursor_uleb(cursor);
    case POINTER_SLEB:
        return (uint64_t)cursor_sleb(cursor);
    case POINTER_U16:
        return cursor_unsigned(cursor, 2);
    case POINTER_S16:
        return (uint64_t)cursor_signed(cursor, 2);
    case POINTER_U32:
        return cursor_unsigned(cursor, 4);
    case POINTER_S32:
        return (uint64_t)cursor_signed(cursor, 4);
    case POINTER_ABSOLUTE:
    case POINTER_U64:
    case POINTER_S64:
        return cursor_unsigned(cursor, 8);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static uint64_t read_pointer(const struct unwind_table *table, struct cursor *cursor,
                             unsigned encoding)
{
    uint64_t base = 0;
    if ((encoding & POINTER_BASE) == POINTER_FROM_ITSELF)
        base = address_of(table, cursor);
    else if ((encoding & POINTER_BASE) == POINTER_FROM_HEADER)
        base = table->header;
    else if (encoding & POINTER_BASE)
        cursor_fail(cursor);
    return base + read_number(cursor, encoding);
}

static struct cursor index_of(const struct unwind_table *table)
{
    if (table->entries)
        return cursor_over(table->entries, table->entry_count * sizeof *table->entries);
    struct cursor header = cursor_at(table, table->header);
    unsigned version = cursor_unsigned(&header, 1);
    unsigned section_encoding = cursor_unsigned(&header, 1);
    unsigned count_encoding = cursor_unsigned(&header, 1);
    unsigned entry_encoding = cursor_unsigned(&header, 1);
    read_number(&header, section_encoding);
    uint64_t count = read_number(&header, count_encoding);
    if (version != 1 || entry_encoding != (POINTER_FROM_HEADER | POINTER_S32) ||
        count > cursor_left(&header) / sizeof *table->entries)
        count = 0;
    return cursor_slice(&header, count * sizeof *table->entries);
}

/* The address of the FDE of the last function that starts at or before `address`; else 0. */
static uint64_t search_index(const struct unwind_table *table, uint64_t address)
{
    struct cursor index = index_of(table);
    struct unwind_entry entry;
    uint64_t found = 0;
    for (uint64_t low = 0, high = cursor_left(&index) / sizeof entry; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        memcpy(&entry, index.at + middle * sizeof entry, sizeof entry);
        if (table->header + (uint64_t)entry.function <= address) {
            found = table->header + (uint64_t)entry.description;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static struct cursor record_at(const struct unwind_table *table, uint64_t address)
{
    struct cursor cursor = cursor_at(table, address);
    uint64_t length = cursor_unsigned(&cursor, 4);
    if (length == UINT32_MAX)
        length = cursor_unsigned(&cursor, 8);
    return cursor_slice(&cursor, length);
}

struct common_entry {
    unsigned pointer_encoding;
    bool augmented;
};

static bool read_common_entry(struct cursor record, struct common_entry *common,
                              struct frame_description *description)
{
    uint64_t id = cursor_unsigned(&record, 4);
    unsigned version = cursor_unsigned(&record, 1);
    const char *augmentation = cursor_string(&record);
    description->code_alignment = cursor_uleb(&record);
    description->data_alignment = cursor_sleb(&record);
    description->return_register =
        version == 1 ? cursor_unsigned(&record, 1) : cursor_uleb(&record);
    description->signal = false;
    *common = (struct common_entry){POINTER_ABSOLUTE, augmentation[0] == 'z'};
    if (id != 0 || (version != 1 && version != 3) || (augmentation[0] && !common->augmented))
        return false;

    struct cursor data = cursor_slice(&record, common->augmented ? cursor_uleb(&record) : 0);
    for (const char *letter = augmentation; *letter; letter++) {
        if (*letter == 'R')
            common->pointer_encoding = cursor_unsigned(&data, 1);
        else if (*letter == 'P')
            read_number(&data, cursor_unsigned(&data, 1));
        else if (*letter == 'L')
            cursor_take(&data, 1);
        else if (*letter == 'S')
            description->signal = true;
    }
    description->common = record;
    return !data.failed;
}

static bool read_description(const struct unwind_table *table, struct cursor record,
                             struct frame_description *description)
{
    uint64_t common_place = address_of(table, &record);
    common_place -= cursor_unsigned(&record, 4);
    struct common_entry common;
    if (!read_common_entry(record_at(table, common_place), &common, description))
        return false;
    description->start = read_pointer(table, &record, common.pointer_encoding);
    description->size = read_number(&record, common.pointer_encoding);
    if (common.augmented)
        cursor_take(&record, cursor_uleb(&record));
    description->own = record;
    return !record.failed;
}

bool eh_frame_find(const struct unwind_table *table, uint64_t address,
                   struct frame_description *description)
{
    uint64_t place = search_index(table, address);
    return place && read_description(table, record_at(table, place), description) &&
           address - description->start < description->size;
}

bool eh_frame_next(const struct unwind_table *table, uint64_t size, uint64_t *offset,
                   struct unwind_entry *entry)
{
    while (*offset < size) {
        uint64_t place = *offset;
        struct cursor record = record_at(table, table->header + place), id = record;
        if (record.failed)
            return false;
        *offset = address_of(table, &record) + cursor_left(&record) - table->header;
        struct frame_description description;
        bool is_common = cursor_unsigned(&id, 4) == 0;
        if (!is_common && read_description(table, record, &description) && description.size) {
            *entry =
                (struct unwind_entry){(int32_t)(description.start - table->header), (int32_t)place};
            return true;
        }
    }
    return false;
}
