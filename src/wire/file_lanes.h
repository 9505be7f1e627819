/*
 * How file events reach the recorder: one memory file that every process and the keeper share.
 *
 * It has several lanes, each a ring with one writer at a time. A writer that is killed or stopped
 * holds up only its lane, and one that finds no lane leaves its call to the keeper. Records are
 * numbered as they are finished, which gives them an order across lanes. The recorder trusts none
 * of it.
 */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "wire/file_action.h"

/* The value is the path under /proc of the keeper's descriptor for the file. */
#define FILES_VARIABLE "PROCLENS_FILES"
#define FILES_MAGIC 0x31656c69666e656cULL /* "lenfile1" */

/*
 * The seccomp filter lets a call by whose sixth argument is this, with the low half XORed with the
 * address after the instruction. So a mark that is left in the register fits no other call.
 */
#define FILES_MARK 0x70726f636c656e73ULL

#define LANE_COUNT 32 /* the first is the keeper's */
#define LANE_SIZE ((uint32_t)128 << 10)
#define RECORD_STRINGS 4
#define LARGEST_RECORD (128 + RECORD_STRINGS * PATH_MAX)

enum record_kind {
    RECORD_CALL,      /* the base and path of each of two names */
    RECORD_FORK,      /* `number` is the parent; the directory */
    RECORD_ARGUMENTS, /* a piece of the next exec's arguments, with NULs in it */
    RECORD_EXEC,      /* the directory, the path and the executable */
    RECORD_EXIT,      /* `number` is the wait status */
    RECORD_DOUBT,     /* the cause */
};

/* What was at a path just before a call. */
struct file_sight {
    int64_t size;
    uint8_t type; /* enum file_type */
    uint8_t is_no_link;
};

/* Its strings follow it, each with a NUL. The whole is padded to a multiple of 8 bytes. */
struct file_record {
    uint64_t sequence;
    int64_t time; /* on the monotonic clock; the keeper's records have it */
    int32_t pid;
    int32_t number; /* of a call, its errno */
    uint8_t kind, action;
    uint16_t flags;
    uint16_t lengths[RECORD_STRINGS];
    struct file_sight sights[2];
};

struct lane {
    _Alignas(64) uint32_t owner; /* a pid, or 0 */
    uint32_t written;            /* bytes so far; wraps */
    /* The directory that a descriptor last stood for. */
    uint64_t device, inode;
    uint32_t renames, directory_length;
    _Alignas(64) uint32_t taken;
    _Alignas(64) char directory[PATH_MAX];
    /* A record that starts near the end runs on past it. */
    char bytes[LANE_SIZE + LARGEST_RECORD];
};

enum lanes_state {
    LANES_OPEN,
    LANES_BYPASSED, /* the wrappers must leave every call to the keeper */
    LANES_CLOSED,   /* nobody records any more */
};

struct file_lanes {
    uint64_t magic;
    uint32_t state;
    uint32_t renames;     /* rises when a directory may have moved */
    uint32_t keeper_done; /* it has seen the last process end */
    uint32_t lost;        /* records for which the recorder made no room in time */
    _Alignas(64) uint64_t sequence;
    _Alignas(64) uint32_t doorbell; /* a futex, which asks the recorder to empty the lanes */
    uint32_t answered;              /* a futex: the doorbell as it was before the last emptying */
    struct lane lanes[LANE_COUNT];
};
