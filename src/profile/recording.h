/*
 * profile/ is the model. Collectors and importers fill a recording, recording/ stores it, and views
 * read it. A recording's lists only grow, and all but an image are final once they are added.
 * Times are nanoseconds from the recording's start.
 */
#pragma once

#include "profile/frames.h"
#include "profile/goroutines.h"
#include "profile/mappings.h"
#include "profile/metric.h"
#include "profile/threads.h"
#include "profile/tree.h"

#define NO_IMAGE UINT32_MAX

/* These numbers are stored in recordings. */
enum image_ending {
    ENDING_UNKNOWN = 0, /* it was still running, or nobody saw how it ended */
    ENDING_EXEC = 1,
    ENDING_STATUS = 2, /* by exit or by a signal, as `wait_status` says */
    ENDING_COUNT,
};

/* One program in one process: an exec starts a new image, and so does a fork. */
struct image {
    char *machine;
    int32_t pid, parent_pid;
    uint64_t start_ticks; /* the process's start time, as /proc/PID/stat has it; 0 if unknown */
    uint32_t exec_number; /* from 0, among the recorded images of this process */
    char *name;           /* the kernel's comm */
    char *executable;
    char **arguments;
    int64_t started, ended;
    char *directory; /* where it started; may be NULL */
    enum image_ending ending;
    int32_t wait_status; /* as waitpid gives it */
    char *rules; /* the name of those that sort its machine's mappings by default; may be NULL */
};

void image_clear(struct image *image);

struct snapshot {
    int64_t time;
    char *label; /* such as "exit"; may be NULL */
};

struct profile_metric {
    char *name;
    enum unit unit;
    enum merge_rule merge;
    struct column values; /* one for each row: what the node has itself, without its children */
};

/* One profile of one image at one snapshot. Several rows may have one node. */
struct profile {
    char *name;
    uint32_t image;      /* or NO_IMAGE */
    uint32_t snapshot;   /* from 0 */
    uint32_t tree;       /* an index into the recording's trees */
    struct column nodes; /* for each row, its node minus the node of the row before */
    GArray *metrics;     /* of struct profile_metric */
};

/* How one metric of one image's profile changed. Its value at a moment is the sum of changes so
 * far. */
struct timeline {
    char *profile, *metric;
    uint32_t image, tree;
    /* One value for each moment. */
    struct column times, totals, change_counts;
    /* One value for each change, moment after moment. Nodes are steps, as in a profile. */
    struct column nodes, changes;
};

/* The paths that a command touched, packed. profile/accesses.h reads and writes it. */
struct access_table {
    uint32_t tree;
    /* One value for each node, with the root. A shrinkage is the old size minus the size. */
    struct column types, flags, profiles, sizes, shrinkages, targets;
    /* One value for each access. Images and nodes are steps. */
    struct column images, nodes, ways;
};

/* These numbers are stored in recordings. */
enum note_kind {
    NOTE_HINT = 0,       /* worth knowing; the figures stand */
    NOTE_INCOMPLETE = 1, /* something is missing from the figures */
    NOTE_ESTIMATED = 2,
    NOTE_KIND_COUNT,
};

struct note {
    enum note_kind kind;
    uint32_t image; /* or NO_IMAGE */
    char *text;     /* one line: the cause and, where there is one, the remedy */
    char *profile;  /* the only one that it is about; or NULL */
};

struct recording {
    char *source;       /* the file that it was read from, for messages; else NULL */
    char *recorder;     /* the command that made it, such as "heap" */
    char **command;     /* what was run, or NULL */
    int64_t start_time; /* nanoseconds since 1970 */
    int64_t duration;
    int wait_status;      /* of the command, as waitpid gives it; -1 if there is none */
    uint32_t is_uploaded; /* it came in a request, so no path in it may be opened */
    struct frames frames;
    /* Each holds structs of its name, and owns what they point to. */
    GArray *images, *snapshots, *trees, *profiles, *timelines, *notes;
    GArray *mapping_tables, *block_tables, *module_places, *access_tables, *goroutine_groups;
    GArray *thread_lives;
};

struct recording *recording_new(const char *recorder);
void recording_free(struct recording *recording);
DEFINE_OWNED(recording)

/* Each takes over what its argument points to, and returns the new entry's index. */
uint32_t recording_add_image(struct recording *recording, struct image image);
uint32_t recording_add_snapshot(struct recording *recording, struct snapshot snapshot);
uint32_t recording_add_tree(struct recording *recording, struct tree tree);
uint32_t recording_add_profile(struct recording *recording, struct profile profile);
uint32_t recording_add_timeline(struct recording *recording, struct timeline timeline);
uint32_t recording_add_mapping_table(struct recording *recording, struct mapping_table table);
uint32_t recording_add_block_table(struct recording *recording, struct block_table table);

/* For a file that does not say which process it is of. */
uint32_t recording_add_nameless_image(struct recording *recording);

/* The machine of all its images; NULL if they have none, or differ. */
const char *recording_machine(const struct recording *recording);

/* A note equal to one that is there is not added again. */
void recording_add_note(struct recording *recording, enum note_kind kind, uint32_t image,
                        const char *format, ...) G_GNUC_PRINTF(4, 5);

/* The same, for a note that concerns one profile of all images. */
void recording_add_profile_note(struct recording *recording, enum note_kind kind,
                                const char *profile, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Adds a profile of a known type, at snapshot 0, whose every metric is unknown. */
void recording_add_unknown_profile(struct recording *recording, const char *name);

/* A profile without rows or metrics. */
struct profile profile_make(const char *name, uint32_t image, uint32_t snapshot, uint32_t tree);
void profile_clear(struct profile *profile);
/* Takes over `values`, and copies the rest. */
void profile_add_metric(struct profile *profile, const struct metric *metric, struct column values);
/* NULL if the profile lacks it. */
const struct profile_metric *profile_find_metric(const struct profile *profile, const char *name);
