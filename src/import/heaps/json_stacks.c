#include "import/heaps/json_stacks.h"

#include <inttypes.h>

enum {
    DEEPEST_STACK = 1000 * 1000
};

uint32_t json_read_stack(struct json_reader *reader, struct stack_tree *stacks, GArray *scratch)
{
    g_array_set_size(scratch, 0);
    for (json_reader_enter(reader, '['); json_reader_next_item(reader);) {
        uint64_t address = json_reader_number(reader);
        if (scratch->len == DEEPEST_STACK)
            json_reader_refuse(reader, "a stack of at most 1,000,000 frames");
        if (address)
            g_array_append_val(scratch, address);
    }
    return reader->expected ? 0 : stack_tree_add(stacks, scratch);
}

gboolean json_finish_file(struct json_reader *reader, struct recording *recording, GError **error)
{
    if (reader->is_cut)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE, "%s is cut short at byte %" PRIu64,
                           input_name(reader->input), json_reader_offset(reader));
    return json_reader_finish(reader, error);
}
