/* Tells a program's own code from the layers that it allocates or waits through. */
#pragma once

#include "base/cleanup.h"
#include "profile/frames.h"

enum role {
    ROLE_OWN = 1,
    ROLE_UNNAMED, /* the program's, as far as can be told without a symbol */
    ROLE_SYSTEM,  /* the C library, a language's standard library, or a label of ours */
    ROLE_WRAPPER, /* it only passes a request on to the allocator */
};

struct roles;

struct roles *roles_new(void);
void roles_free(struct roles *roles);
DEFINE_OWNED(roles)

enum role roles_judge(struct roles *roles, const struct frames *frames, uint32_t frame);

gboolean is_system_module(const char *path);
/* Whether a function is the C library's, or that of a language's standard library. */
gboolean is_system_code(const char *name, const char *module, const char *file);

enum script_layer {
    SCRIPT_NONE,    /* it is not Python's or JavaScript's */
    SCRIPT_LIBRARY, /* the standard library */
    SCRIPT_OWN,
};

enum script_layer roles_script_layer(const char *attributes, const char *file);

/* From the inside out. */
enum go_layer {
    GO_PRIMITIVE, /* the runtime, and the packages that every wait goes through */
    GO_LIBRARY,   /* the rest of the standard library */
    GO_OWN,
};

enum go_layer roles_go_layer(const char *name, const char *file);

/* `prefixes` ends with NULL. */
gboolean has_any_prefix(const char *text, const char *const *prefixes);
