/* The format of `go tool pprof`: a sample for each path that holds a value. */
#include <string.h>

#include "profile/pprof.h"
#include "view/catalogue.h"
#include "view/format.h"
#include "view/numbering.h"
#include "view/pprof_stream.h"
#include "view/query.h"

/* What Go's own tools write for a kind of profile. Others know it by that, and compare only like
 * with like. */
struct go_style {
    const char *default_type, *period_type, *period_unit;
};

/* A node as pprof sees it: with the frames that it is inlined into, it is one location. */
struct call {
    uint32_t location; /* 0 until a sample needs it */
    uint32_t caller;   /* the node above the outermost of those frames */
};

struct writer {
    const struct view *view;
    struct pprof_stream *stream;
    struct call *calls;    /* for each node */
    uint32_t *mapping_of;  /* for each frame */
    uint32_t *location_of; /* for each frame that is not inlined; 0 until it is needed */
    /* From GBytes to an id. */
    GHashTable *locations, *functions, *mappings;
};

/* Ids count from 1. Returns whether the key is new. */
static bool find_id(GHashTable *ids, const void *key, size_t size, uint64_t *id)
{
    uint32_t next = g_hash_table_size(ids) + 1;
    *id = numbering_find(ids, key, size, next);
    return *id == next;
}

static void add_to_mapping(struct writer *writer, GArray *mappings, uint32_t index)
{
    const struct view_frame *frame = &writer->view->frames[index];
    Pprof__Mapping added = PPROF__MAPPING__INIT;
    added.filename = pprof_stream_string(writer->stream, frame->module);
    added.build_id = pprof_stream_string(writer->stream, frame->build_id);
    added.has_functions = true; /* or pprof would look for the binary, to name addresses itself */
    int64_t key[] = {added.filename, added.build_id};
    if (find_id(writer->mappings, key, sizeof key, &added.id))
        g_array_append_val(mappings, added);
    writer->mapping_of[index] = (uint32_t)added.id;

    Pprof__Mapping *mapping = &g_array_index(mappings, Pprof__Mapping, added.id - 1);
    mapping->memory_limit = MAX(mapping->memory_limit, frame->address + 1);
    mapping->has_filenames |= *frame->file != '\0';
    mapping->has_line_numbers |= frame->line != 0;
    mapping->has_inline_frames |= frame->inlined;
}

/* pprof takes the first mapping for the program, so libraries come second. */
static void write_mappings(struct writer *writer)
{
    g_autoptr(GArray) mappings = g_array_new(FALSE, FALSE, sizeof(Pprof__Mapping));
    for (int libraries = 0; libraries <= 1; libraries++) {
        for (uint32_t i = 1; i < writer->view->frame_count; i++) {
            const char *module = writer->view->frames[i].module;
            if (*module && (strstr(module, ".so") != NULL) == libraries)
                add_to_mapping(writer, mappings, i);
        }
    }
    for (size_t i = 0; i < mappings->len; i++)
        PPROF_STREAM_ADD_ONE(writer->stream, mappings, &g_array_index(mappings, Pprof__Mapping, i));
}

/* Without a system name, pprof leaves a function's name as it is. */
static uint64_t function_id(struct writer *writer, const struct view_frame *frame)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.name = pprof_stream_string(writer->stream, frame->name);
    function.filename = pprof_stream_string(writer->stream, frame->file);
    int64_t key[] = {function.name, function.filename};
    if (find_id(writer->functions, key, sizeof key, &function.id))
        PPROF_STREAM_ADD_ONE(writer->stream, functions, &function);
    return function.id;
}

static uint32_t location_id(struct writer *writer, uint32_t node)
{
    const struct view *view = writer->view;
    g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t at = node; at != writer->calls[node].caller; at = view->nodes[at].parent)
        g_array_append_val(chain, view->nodes[at].frame);
    Pprof__Location location = PPROF__LOCATION__INIT;
    if (!find_id(writer->locations, chain->data, chain->len * sizeof(uint32_t), &location.id))
        return (uint32_t)location.id;

    g_autofree Pprof__Line *lines = g_new(Pprof__Line, chain->len);
    g_autofree Pprof__Line **line_pointers = g_new(Pprof__Line *, chain->len);
    for (size_t i = 0; i < chain->len; i++) {
        const struct view_frame *frame = &view->frames[g_array_index(chain, uint32_t, i)];
        pprof__line__init(&lines[i]);
        lines[i].function_id = function_id(writer, frame);
        lines[i].line = frame->line;
        line_pointers[i] = &lines[i];
    }
    location.mapping_id = writer->mapping_of[view->nodes[node].frame];
    location.address = view_frame_of(view, node)->address;
    location.n_lines = chain->len;
    location.lines = line_pointers;
    PPROF_STREAM_ADD_ONE(writer->stream, locations, &location);
    return (uint32_t)location.id;
}

static uint32_t find_location(struct writer *writer, uint32_t node)
{
    if (view_frame_of(writer->view, node)->inlined)
        return location_id(writer, node);
    uint32_t *known = &writer->location_of[writer->view->nodes[node].frame];
    return *known = *known ?: location_id(writer, node);
}

/* Returns whether any value is not 0. */
static bool get_values(const struct view *view, uint32_t node, int64_t *values)
{
    bool has_any = false;
    for (size_t i = 0; i < view->metric_count; i++) {
        int64_t value = view->metrics[i].self[node];
        values[i] = value == METRIC_UNKNOWN ? 0 : value;
        has_any |= values[i] != 0;
    }
    return has_any;
}

