/*
 * The frames of a recording, with the strings and modules that they name. The three lists only
 * grow, and entry 0 of each means "none". Strings are untrusted bytes, not always UTF-8.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* These numbers are stored in recordings. */
enum frame_kind {
    FRAME_FUNCTION = 0, /* code with a symbol: demangled, without parameters or a Rust hash */
    FRAME_ADDRESS = 1,  /* code without one, named `file+0xoffset` */
    FRAME_LABEL = 2,    /* a row that proclens names, such as `[stack cut]` or a size class */
    FRAME_PROCESS = 3,  /* `name (pid N)` */
    FRAME_MAPPING = 4,  /* a mapped file, or the kernel's name for a mapping; may have attributes */
    FRAME_SEGMENT = 5,
    FRAME_SECTION = 6,
    FRAME_SYMBOL = 7,    /* a function or an object, as what takes up memory */
    FRAME_DIRECTORY = 8, /* one component of a path */
    FRAME_FILE = 9,      /* the same, for what is not known to be a directory */
    FRAME_KIND_COUNT,
};

/* The attributes of a FRAME_FUNCTION that is Python's or JavaScript's. Its module is the script. */
#define FUNCTION_OF_SCRIPT "script"

struct frame {
    uint64_t
        address; /* in the module's ELF addresses; of a call, the last byte of the instruction */
    uint32_t kind;
    uint32_t name, file; /* strings */
    uint32_t line;
    uint32_t module;
    uint32_t attributes; /* a string whose meaning depends on the kind: a mapping's protection */
    /* The frame that this one was inlined into, which has a lower index. A tree's node names the
       innermost frame, and stands for the whole chain. */
    uint32_t inlined_into;
};

/* These numbers are stored in recordings. */
enum module_detail {
    MODULE_MISSING = 0, /* the file was gone, or of another build */
    MODULE_EXPORTS = 1, /* stripped: only exported functions have names */
    MODULE_NAMES = 2,   /* a symbol table, but no source lines */
    MODULE_LINES = 3,   /* DWARF */
    MODULE_DETAIL_COUNT,
};

struct module {
    uint32_t path, build_id; /* strings; the id is in hexadecimal */
    uint32_t detail;
    uint32_t is_fetched; /* 1 if another machine gave its source paths, which name no file here */
};

struct frames {
    GPtrArray *strings; /* of const char * */
    GArray *modules;    /* of struct module */
    GArray *list;       /* of struct frame */
    GStringChunk *text;
    GHashTable *string_index; /* covers the first `indexed` strings, and catches up when asked */
    size_t indexed;
};

void frames_init(struct frames *frames);
void frames_clear(struct frames *frames);

/* The index of this string, which is added if it is new. NULL and "" are 0. */
uint32_t frames_intern(struct frames *frames, const char *string);
/* The same, but 0 for a new string, which is not added. */
uint32_t frames_find(struct frames *frames, const char *string);
/* Adds a string without looking for an equal one: for a reader that restores the list. */
uint32_t frames_append_string(struct frames *frames, const char *string, size_t length);
uint32_t frames_add_module(struct frames *frames, struct module module);
uint32_t frames_add(struct frames *frames, struct frame frame);
uint32_t frames_add_label(struct frames *frames, const char *name);
/* A frame as the end of a stack, where operator new and strdup are the allocator. May give 0. */
uint32_t frames_without_allocator(const struct frames *frames, uint32_t index);

static inline const char *frames_string(const struct frames *frames, uint32_t index)
{
    return g_ptr_array_index(frames->strings, index);
}

/* These two pointers last until the next addition. */
static inline struct module *frames_module(const struct frames *frames, uint32_t index)
{
    return &g_array_index(frames->modules, struct module, index);
}

static inline struct frame *frames_get(const struct frames *frames, uint32_t index)
{
    return &g_array_index(frames->list, struct frame, index);
}
