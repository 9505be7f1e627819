#include "view/undeclared.h"

#include <string.h>

struct undeclared *undeclared_new(void)
{
    struct undeclared *undeclared = g_new(struct undeclared, 1);
    *undeclared = (struct undeclared){
        .findings = g_array_new(FALSE, FALSE, sizeof(struct finding)),
        .doubts = g_ptr_array_new(),
        .text = g_string_chunk_new(4096),
    };
    return undeclared;
}

void undeclared_free(struct undeclared *undeclared)
{
    g_array_unref(undeclared->findings);
    g_ptr_array_unref(undeclared->doubts);
    g_string_chunk_free(undeclared->text);
    g_free(undeclared);
}

/* Equal strings get one address. */
static char *keep(struct undeclared *undeclared, const char *text)
{
    return text ? g_string_chunk_insert_const(undeclared->text, text) : NULL;
}

void undeclared_add(struct undeclared *undeclared, struct finding finding)
{
    const char **texts[] = {&finding.path, &finding.rule, &finding.directory, &finding.command,
                            &finding.maker};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = keep(undeclared, *texts[i]);
    g_array_append_val(undeclared->findings, finding);
}

void undeclared_doubt(struct undeclared *undeclared, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    char *kept = keep(undeclared, text);
    if (!g_ptr_array_find(undeclared->doubts, kept, NULL))
        g_ptr_array_add(undeclared->doubts, kept);
}

static int compare_findings(const void *left_item, const void *right_item)
{
    const struct finding *left = left_item, *right = right_item;
    int order = right->is_race - left->is_race;
    order = order ? order : strcmp(left->directory, right->directory);
    order = order ? order : strcmp(left->rule, right->rule);
    return order ? order : strcmp(left->path, right->path);
}

gboolean undeclared_settle(struct undeclared *undeclared, const struct filter *filter,
                           GError **error)
{
    g_array_sort(undeclared->findings, compare_findings);
    struct finding *findings = (void *)undeclared->findings->data;
    guint kept = 0;
    for (size_t i = 0; i < undeclared->findings->len; i++) {
        uint8_t matched = 0;
        if (!filter_match_text(filter, findings[i].path, &matched, error))
            return FALSE;
        if (filter_keeps(filter, matched) && !(matched & FILTER_BLACKLIST) &&
            (!kept || compare_findings(&findings[kept - 1], &findings[i])))
            findings[kept++] = findings[i];
    }
    g_array_set_size(undeclared->findings, kept);
    return TRUE;
}