static void write_samples(struct writer *writer, const struct output *output)
{
    const struct view *view = writer->view;
    g_autofree int64_t *values = g_new(int64_t, view->metric_count);
    g_autofree uint64_t *stack = g_new(uint64_t, view->node_count);
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_values = view->metric_count;
    sample.values = values;
    sample.location_ids = stack;
    for (uint32_t node = 1; node < view->node_count && !output->failure; node++) {
        uint32_t parent = view->nodes[node].parent;
        writer->calls[node].caller =
            view_frame_of(view, node)->inlined ? writer->calls[parent].caller : parent;
        if (!get_values(view, node, values))
            continue;
        sample.n_location_ids = 0;
        for (uint32_t at = node; at; at = writer->calls[at].caller) {
            if (!writer->calls[at].location)
                writer->calls[at].location = find_location(writer, at);
            stack[sample.n_location_ids++] = writer->calls[at].location;
        }
        PPROF_STREAM_ADD_ONE(writer->stream, samples, &sample);
    }
}

static void write_header(const struct view *view, struct pprof_stream *stream,
                         const struct go_style *style)
{
    g_autofree int64_t *comments = g_new(int64_t, 2 + view->notes->len + view->metric_count);
    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.comments = comments;
    comments[header.n_comments++] = pprof_stream_string(stream, view->title);
    g_autofree char *profile = g_strconcat(PPROF_PROFILE_COMMENT, view->profile, NULL);
    comments[header.n_comments++] = pprof_stream_string(stream, profile);
    for (size_t i = 0; i < view->notes->len; i++) {
        const struct view_note *note = &g_array_index(view->notes, struct view_note, i);
        g_autofree char *text =
            g_strconcat(view_note_kind_name(note->kind), ": ", note->text, NULL);
        comments[header.n_comments++] = pprof_stream_string(stream, text);
    }
    for (size_t i = 0; i < view->metric_count; i++) {
        const struct view_metric *metric = &view->metrics[i];
        Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
        type.type = pprof_stream_string(stream, metric->name);
        type.unit = pprof_stream_string(stream, unit_name(metric->unit));
        PPROF_STREAM_ADD_ONE(stream, sample_types, &type);
        if (metric->total[0] == METRIC_UNKNOWN) {
            g_autofree char *text =
                g_strdup_printf("incomplete: where %s is unknown, it reads as 0", metric->name);
            comments[header.n_comments++] = pprof_stream_string(stream, text);
        }
    }
    header.default_sample_type =
        pprof_stream_string(stream, style ? style->default_type : view->metrics[0].name);
    /* Parca and Pyroscope make the period's type a part of the profile's name. */
    Pprof__ValueType period = PPROF__VALUE_TYPE__INIT;
    if (style) {
        period.type = pprof_stream_string(stream, style->period_type);
        period.unit = pprof_stream_string(stream, style->period_unit);
        header.period_type = &period;
        header.period = 1;
    }
    header.time_nanos = view->start_time;
    header.duration_nanos = view->duration;
    pprof_stream_add(stream, &header);
}

static void write_profile(const struct view *view, const struct go_style *style,
                          struct output *output)
{
    OWNED(pprof_stream) stream = pprof_stream_new(output);
    g_autofree struct call *calls = g_new0(struct call, view->node_count);
    g_autofree uint32_t *mapping_of = g_new0(uint32_t, view->frame_count);
    g_autofree uint32_t *location_of = g_new0(uint32_t, view->frame_count);
    g_autoptr(GHashTable) locations = numbering_new(), functions = numbering_new(),
                          mappings = numbering_new();
    struct writer writer = {view,        stream,    calls,     mapping_of,
                            location_of, locations, functions, mappings};
    write_header(view, stream, style);
    write_mappings(&writer);
    write_samples(&writer, output);
    pprof_stream_finish(stream);
}

static bool is_of_go_waits(const struct view *view)
{
    return recording_is_go(view->query->shown.recordings->pdata[0]) &&
           !g_str_equal(view->profile, "cpu") && view_find_metric(view, "count") &&
           view_find_metric(view, "delay");
}

static void write_as_go_waits(const struct view *view, struct output *output)
{
    struct view_metric columns[] = {*view_find_metric(view, "count"),
                                    *view_find_metric(view, "delay")};
    columns[0].name = "contentions";
    struct view renamed = *view;
    renamed.metrics = columns;
    renamed.metric_count = G_N_ELEMENTS(columns);
    const char *first_shown = columns[view->metrics[0].unit == UNIT_NANOSECONDS].name;
    write_profile(&renamed, &(struct go_style){first_shown, "trace", "count"}, output);
}

gboolean pprof_write(const struct view *view, struct output *output, G_GNUC_UNUSED GError **error)
{
    if (is_of_go_waits(view))
        write_as_go_waits(view, output);
    else
        write_profile(view, NULL, output);
    return TRUE;
}

void pprof_write_as_go_heap(const struct view *view, const char *first_shown, struct output *output)
{
    /* Scrapers know a heap profile by these, in this order. */
    static const char *const names[][2] = {{"alloc_objects", "allocations"},
                                           {"alloc_space", "allocated"},
                                           {"inuse_objects", "live_count"},
                                           {"inuse_space", "live"}};
    g_autofree int64_t *zeros = g_new0(int64_t, view->node_count);
    struct view_metric columns[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct view_metric *found = view_find_metric(view, names[i][1]);
        columns[i] =
            (struct view_metric){names[i][0], metric_find(names[i][1])->unit,
                                 found ? found->self : zeros, found ? found->total : zeros};
    }
    struct view renamed = *view;
    renamed.metrics = columns;
    renamed.metric_count = G_N_ELEMENTS(columns);
    write_profile(&renamed, &(struct go_style){first_shown, "space", "bytes"}, output);
}
