/* Recordings for the tests of the file format, and a comparison that does not use its tables. */
#pragma once

#include "recording/file.h"

#define ENTRY(recording, list, type, index) (&g_array_index((recording)->list, struct type, index))

static inline struct column sample_column(size_t count, int32_t low, int32_t high, GRand *random)
{
    struct column_writer writer = {0};
    for (size_t i = 0; i < count; i++)
        column_writer_add(&writer, g_rand_int_range(random, low, high + 1));
    return column_writer_finish(&writer);
}

static inline uint32_t sample_add_frames(struct frames *frames, uint32_t number)
{
    g_autofree char *name = g_strdup_printf("function_%u\xff", number);
    struct frame frame = {
        .address = UINT64_MAX - number,
        .name = frames_intern(frames, name),
        .file = frames_intern(frames, "source.c"),
        .line = UINT32_MAX - number,
        .module = 1,
        .attributes = frames_intern(frames, "r-xp"),
    };
    frame.inlined_into = frames_add(frames, frame);
    frame.kind = FRAME_ADDRESS;
    return frames_add(frames, frame);
}

/* Adds an image with something in every list. The same calls give the same recording. */
static inline void sample_add_image(struct recording *recording, size_t rows)
{
    uint32_t number = recording->images->len;
    g_autoptr(GRand) random = g_rand_new_with_seed(number);
    struct image image = {
        .machine = g_strdup("box"),
        .pid = (int32_t)number + 100,
        .parent_pid = -1,
        .start_ticks = UINT64_MAX,
        .exec_number = number % 3,
        .name = g_strdup("cc1"),
        .executable = g_strdup("/usr/lib/gcc/cc1"),
        .arguments = g_strsplit("cc1,,-O2,two words", ",", -1),
        .started = number,
        .ended = INT64_MAX,
    };
    recording_add_image(recording, image);

    struct tree_writer writer = {0};
    uint32_t frame = sample_add_frames(&recording->frames, number);
    for (uint32_t node = 0; node < rows; node++)
        tree_writer_add(&writer, node / 2, frame);
    uint32_t tree = recording_add_tree(recording, tree_writer_finish(&writer));
    for (size_t i = 0; i < 3; i++) {
        struct profile profile =
            profile_make(profile_types[i].name, i ? number : NO_IMAGE, 0, tree);
        profile.nodes = sample_column(rows, 1, 1, random);
        profile_add_metric(&profile, metric_find("live"), sample_column(rows, -9, 99999, random));
        profile_add_metric(&profile, metric_find("allocations"), sample_column(rows, 0, 9, random));
        recording_add_profile(recording, profile);
    }
    struct timeline timeline = {g_strdup("heap"), g_strdup("live"), .image = number, .tree = tree};
    timeline.times = sample_column(2, 0, 99, random);
    timeline.totals = sample_column(2, 0, 99, random);
    timeline.change_counts = sample_column(2, 0, 0, random);
    recording_add_timeline(recording, timeline);
    if (number < 3)
        recording_add_note(recording, NOTE_ESTIMATED, number, "note %u", number);
}

static inline struct recording *sample_new(size_t image_count, size_t rows)
{
    struct recording *recording = recording_new("heap");
    recording->command = g_strsplit("make -j2", " ", -1);
    recording->start_time = 1700000000123456789;
    struct frames *frames = &recording->frames;
    uint32_t path = frames_intern(frames, "/usr/lib/gcc/cc1");
    frames_add_module(frames,
                      (struct module){path, frames_intern(frames, "ab12"), MODULE_LINES, 1});
    recording_add_snapshot(recording, (struct snapshot){5, NULL});
    recording_add_snapshot(recording, (struct snapshot){7, g_strdup("exit")});
    for (size_t i = 0; i < image_count; i++)
        sample_add_image(recording, rows);
    return recording;
}

static inline void describe_column(GString *out, const struct column *column)
{
    g_string_append_printf(out, " %zu:%x", column->count,
                           column->packed ? g_bytes_hash(column->packed) : 0);
}

