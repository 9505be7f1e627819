/* Recordings in memory, from paths as `folded` prints them. */
#pragma once

#include <string.h>

#include "view/format.h"
#include "view/kinds.h"
#include "view/overview.h"
#include "view/query.h"

struct sample_row {
    /* Frames are `name`, `name@file:line` or a mapping's `name#protection`; `a|b` is b inlined into
     * a. */
    const char *path;
    int64_t value;
};

#define ROWS(...) ((const struct sample_row[]){__VA_ARGS__, {0}})

/* Every use makes new frames, as different call sites of one function are. */
static inline uint32_t sample_frame(struct frames *frames, const char *text, uint32_t outer)
{
    const char *hash = strchr(text, '#');
    if (hash) {
        g_autofree char *name = g_strndup(text, (size_t)(hash - text));
        return frames_add(frames,
                          (struct frame){.kind = FRAME_MAPPING,
                                         .name = frames_intern(frames, *name ? name : "[anon]"),
                                         .file = frames_intern(frames, name),
                                         .attributes = frames_intern(frames, hash + 1)});
    }
    g_auto(GStrv) words = g_strsplit(text, "@", 2);
    struct frame frame = {.name = frames_intern(frames, words[0]), .inlined_into = outer};
    if (words[1]) {
        char *colon = strrchr(words[1], ':');
        *colon = '\0';
        frame.file = frames_intern(frames, words[1]);
        frame.line = (uint32_t)g_ascii_strtoull(colon + 1, NULL, 10);
    }
    if (strstr(text, "+0x"))
        frame.kind = FRAME_ADDRESS;
    if (*text == '[' || kind_find(text))
        frame.kind = FRAME_LABEL;
    return frames_add(frames, frame);
}

static inline uint32_t sample_path(struct frames *frames, struct tree_writer *tree,
                                   const char *path)
{
    uint32_t node = 0;
    g_autofree char *copy = g_strdup(path);
    for (char *rest = *path ? copy : NULL, *chain; (chain = strsep(&rest, ";"));) {
        uint32_t frame = 0;
        for (char *name; (name = strsep(&chain, "|"));)
            frame = sample_frame(frames, name, frame);
        node = tree_writer_add(tree, node, frame);
    }
    return node;
}

/* Adds a profile with these values in each metric but `resident` and `swap`, a second a snapshot.
 */
static inline void sample_add_profile(struct recording *recording, const char *type, uint32_t image,
                                      uint32_t snapshot, const struct sample_row *rows)
{
    struct tree_writer tree = {0};
    struct column_writer nodes = {0};
    uint32_t last = 0;
    for (const struct sample_row *row = rows; row->path; row++) {
        uint32_t node = sample_path(&recording->frames, &tree, row->path);
        column_writer_add(&nodes, (int64_t)node - last);
        last = node;
    }
    while (recording->snapshots->len <= snapshot)
        recording_add_snapshot(recording,
                               (struct snapshot){.time = recording->snapshots->len * 1000000000L});
    struct profile profile = profile_make(type, image, snapshot,
                                          recording_add_tree(recording, tree_writer_finish(&tree)));
    profile.nodes = column_writer_finish(&nodes);
    for (const char *const *name = profile_type_find(type)->metrics; *name; name++) {
        if (g_str_equal(*name, "resident") || g_str_equal(*name, "swap") ||
            g_str_has_prefix(*name, "leaked") || g_str_equal(*name, "suppressed") ||
            g_str_equal(*name, "copied"))
            continue;
        struct column_writer values = {0};
        for (const struct sample_row *row = rows; row->path; row++)
            column_writer_add(&values, row->value);
        profile_add_metric(&profile, metric_find(*name), column_writer_finish(&values));
    }
    recording_add_profile(recording, profile);
}

static inline uint32_t sample_add_image(struct recording *recording, int pid)
{
    return recording_add_image(recording, (struct image){.pid = pid, .name = g_strdup("app")});
}

/* Adds a process with a heap, and returns its image. */
static inline uint32_t sample_add(struct recording *recording, int pid, uint32_t snapshot,
                                  const struct sample_row *rows)
{
    uint32_t image = sample_add_image(recording, pid);
    sample_add_profile(recording, "heap", image, snapshot, rows);
    return image;
}

/* A recording, and a query about it. */
struct sample {
    struct recording *recording;
    GPtrArray *recordings;
    struct query query;
    struct output look; /* the width, limit and colour to write with */
    char *text;         /* what was written last */
};

static inline struct sample *sample_of_recorder(const char *recorder)
{
    struct sample *sample = g_new0(struct sample, 1);
    sample->recording = recording_new(recorder);
    sample->query.shown.recordings = sample->recordings = g_ptr_array_new();
    g_ptr_array_add(sample->recordings, sample->recording);
    return sample;
}

static inline struct sample *sample_new(const struct sample_row *rows)
{
    struct sample *sample = sample_of_recorder("heap");
    sample_add(sample->recording, 100, 0, rows);
    return sample;
}

static inline void sample_free(struct sample *sample)
{
    filter_clear(&sample->query.filter);
    g_ptr_array_unref(sample->recordings);
    recording_free(sample->recording);
    g_free(sample->text);
    g_free(sample);
}
DEFINE_OWNED(sample)

static inline const char *sample_keep(struct sample *sample, struct output *output)
{
    g_free(sample->text);
    return sample->text = g_string_free(output->text, FALSE);
}

static inline const char *sample_write(struct sample *sample, const char *format)
{
    g_autoptr(GError) error = NULL;
    OWNED(view) view = query_run(&sample->query, &error);
    g_assert_no_error(error);
    struct output output = sample->look;
    output.text = g_string_new(NULL);
    g_assert_true(format_find(format, NULL)->write(view, &output, NULL));
    return sample_keep(sample, &output);
}

static inline const char *sample_overview(struct sample *sample)
{
    struct output output = sample->look;
    output.text = g_string_new(NULL);
    g_assert_true(overview_write(sample->recordings, &(struct query){0}, &output, NULL));
    return sample_keep(sample, &output);
}

#define assert_matches(text, pattern)                                                              \
    do {                                                                                           \
        const char *whole = (text);                                                                \
        if (!g_regex_match_simple(pattern, whole, G_REGEX_MULTILINE, 0))                           \
            g_error("line %d: no /%s/ in\n%s", __LINE__, pattern, whole);                          \
    } while (0)
