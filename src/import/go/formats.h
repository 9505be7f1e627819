/*
 * The decoders of the two families of formats. `version` is the N of "go 1.N trace", and `input`
 * stands after that header. Damage is reported to the accounting, and is no failure.
 */
#pragma once

#include "import/go/accounting.h"
#include "import/input.h"

#define GO_HEADER_SIZE 16

/* 1.5 to 1.21, which have batches for each processor. */
gboolean go_old_read(struct input *input, unsigned version, const struct import_options *options,
                     struct go_accounting *accounting, GError **error);

/* From 1.22, which have batches for each thread, in generations. */
void go_new_read(struct input *input, unsigned version, struct go_accounting *accounting);
