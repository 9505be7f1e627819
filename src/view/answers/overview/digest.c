#include "view/answers/overview/digest.h"

#include "view/json.h"
#include "view/site_list.h"
#include "view/style.h"

struct digest *digest_new(void)
{
    struct digest *digest = g_new(struct digest, 1);
    *digest = (struct digest){g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
                              g_string_new(NULL), .frames = g_ptr_array_new()};
    return digest;
}

void digest_free(struct digest *digest)
{
    g_string_free(digest->figures, TRUE);
    g_string_free(digest->remarks, TRUE);
    g_string_free(digest->sections, TRUE);
    g_string_free(digest->opening, TRUE);
    g_ptr_array_unref(digest->frames);
    g_free(digest);
}

void digest_append(GString *json, const struct digest *digest)
{
    g_string_append_printf(json, "{\"figures\":[%s],\"remarks\":[%s],\"sections\":[%s%s]}",
                           digest->figures->str, digest->remarks->str, digest->sections->str,
                           digest->sections->len ? "]}" : "");
}

void digest_add_figure(struct digest *digest, enum unit unit, int64_t value, const char *meaning)
{
    GString *json = digest->figures;
    json_append_value(json, json->len ? ",{\"value\":" : "{\"value\":", value);
    json_append_string(json, ",\"unit\":", unit_name(unit));
    json_append_string(json, ",\"meaning\":", meaning);
    g_string_append_c(json, '}');
}

void digest_add_remark(struct digest *digest, const char *label, const char *text)
{
    GString *json = digest->remarks;
    if (!text)
        return;
    json_append_string(json, json->len ? ",{\"label\":" : "{\"label\":", label);
    json_append_string(json, ",\"text\":", text);
    g_string_append_c(json, '}');
}

void digest_advise(struct digest *digest)
{
    g_autofree char *advice = site_list_advice(digest->frames);
    digest_add_remark(digest, "Symbols", advice);
    g_ptr_array_set_size(digest->frames, 0);
}

void digest_begin(struct digest *digest, const struct digest_section *section)
{
    GString *json = g_string_assign(digest->opening, digest->sections->len ? "]}," : "");
    json_append_string(json, "{\"title\":", section->title);
    json_append_string(json, ",\"remark\":", section->remark);
    json_append_flag(json, ",\"is_alarm\":", section->is_alarm);
    json_append_string(json, ",\"view\":", section->view);
    json_append_string(json, ",\"profile\":", section->profile);
    json_append_string(json, ",\"metric\":", section->metric);
    json_append_value(json, ",\"base_snapshot\":", section->base_snapshot ?: METRIC_UNKNOWN);
    json_append_value(json, ",\"whole\":", section->whole ?: METRIC_UNKNOWN);
    g_string_append(json, ",\"columns\":[");
    size_t count = 0;
    for (; count < DIGEST_MOST_COLUMNS && section->columns[count].heading; count++) {
        const struct digest_column *column = &section->columns[count];
        json_append_string(json, count ? ",{\"heading\":" : "{\"heading\":", column->heading);
        json_append_string(json, ",\"unit\":", unit_name(column->unit));
        json_append_flag(json, ",\"is_change\":", column->is_change);
        g_string_append_c(json, '}');
    }
    g_string_append(json, "],\"rows\":[");
    digest->column_count = count;
}

static void append_text(GString *json, const char *key, const char *text)
{
    if (text && *text)
        json_append_string(json, key, text);
}

void digest_add(struct digest *digest, const struct digest_row *row)
{
    GString *json = g_string_append(digest->sections, digest->opening->str);
    g_string_assign(digest->opening, ",");
    const struct view_frame *frame = row->frame;
    g_autofree char *name = frame ? style_name(frame->name, DIGEST_NAME_WIDTH) : NULL;
    g_autofree char *place = frame ? style_place(frame, DIGEST_NAME_WIDTH) : NULL;
    if (frame)
        g_ptr_array_add(digest->frames, (void *)frame);
    json_append_string(json, "{\"name\":", row->name ?: name);
    append_text(json, ",\"lead\":", row->lead);
    append_text(json, ",\"place\":", place);
    append_text(json, ",\"detail\":", row->detail);
    append_text(json, ",\"focus\":", row->focus ?: frame ? frame->name : NULL);
    append_text(json, ",\"below\":", row->below);
    append_text(json, ",\"profile\":", row->profile);
    append_text(json, ",\"pace\":", row->pace);
    if (row->process)
        json_append_value(json, ",\"process\":", row->process);
    if (row->thread)
        json_append_value(json, ",\"thread\":", row->thread);
    if (row->series)
        json_append_series(json, row->series, row->node);
    json_append_value(json, ",\"depth\":", (int64_t)row->depth);
    json_append_flag(json, ",\"is_rest\":", row->is_rest);
    g_string_append(json, ",\"values\":[");
    for (size_t i = 0; i < digest->column_count; i++)
        json_append_value(json, i ? "," : "", row->values[i]);
    g_string_append(json, "]}");
}
