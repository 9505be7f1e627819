/* The answers `flame` and `tree`: an excerpt of the view, in columns. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "view/answers/cache.h"
#include "view/answers/frames.h"
#include "view/answers/writers.h"
#include "view/excerpt.h"
#include "view/flame_layout.h"
#include "view/flame_names.h"
#include "view/inversion.h"
#include "view/json.h"
#include "view/search.h"

enum {
    DEFAULT_PIXELS = 1200,
    MOST_PIXELS = 20000,
    MOST_BOXES = 25000,
    TREE_RESOLUTION = 200,
    TREE_CHILDREN = 2000,
};

/* What web/page/recording/boxes.ts asks for without a server, where it zooms within one answer. */
#define PIXELS_OF_A_FILE "8000"

static void append_column(GString *text, const char *name, const GArray *boxes, size_t offset)
{
    g_string_append_printf(text, ",\"%s\":[", name);
    for (size_t i = 0; i < boxes->len; i++) {
        const struct excerpt_box *box = &g_array_index(boxes, struct excerpt_box, i);
        json_append_value(text, i ? "," : "", G_STRUCT_MEMBER(int64_t, box, offset));
    }
    g_string_append_c(text, ']');
}

static void append_frame(GString *text, const struct view_frame *frame)
{
    const char *forms[FLAME_FORM_COUNT];
    g_autofree char *plain = flame_shorten(frame->label, forms);
    frame_open_json(text, frame);
    json_append_string(text, ",\"key\":", excerpt_key_of(frame->label).text);
    g_string_append(text, ",\"forms\":[");
    for (size_t i = 0, count = 0; i < FLAME_FORM_COUNT; i++)
        if (!g_str_equal(forms[i], i ? forms[i - 1] : frame->label))
            json_append_string(text, count++ ? "," : "", forms[i]);
    g_string_append_c(text, ']');
}

static void append_boxes(GString *text, const struct excerpt_order *order, const GArray *boxes)
{
    g_autofree uint32_t *row_of = g_new0(uint32_t, order->view->frame_count); /* from 1 */
    g_autoptr(GString) depths = g_string_new(NULL), rows = g_string_new(NULL);
    g_autoptr(GString) leads = g_string_new(NULL);
    g_string_append(text, ",\"frames\":[");
    for (uint32_t i = 0, count = 0; i < boxes->len; i++) {
        const struct excerpt_box *box = &g_array_index(boxes, struct excerpt_box, i);
        if (!row_of[box->frame]) {
            row_of[box->frame] = ++count;
            g_string_append(text, i ? "," : "");
            append_frame(text, &order->view->frames[box->frame]);
            json_append_flag(text, ",\"matches\":", order->matching && order->matching[box->frame]);
            g_string_append_c(text, '}');
        }
        json_append_value(depths, i ? "," : "", box->depth);
        json_append_value(rows, i ? "," : "", row_of[box->frame] - 1);
        if (order->matching)
            json_append_value(leads, i ? "," : "", box->leads);
    }
    g_string_append_printf(text, "],\"depths\":[%s],\"frame_rows\":[%s],\"leads\":[%s]",
                           depths->str, rows->str, leads->str);
    append_column(text, "weights", boxes, offsetof(struct excerpt_box, weight));
    append_column(text, "owns", boxes, offsetof(struct excerpt_box, own));
    if (order->links->own_weights) {
        append_column(text, "totals", boxes, offsetof(struct excerpt_box, total));
        append_column(text, "selves", boxes, offsetof(struct excerpt_box, self));
    }
}

/* Those with the most frames. Ranked by the recording, they keep their colours in every view. */
static void append_modules(GString *text, const struct frames *frames)
{
    g_autofree size_t *counts = g_new0(size_t, frames->modules->len);
    for (uint32_t frame = 1; frame < frames->list->len; frame++)
        counts[frames_get(frames, frame)->module]++;
    counts[0] = 0;
    g_string_append(text, ",\"modules\":[");
    for (size_t rank = 0; rank < FLAME_COLOURED_MODULES; rank++) {
        uint32_t best = 0;
        for (uint32_t module = 1; module < frames->modules->len; module++)
            best = counts[module] > counts[best] ? module : best;
        if (!best)
            break;
        counts[best] = 0;
        json_append_string(
            text, rank ? "," : "",
            text_base_name(frames_string(frames, frames_module(frames, best)->path)));
    }
    g_string_append_c(text, ']');
}

static void *invert(const struct held_view *held, size_t *size)
{
    struct inversion *inversion = inversion_new(held->view);
    *size = inversion->size;
    return inversion;
}

static void free_inversion(void *inversion)
{
    inversion_free(inversion);
}

static gboolean write_excerpt(const struct question *question, struct excerpt_order order,
                              GString *text, GError **error)
{
    order.zoom = parameters_get(question->parameters, "zoom") ?: "";
    order.most_boxes = MOST_BOXES;
    if (strlen(order.zoom) % EXCERPT_KEY_LENGTH)
        return fail(error, ERROR_USAGE, "zoom: that is not a list of frames' keys");
    OWNED(held_view) held = question_view(question, (struct view_needs){0}, error);
    if (!held)
        return FALSE;
    const struct view *view = order.view = held->view;
    OWNED(search) search = search_new(parameters_get(question->parameters, "search"));
    g_autofree bool *matching = search ? search_mark_frames(search, view) : NULL;
    order.links = held_view_links(held);
    order.matching = matching;
    if (parameters_get(question->parameters, "inverted"))
        order.inversion = held_view_derive(held, invert, free_inversion);
    g_autoptr(GArray) boxes = excerpt_take(&order);
    const struct recording *first = view->query->shown.recordings->pdata[0];
    json_open_view(text, view);
    json_append_flag(text, ",\"compared\":", view->compared);
    json_append_flag(text, ",\"inverted\":", order.inversion != NULL);
    json_append_value(text, ",\"nodes\":", view->node_count);
    if (search) {
        json_append_string(text, ",\"search\":", search->text);
        json_append_value(text, ",\"matched\":", search_sum(view, matching));
    }
    append_modules(text, &first->frames);
    append_boxes(text, &order, boxes);
    g_string_append_c(text, '}');
    return TRUE;
}

gboolean flame_answer(const struct question *question, struct output *output, GError **error)
{
    struct excerpt_order order = {.resolution = DEFAULT_PIXELS};
    return question_read_number(question, "pixels", MOST_PIXELS, &order.resolution, error) &&
           write_excerpt(question, order, output->text, error);
}

gboolean tree_answer(const struct question *question, struct output *output, GError **error)
{
    struct excerpt_order order = {.resolution = TREE_RESOLUTION, .first_level = TREE_CHILDREN};
    return write_excerpt(question, order, output->text, error);
}

void flame_list(const struct question *question G_GNUC_UNUSED, struct askings *askings)
{
    askings_add(askings, "pixels", PIXELS_OF_A_FILE, NULL);
    askings_add(askings, "pixels", PIXELS_OF_A_FILE, "inverted", "1", NULL);
}
