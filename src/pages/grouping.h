/* The levels of the `pages` profile: what --by says. */
#pragma once

#include "pages/elf_layout.h"
#include "profile/frames.h"

enum dimension {
    BY_PROCESS,
    BY_FILE,
    BY_SEGMENT,
    BY_SECTION,
    BY_SYMBOL,
    BY_MAPPING,
    BY_USER,
    BY_PROGRAM,
    BY_CGROUP,
    BY_SHARERS,
    DIMENSION_COUNT,
};

struct grouping {
    enum dimension levels[DIMENSION_COUNT]; /* from the root down, without repeats */
    size_t count;
};

const char *dimension_name(enum dimension dimension);

/* Reads a list such as "process, File". Fails with ERROR_USAGE. */
gboolean grouping_parse(const char *text, struct grouping *grouping, GError **error);

bool grouping_has(const struct grouping *grouping, enum dimension dimension);

/* How much of each ELF file it takes. */
enum layout_depth grouping_depth(const struct grouping *grouping);

enum frame_kind grouping_frame_kind(const struct grouping *grouping, enum dimension dimension);
