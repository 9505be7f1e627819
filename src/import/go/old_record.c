#include "import/go/old_record.h"

uint64_t old_known_types(unsigned version)
{
    enum old_type last = version >= 19   ? OLD_CPU_SAMPLE
                         : version >= 11 ? OLD_LOG
                         : version >= 9  ? OLD_ASSIST_END
                         : version >= 8  ? OLD_BLOCK_COLLECTOR
                         : version >= 7  ? OLD_SYSCALL_EXIT_LOCAL
                                         : OLD_STRING - 1;
    return OLD_BIT(last + 1) - OLD_BIT(OLD_BATCH);
}

static struct cursor take_sized(struct cursor *bytes)
{
    return cursor_slice(bytes, cursor_uleb(bytes));
}

bool old_record_read(struct cursor *bytes, unsigned version, struct old_record *record)
{
    const uint8_t *tag = cursor_take(bytes, 1);
    *record = (struct old_record){.type = tag ? *tag % OLD_TYPE_LIMIT : 0};
    if (!tag)
        return false;
    unsigned count = *tag >> OLD_COUNT_SHIFT;
    if (record->type == OLD_STRING) {
        record->numbers[0] = cursor_uleb(bytes);
        record->body = take_sized(bytes);
    } else if (count == OLD_SIZED) {
        struct cursor numbers = record->body = take_sized(bytes);
        for (size_t i = 0; i < OLD_MOST_NUMBERS && cursor_left(&numbers); i++)
            record->numbers[i] = cursor_uleb(&numbers);
        if (record->type == OLD_LOG)
            take_sized(bytes);
    } else {
        for (size_t i = 0; i <= count + (version == OLD_FIRST_VERSION); i++)
            record->numbers[i] = cursor_uleb(bytes);
    }
    return !bytes->failed;
}
