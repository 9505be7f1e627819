/* A recording's images, joined into processes, and those into trees. */
#pragma once

#include "view/files/set.h"

#define NO_PROCESS UINT32_MAX

/* Each field is an index, of a process or of an image. */
struct process_node {
    uint32_t first_image, last_image;
    uint32_t parent, first_child, last_child, next_sibling;
};

struct process_tree {
    const struct recording *recording;
    struct process_node *nodes; /* in the order of their start, so a parent comes first */
    uint32_t count;
    uint32_t *next_image; /* for each image, the one that its exec started, or NO_IMAGE */
};

struct process_tree *process_tree_new(const struct recording *recording);
void process_tree_free(struct process_tree *tree);
DEFINE_OWNED(process_tree)

/* The process after this one, parents first; `*ended` counts the subtrees that end in between. */
uint32_t process_tree_next(const struct process_tree *tree, uint32_t process, size_t *ended);

static inline const struct image *recorded_image(const struct recording *recording, uint32_t image)
{
    return &g_array_index(recording->images, struct image, image);
}

/* The base name of its program; untrusted. */
const char *image_program(const struct image *image);
/* Its command as a shell would take it, safe for a terminal. */
char *image_command(const struct image *image);
/* "exit status 1", "killed by SIGTERM", "exec" or "end not seen". */
char *image_describe_ending(const struct image *image);

/* How many paths an image has in the profiles that `set` keeps. */
size_t image_count_paths(const struct file_set *set, const struct file_source *source,
                         uint32_t image, enum file_profile profile);
