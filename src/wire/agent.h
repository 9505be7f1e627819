/*
 * What proclens and its agent say to each other. Both directions are a series of pieces, each a
 * header and its bytes. A request is one piece. Its reply is any number of pieces with the same
 * `call`, mixed with those of other calls, and then one whose part is AGENT_END. Pieces with the
 * same call, item and part join into one string of bytes.
 *
 * Numbers in the bytes are unsigned LEB128, and strings end with NUL. The agent is always the one
 * that this proclens carries, so nothing here has to stay the same from one build to the next.
 */
#pragma once

#include <stdint.h>

#define AGENT_MAGIC UINT64_C(0x31736e656c636f72)
#define AGENT_LARGEST_PIECE (64 << 10)
#define AGENT_LARGEST_PACKED (AGENT_LARGEST_PIECE + 1024)
#define AGENT_WINDOW_BITS 19
#define AGENT_LARGEST_REQUEST (64 << 20)
#define AGENT_PULSE_SECONDS 2

struct agent_header {
    uint32_t size, call, item;
    uint16_t part;  /* in a request, its enum agent_request */
    uint16_t error; /* an errno: why this part, or with AGENT_END the whole request, failed */
};

#define AGENT_END UINT16_MAX
/* Added to `error` where the bytes continue one zstd stream, which all such pieces of the agent's
   share. What forked processes have in common then travels once. */
#define AGENT_PACKED 0x8000

/* Call 0 is the agent's own. Its first piece is a struct machine_facts. Each later one is a pulse:
   one byte, which is 1 if anything is in swap. */
#define AGENT_OWN_CALL 0

struct machine_facts {
    uint64_t magic;
    uint64_t pid_namespace;
    uint32_t page_size, ticks_per_second;
    int32_t own_pid, user; /* of the agent, or of proclens; the effective uid */
    uint8_t can_scan, frames_visible, is_android, unused[5];
    char name[72], architecture[16], kernel[72], boot_id[40];
};

enum agent_request {
    /*
     * The count of readings, and each as a string whose first byte is its enum agent_way. Then
     * pids, or none for all processes. The reply has an item for each pid and a part for each
     * reading, in the order of the request. Pid 0 stands for /proc itself.
     */
    AGENT_READ,
    /* Pids. The reply has, for each, the index of the first one with the same address space. */
    AGENT_MATCH_SPACES,
    /* Ranges of frames, as the gap since the last and a count. The reply has each one's mappers. */
    AGENT_COUNT_MAPPERS,
    /* A pid, a mapping's start, end, device, inode and name, and how many bytes are wanted. The
       reply is an agent_file as part 0, and its bytes as part 1. Without a device, the name
       alone says which file, as the process sees it. */
    AGENT_FETCH,
    /* See wire/command.h. */
    AGENT_COMMAND_PREPARE,
    AGENT_COMMAND_RELEASE,
    AGENT_COMMAND_WAIT,
    AGENT_COMMAND_SIGNAL,
    AGENT_COMMAND_INPUT,
    AGENT_COMMAND_OUTPUT,
    AGENT_COMMAND_CUT,
    /* See wire/heap_events.h. */
    AGENT_HEAP_OPEN,
    AGENT_HEAP_EVENTS,
    AGENT_HEAP_SAMPLE,
    AGENT_HEAP_STOP,
    AGENT_LOOK_AT_HEAP, /* wire/heap_look.h */
    /* A pid, and runs as in probe/large_blocks.h. The reply has each block's start and size. */
    AGENT_FIND_LARGE_BLOCKS,
    AGENT_TRY, /* an enum trial; the request fails as that does */
    AGENT_REQUEST_COUNT,
};

/* The rest of a reading is a name in /proc/PID, or an absolute one. */
enum agent_way {
    WAY_FILE = 'f',
    WAY_LINK = 'l',
    WAY_NUMBERS = 'n',      /* the names in a folder that are numbers */
    WAY_OPEN = 'o',         /* no bytes: only whether it opens */
    WAY_UPTIME = 'u',       /* nanoseconds since boot, as the reading is made */
    WAY_THREAD_MARKS = 't', /* a struct thread_marks for each thread */
    WAY_MAPPINGS = 'm',     /* maps or smaps, less the fields that do not matter */
    /* Runs of pagemap's words: the gap in pages, the count, and the word's top bits. If the lowest
       of those is 1, the frame follows, as the zigzag of its distance from the last run's end. Zero
       pages that repeat are left out, and all that root can tell where the kernel cannot scan. */
    WAY_WORDS = 'w',
    WAY_RUNS = 'r', /* from PAGEMAP_SCAN, in the same form */
    /* These two are of the mappings that were read before them. */
    WAY_LITERAL_NAMES = 'v', /* the starts of those that only look deleted or escaped */
    /* For each file that is new in this call: an agent_file, a count, and so many first bytes. */
    WAY_FILE_HEADS = 'h',
};

#define READ_FILE(name) "f" name
#define READ_LINK(name) "l" name
#define READ_OPEN(name) "o" name
#define READ_STAT "fstat"
#define READ_UPTIME "u"
#define READ_THREAD_MARKS "t"
#define READ_MAPS "mmaps"
#define READ_SMAPS "msmaps"
#define READ_WORDS "w"
#define READ_RUNS "r"
#define READ_LITERAL_NAMES "v"
#define READ_FILE_HEADS "h"

#define AGENT_MOST_READINGS 32
#define AGENT_FLAGS_SHIFT 55
#define AGENT_HEAD_SIZE 4096

struct agent_file {
    uint64_t device, inode; /* as in maps */
    uint64_t size;          /* 0 if it cannot be read */
    uint64_t changed;       /* in nanoseconds */
};
