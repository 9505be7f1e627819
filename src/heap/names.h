/* The frames of one image's locations. Most are found while the program still runs. */
#pragma once

#include "heap/binaries.h"
#include "symbols/perf_map.h"
#include "symbols/script_frames.h"

/* Each is 0 where the location is to be left out of a stack. */
struct location_frames {
    uint32_t frame; /* left out: our own library */
    /* As the end of a stack. Left out too: operator new and strdup, which are the allocator. */
    uint32_t leaf_frame;
};

/* What the names of all images share. Its owner's thread alone uses it. */
struct namer {
    struct binaries *binaries;
    GHashTable *remote_modules;
    struct frames *frames;
    struct script_frames scripts;
    uint32_t cut_frame, no_file_frame; /* made when first needed */
    uint32_t size_frames[HEAP_SIZE_CLASSES];
    GHashTable *advice; /* by executable binary; the value may be NULL */
};

struct namer namer_make(struct frames *frames);
void namer_clear(struct namer *namer);

struct image_names {
    GArray *modules;    /* of struct named_module, by the state's index */
    GArray *locations;  /* of struct location_frames */
    const char *advice; /* from advice_for_executable */
    bool executable_checked;
    struct perf_map *map; /* or NULL */
    bool expects_map;     /* without one: it is a runtime that can write it */
    GArray *generated;    /* of struct generated_location: those that are not replaced yet */
    bool has_nameless;    /* the library reached HEAP_MOST_GENERATED */
};

/* Takes over the map, which is NULL for another machine's image. */
struct image_names *image_names_new(struct perf_map *map);
void image_names_free(struct image_names *names);

/* Resolves the locations that are new since the last call. */
void image_names_update(struct heap_image *image, struct namer *namer);

/* Says what would give generated code more names. */
void image_names_add_notes(struct image_names *names, struct recording *recording);

/* Adds where each module lay, of those that have frames and were not added before. */
void image_names_add_places(struct image_names *names, struct recording *recording, uint32_t image);
