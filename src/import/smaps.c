#include "import/smaps.h"

#include "base/error.h"
#include "base/fields.h"
#include "machine/smaps.h"
#include "profile/maps_profile.h"

enum {
    LARGEST_TEXT = 512 << 20
};

/* Any line will do, so that a damaged first one is named like any other. */
bool import_smaps_recognise(struct span head)
{
    for (struct span line; span_take_line(&head, &line);)
        if (smaps_begins(line.at, span_length(line)))
            return true;
    return false;
}

/* The smallest, since a hugetlb mapping states the size of its huge pages. */
static uint32_t find_page_size(const GString *plain)
{
    static const char key[] = "KernelPageSize:";
    const char *end = plain->str + plain->len;
    int64_t smallest = INT64_MAX, size;
    struct span rest = {plain->str, end}, value;
    while ((rest.at = memmem(rest.at, span_length(rest), key, strlen(key)))) {
        rest.at += strlen(key);
        bool is_size;
        if (span_take_line(&rest, &value) && span_read_amount(value, &size, &is_size) && is_size)
            smallest = MIN(smallest, size);
    }
    return smallest <= UINT32_MAX ? (uint32_t)smallest : 0;
}

static void note_a_cut(struct recording *recording, GArray *mappings)
{
    const struct mapping *first = (const struct mapping *)mappings->data;
    const struct mapping *last = first + mappings->len - 1;
    if (first->swap == METRIC_UNKNOWN || last->swap != METRIC_UNKNOWN)
        return;
    recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                       "the text is cut short in its last mapping, which is left out");
    g_array_set_size(mappings, mappings->len - 1);
}

static void note_what_it_lacks(struct recording *recording, const GArray *mappings)
{
    const struct mapping *mapping = (const struct mapping *)mappings->data;
    if (mapping->rss == METRIC_UNKNOWN)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "a maps file has sizes only; smaps also says what is in RAM");
    if (mapping_size(mapping) == METRIC_UNKNOWN)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "smaps_rollup has totals only; smaps has each mapping");
    for (size_t i = 1; i < mappings->len; i++)
        if (mapping[i].start < mapping[i - 1].end)
            recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                               "mappings overlap, as those of several processes do: all are added");
}

struct recording *import_smaps(struct input *input,
                               const struct import_options *options G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (struct span line; input_take_line(input, &line);) {
        if (plain->len + span_length(line) >= LARGEST_TEXT - 1)
            return fail(error, ERROR_FAILED, "it is larger than %d MiB", LARGEST_TEXT >> 20), NULL;
        g_string_append_c(g_string_append_len(plain, line.at, (gssize)span_length(line)), '\n');
    }
    GArray *mappings = smaps_parse(plain->str, plain->len, error);
    if (!mappings)
        return NULL;
    struct recording *recording = recording_new("smaps");
    recording->start_time = 0;
    if (mappings->len) {
        note_a_cut(recording, mappings);
        note_what_it_lacks(recording, mappings);
    }
    struct mapping_table table = {
        .image = recording_add_nameless_image(recording),
        .snapshot = recording_add_snapshot(recording, (struct snapshot){0}),
        .page_size = find_page_size(plain),
        .mappings = mappings,
    };
    recording_add_maps_profile(recording, &table);
    recording_add_mapping_table(recording, table);
    return recording;
}
