/* The built-in rules, and the user's. */
#include "base/error.h"
#include "server/route.h"
#include "view/json.h"
#include "view/rule_files.h"
#include "view/rules.h"

/* In JSON a byte can take six. */
#define LARGEST_BODY ((uint64_t)8 * RULES_LARGEST_FILE)

static void append_row(GString *text, const char *name)
{
    g_autoptr(GError) failure = NULL;
    OWNED(rules) rules = rules_load_named(name, &failure);
    json_append_string(text, "{\"name\":", name);
    json_append_flag(text, ",\"is_builtin\":", rules_find_builtin(name));
    json_append_flag(text, ",\"for_mappings\":", rules && rules_apply_to(rules, "maps"));
    json_append_flag(text, ",\"for_stacks\":", rules && rules_apply_to(rules, "heap"));
    json_append_string(text, ",\"error\":", failure ? failure->message : NULL);
    g_string_append_c(text, '}');
}

static gboolean list_rules(const struct request *request, struct reply *reply, GError **error)
{
    if (!request_refuse_parameters(request, error))
        return FALSE;
    GString *text = reply->output.text;
    for (const struct builtin_rules *builtin = builtin_rules; builtin->name; builtin++)
        append_row(g_string_append_c(text, text->len ? ',' : '['), builtin->name);
    g_autoptr(GPtrArray) names = rule_files_list();
    for (size_t i = 0; i < names->len; i++)
        append_row(g_string_append_c(text, ','), names->pdata[i]);
    g_string_append(text, "]\n");
    return TRUE;
}

static gboolean get_rules(const struct request *request, struct reply *reply, GError **error)
{
    if (!request_refuse_parameters(request, error))
        return FALSE;
    const char *name = request->words[0];
    const struct builtin_rules *builtin = rules_find_builtin(name);
    g_autoptr(GString) own = builtin ? NULL : rule_file_read(name, error);
    if (!builtin && !own)
        return FALSE;
    GString *text = reply->output.text;
    json_append_string(text, "{\"name\":", name);
    json_append_string(text, ",\"text\":", own ? own->str : NULL);
    json_append_string(text, ",\"mappings\":", builtin ? builtin->texts[SUBJECT_MAPPINGS] : NULL);
    json_append_string(text, ",\"stacks\":", builtin ? builtin->texts[SUBJECT_STACKS] : NULL);
    g_string_append(text, "}\n");
    return TRUE;
}

static gboolean put_rules(const struct request *request, struct reply *reply, GError **error)
{
    const char *text = json_string_value(json_object_get(request->json, "text"));
    if (!text || json_object_size(request->json) != 1)
        return fail(error, ERROR_USAGE, "the body has to be {\"text\": \"the rules\"}");
    if (!request_refuse_parameters(request, error) ||
        !rule_file_write(request->words[0], text, error))
        return FALSE;
    append_row(reply->output.text, request->words[0]);
    return TRUE;
}

static gboolean delete_rules(const struct request *request, struct reply *reply, GError **error)
{
    if (rules_find_builtin(request->words[0]))
        return fail(error, ERROR_DENIED, "built-in rules cannot be deleted");
    g_string_append(reply->output.text, "{}\n");
    return request_refuse_parameters(request, error) && rule_file_delete(request->words[0], error);
}

const struct route rules_routes[] = {
    {"GET", "/api/rules", list_rules, BODY_NONE, 0},
    {"GET", "/api/rules/*", get_rules, BODY_NONE, 0},
    {"PUT", "/api/rules/*", put_rules, BODY_JSON, LARGEST_BODY},
    {"DELETE", "/api/rules/*", delete_rules, BODY_NONE, 0},
    {0},
};
