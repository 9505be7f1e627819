/* The locations of a pprof file as frames, and its stacks as a tree. */
#pragma once

#include "import/options.h"
#include "import/pprof_file.h"
#include "profile/recording.h"

struct pprof_stacks;

/* The file and the recording have to outlive it. Addresses without a name are looked up. */
struct pprof_stacks *pprof_stacks_new(struct pprof_file *file, struct recording *recording,
                                      const struct import_options *options);
void pprof_stacks_free(struct pprof_stacks *stacks);
DEFINE_OWNED(pprof_stacks)

/* The node of a sample's stack; 0 if, with its inlined calls, the tree outgrows the file. */
uint32_t pprof_stacks_add(struct pprof_stacks *stacks, const Pprof__Sample *sample);

struct tree pprof_stacks_finish(struct pprof_stacks *stacks);
