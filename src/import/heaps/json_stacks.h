/* What the two JSON formats share. */
#pragma once

#include "import/json_reader.h"
#include "import/stack_tree.h"

/* Reads an array of addresses, innermost first, and gives its node. `scratch` holds uint64_t. */
uint32_t json_read_stack(struct json_reader *reader, struct stack_tree *stacks, GArray *scratch);

/* As json_reader_finish, and notes a cut. */
gboolean json_finish_file(struct json_reader *reader, struct recording *recording, GError **error);