static inline void describe_frames(GString *out, const struct frames *frames)
{
    for (uint32_t i = 0; i < frames->strings->len; i++)
        g_string_append_printf(out, "\nstring %s", frames_string(frames, i));
    for (uint32_t i = 0; i < frames->modules->len; i++) {
        const struct module *module = frames_module(frames, i);
        g_string_append_printf(out, "\nmodule %u %u %u", module->path, module->build_id,
                               module->detail);
    }
    for (uint32_t i = 0; i < frames->list->len; i++) {
        const struct frame *frame = frames_get(frames, i);
        g_string_append_printf(out, "\nframe %lx %u %u %u %u %u %u %u", frame->address, frame->kind,
                               frame->name, frame->file, frame->line, frame->module,
                               frame->attributes, frame->inlined_into);
    }
}

static inline void describe_bulk(GString *out, const struct recording *recording)
{
    for (size_t i = 0; i < recording->trees->len; i++) {
        describe_column(out, &ENTRY(recording, trees, tree, i)->parents);
        describe_column(out, &ENTRY(recording, trees, tree, i)->frames);
    }
    for (size_t i = 0; i < recording->profiles->len; i++) {
        const struct profile *profile = ENTRY(recording, profiles, profile, i);
        g_string_append_printf(out, "\nprofile %s %u %u %u", profile->name, profile->image,
                               profile->snapshot, profile->tree);
        describe_column(out, &profile->nodes);
        for (size_t j = 0; j < profile->metrics->len; j++) {
            const struct profile_metric *metric = ENTRY(profile, metrics, profile_metric, j);
            g_string_append_printf(out, " %s %d %d", metric->name, metric->unit, metric->merge);
            describe_column(out, &metric->values);
        }
    }
    for (size_t i = 0; i < recording->timelines->len; i++) {
        const struct timeline *timeline = ENTRY(recording, timelines, timeline, i);
        g_string_append_printf(out, "\ntimeline %s %s %u %u", timeline->profile, timeline->metric,
                               timeline->image, timeline->tree);
        describe_column(out, &timeline->times);
        describe_column(out, &timeline->totals);
        describe_column(out, &timeline->change_counts);
        describe_column(out, &timeline->nodes);
        describe_column(out, &timeline->changes);
    }
}

static inline char *describe(const struct recording *recording)
{
    GString *out = g_string_new(recording->recorder);
    g_autofree char *command = recording->command ? g_strjoinv("|", recording->command) : NULL;
    g_string_append_printf(out, " %s %ld %ld %d", command ?: "none", recording->start_time,
                           recording->duration, recording->wait_status);
    describe_frames(out, &recording->frames);
    for (size_t i = 0; i < recording->images->len; i++) {
        const struct image *image = ENTRY(recording, images, image, i);
        g_autofree char *arguments = g_strjoinv("|", image->arguments);
        g_string_append_printf(out, "\nimage %s %d %d %lu %u %s %s %s %ld %ld", image->machine,
                               image->pid, image->parent_pid, image->start_ticks,
                               image->exec_number, image->name, image->executable, arguments,
                               image->started, image->ended);
    }
    for (size_t i = 0; i < recording->snapshots->len; i++) {
        const struct snapshot *snapshot = ENTRY(recording, snapshots, snapshot, i);
        g_string_append_printf(out, "\nsnapshot %ld %s", snapshot->time, snapshot->label ?: "none");
    }
    describe_bulk(out, recording);
    for (size_t i = 0; i < recording->notes->len; i++) {
        const struct note *note = ENTRY(recording, notes, note, i);
        g_string_append_printf(out, "\nnote %d %u %s", note->kind, note->image, note->text);
    }
    return g_string_free(out, FALSE);
}

static inline void sample_write(const struct recording *recording, const char *path)
{
    g_autoptr(GError) error = NULL;
    OWNED(recording_writer) writer = recording_writer_open(path, &error);
    g_assert_no_error(error);
    recording_writer_finish(writer, recording, &error);
    g_assert_no_error(error);
}

static inline void assert_file_holds(const char *path, const struct recording *expected)
{
    g_autoptr(GError) error = NULL;
    OWNED(recording) found = recording_read(path, &error);
    g_assert_no_error(error);
    g_autofree char *found_text = describe(found), *expected_text = describe(expected);
    g_assert_cmpstr(found_text, ==, expected_text);
}
