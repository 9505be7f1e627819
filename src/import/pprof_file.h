/* A pprof file in memory. Its samples, which are most of it, stay packed until they are taken. */
#pragma once

#include "base/cursor.h"
#include "import/input.h"
#include "profile/pprof.pb-c.h"

struct pprof_file {
    Pprof__Profile *tables; /* all but the samples */
    GByteArray *samples;
    struct cursor untaken;
    size_t size;     /* the bytes that were read */
    bool is_cut;     /* what follows those is no whole field */
    size_t mistakes; /* samples that cannot be read, and references to what is not there */
};

/* Fails if it would take memory out of proportion to the size that it is stored in. */
struct pprof_file *pprof_file_read(struct input *input, GError **error);
void pprof_file_free(struct pprof_file *file);
DEFINE_OWNED(pprof_file)

/* The next that has a value for each sample type, or NULL. The caller frees it. */
Pprof__Sample *pprof_file_take_sample(struct pprof_file *file);

/* "" if there is no such string. */
const char *pprof_file_string(struct pprof_file *file, int64_t index);
