/* Finds the separate files that hold a binary's symbols and DWARF. */
#pragma once

#include "symbols/elf_file.h"

/* The view of the file system of a process in another mount namespace, or on another machine. */
struct foreign_root {
    int fd;         /* or -1 */
    int held[2];    /* a debug file and its shared file that were found there; or -1 */
    bool is_remote; /* then its paths are tried only inside the symbol paths */
};

/* Takes over `fd`. */
struct foreign_root foreign_root_make(int fd);
void foreign_root_clear(struct foreign_root *root);

/*
 * Looks for the binary's debug files now and keeps them open. When the last process leaves a mount
 * namespace its mounts come apart, and paths that crossed them lead elsewhere.
 */
void foreign_root_hold(struct foreign_root *root, const char *path, const char *build_id,
                       const struct elf_file *binary);

/* The same on another machine, where `fetch` copies a file. What is found here is not fetched. */
struct debug_source {
    struct elf_file *(*fetch)(int process_fd, const char *path);
    int process_fd;
};
void foreign_root_fetch(struct foreign_root *root, const struct debug_source *source,
                        const char *path, const char *build_id, const struct elf_file *binary);

/*
 * The debug file of the binary at `path`, or NULL. It looks by build id, then by the debug link in
 * `binary`, below `root` before our own root, then in the symbol paths, and then asks debuginfod.
 * Only a file of the same build is returned. `build_id` and `binary` may be NULL.
 */
struct elf_file *debug_file_find(const struct foreign_root *root, const char *path,
                                 const char *build_id, const struct elf_file *binary);

/* The file in which dwz put what `debug` shares with others, or NULL. */
struct elf_file *debug_file_find_shared(const struct foreign_root *root,
                                        const struct elf_file *debug);

/* The symbol paths: those that were added, before any thread began, and then the settings'. */
char **debug_file_folders(void);
void debug_file_add_folder(const char *folder);
