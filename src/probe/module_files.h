/*
 * The files behind the modules of all images. Each is opened while its process waits, so it is the
 * right one even if it is deleted or replaced a moment later. One thread at a time may call these.
 */
#pragma once

#include <stdbool.h>

#include "wire/heap_state.h"

/* A process whose modules are looked at. */
struct module_owner {
    int process_fd, state_fd;
    const char *executable;
};

struct module_file {
    const char *path;     /* the name that the program knew */
    const char *build_id; /* in hexadecimal; or NULL */
    int fd;               /* -1 if the file is gone */
};

struct module_files {
    /* Takes over the descriptor of a file whose token is one more than that of the last. */
    void (*add)(void *context, const struct module_owner *owner, const struct module_file *file);
    /* Told the loader's name of each module that came without a token. It may be NULL. */
    void (*notice)(void *context, const struct module_owner *owner, const char *name);
    void *context;

    void *tokens; /* a tree, by what tells a file apart */
    uint32_t count;
};

void module_files_clear(struct module_files *files);

static inline bool module_files_are_due(const struct heap_state *head, uint32_t known)
{
    return __atomic_load_n(&head->last[HEAP_MODULES], __ATOMIC_ACQUIRE) >= known;
}

/* Gives each module from index `known` on its token, and lets the process go on. */
void module_files_admit(struct module_files *files, const struct module_owner *owner,
                        struct heap_state *head, uint32_t *known);

/* The token of one module, whose file may be gone by now; 0 if memory ran out. */
uint32_t module_files_find(struct module_files *files, const struct module_owner *owner,
                           const struct heap_module *module);

/* A module's name and build id as text. The name is the executable's, if the loader has none. */
struct module_label {
    char name[4096];
    char build_id[2 * sizeof((struct heap_module *)0)->build_id + 1];
};

struct module_label module_label_of(const struct heap_module *module, const char *executable);
