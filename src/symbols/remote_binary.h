/*
 * The files that another machine's processes map. Each is looked for here by its build id, and is
 * fetched only if that does not give what is needed. That machine's debug files come last.
 *
 * Both functions need the mapping's name. They use its addresses, device and inode unless those are
 * all 0. They may take round trips and downloads, and keep nothing of `process_fd`.
 */
#pragma once

#include "profile/mappings.h"
#include "symbols/binary.h"

/* As binary_new. `build_id` is in lower-case hexadecimal; with NULL, the file's head tells it. */
struct binary *remote_binary_new(int process_fd, const struct mapping *mapping,
                                 const char *build_id);

enum binary_need {
    NEED_SECTIONS,
    NEED_SYMBOLS,
    NEED_LINES,
};

/*
 * Takes over the file from remote_file_open_head, and gives one with the same segments and at best
 * all that is needed. It may be a debug file. `root` is set, for debug_file_find; clear it.
 */
struct elf_file *remote_binary_complete(struct elf_file *head, int process_fd,
                                        const struct mapping *mapping, enum binary_need need,
                                        struct foreign_root *root);
