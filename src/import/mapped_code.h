/* Finds the file behind a mapping that another tool recorded, and only if it can be that build. */
#pragma once

#include "import/options.h"
#include "profile/recording.h"

struct code_mapping {
    uint64_t start, end, offset;
    const char *path, *build_id; /* untrusted; the id may be "" */
    bool has_returns;            /* the addresses are those that calls return to */
};

struct mapped_code;

/*
 * `addresses` are evidence of the build. Gives NULL, with a note on why, if no file fits. For an
 * upload it opens nothing.
 */
struct mapped_code *mapped_code_find(const struct code_mapping *mapping, const GArray *addresses,
                                     const struct import_options *options,
                                     struct recording *recording);
void mapped_code_free(struct mapped_code *file);
DEFINE_OWNED(mapped_code)

/* What to add to an address of the file to get the process's. */
uint64_t mapped_code_bias(const struct mapped_code *file);

/* A frame for each uint64_t, to be freed with g_free; 0 where the file's code belies the address.
 */
uint32_t *mapped_code_resolve(struct mapped_code *file, const GArray *addresses,
                              struct frames *frames);

/* For code without a name: "libc.so.6+0x1a2b", or with an empty path the number alone. */
char *name_for_address(const char *path, uint64_t offset);
