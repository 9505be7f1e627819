#include "view/rule_tree.h"

#include <string.h>

#include "base/suggest.h"
#include "view/filter.h"

enum {
    KEY_NAME = KEY_STACKTRACE + 1,
    KEY_CHILDREN,
    KEY_COUNT
};

static const char *const keys[KEY_COUNT] = {
    [KEY_MMAP_FILE] = "mmap_file",
    [KEY_MMAP_PROT] = "mmap_prot",
    [KEY_SOURCE_PATH] = "source_path",
    [KEY_STACKTRACE] = "stacktrace",
    [KEY_NAME] = "name",
    [KEY_CHILDREN] = "children",
};

struct compiler {
    struct rule_tree *tree;
    enum rule_subject subject;
};

static gboolean fail_key(const struct literal *key, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < KEY_COUNT; i++)
        g_ptr_array_add(names, (void *)keys[i]);
    g_autoptr(GError) cause = NULL;
    fail_unknown(&cause, "key", key->text, names);
    return fail_at(error, key->position, "%s", cause->message);
}

static gboolean read_keys(const struct literal *dict, const struct literal **values, GError **error)
{
    if (dict->kind != LITERAL_DICT)
        return fail_at(error, dict->position, "a rule is a dict, such as {'name': 'Libraries'}");
    for (size_t i = 0; i < dict->items->len; i += 2) {
        const struct literal *key = dict->items->pdata[i];
        if (key->kind != LITERAL_STRING)
            return fail_at(error, key->position, "a key has to be a string");
        size_t index = 0;
        while (index < KEY_COUNT && !g_str_equal(keys[index], key->text))
            index++;
        if (index == KEY_COUNT)
            return fail_key(key, error);
        if (values[index])
            return fail_at(error, key->position, "this rule has '%s' twice", key->text);
        values[index] = dict->items->pdata[i + 1];
    }
    return TRUE;
}

/*
 * PCRE counts its steps anew at each place where it tries to start, so the search for a start is
 * made part of the pattern. A leading `.*` would only repeat that search. `(?x)\n` matches nothing,
 * and ends a comment if the pattern is in one.
 */
static char *anchor(const char *pattern)
{
    if (g_str_has_prefix(pattern, ".*") && pattern[2] != '?' && pattern[2] != '+')
        pattern += 2;
    return g_strdup_printf("\\A(?s:.*?)(?:%s(?x)\n)", pattern);
}

static gboolean add_pattern(struct rule_tree *tree, const struct literal *value, GError **error)
{
    if (value->kind != LITERAL_STRING)
        return fail_at(error, value->position, "expected a regular expression in a string");
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) as_written = filter_compile(value->text, &cause);
    g_autofree char *anchored = anchor(value->text);
    struct rule_pattern pattern = {as_written ? filter_compile(anchored, &cause) : NULL,
                                   value->position};
    if (!pattern.regex)
        return fail_at(error, value->position, "this is not a regular expression: %s",
                       cause->message);
    g_array_append_val(tree->patterns, pattern);
    return TRUE;
}

static gboolean add_filter(struct compiler *compiler, struct rule *rule, enum rule_key key,
                           const struct literal *value, GError **error)
{
    enum rule_subject subject = key <= KEY_MMAP_PROT ? SUBJECT_MAPPINGS : SUBJECT_STACKS;
    if (compiler->subject != SUBJECT_COUNT && compiler->subject != subject)
        return fail_at(error, value->position,
                       "'%s' cannot be here: a file is about mappings or about stacks, not both",
                       keys[key]);
    compiler->subject = subject;
    bool is_list = key == KEY_STACKTRACE && value->kind == LITERAL_LIST;
    struct rule_filter filter = {key, compiler->tree->patterns->len,
                                 is_list ? value->items->len : 1};
    if (filter.pattern_count > RULES_LONGEST_LIST)
        return fail_at(error, value->position, "this list has more than %d regular expressions",
                       RULES_LONGEST_LIST);
    for (size_t i = 0; i < filter.pattern_count; i++)
        if (!add_pattern(compiler->tree, is_list ? value->items->pdata[i] : value, error))
            return FALSE;
    if (is_list ? filter.pattern_count > 0 : *value->text != '\0')
        rule->filters[rule->filter_count++] = filter;
    return TRUE;
}

static gboolean check_name(const struct rule_tree *tree, uint32_t parent,
                           const struct literal *name, GError **error)
{
    if (name->kind != LITERAL_STRING || !*name->text)
        return fail_at(error, name->position, "a name has to be a string that is not empty");
    const struct rule *rules = (const struct rule *)tree->rules->data;
    g_autofree char *other = g_strconcat(rules[parent].name, RULES_OTHER, NULL);
    if (g_str_equal(name->text, other))
        return fail_at(error, name->position,
                       "the name '%s' is taken: that bucket gets what no rule here matches", other);
    for (uint32_t i = parent + 1; i < tree->rules->len; i++)
        if (rules[i].parent == parent && g_str_equal(rules[i].name, name->text))
            return fail_at(error, name->position, "duplicate name: '%s' already has a child '%s'",
                           rules[parent].name, name->text);
    return TRUE;
}

/* `values` gets the value of each key. */
static gboolean add_rule(struct compiler *compiler, uint32_t parent, const struct literal *dict,
                         const struct literal **values, GError **error)
{
    GArray *rules = compiler->tree->rules;
    if (rules->len > RULES_MOST)
        return fail_at(error, dict->position, "there are more than %d rules", RULES_MOST);
    if (!read_keys(dict, values, error))
        return FALSE;
    if (!values[KEY_NAME])
        return fail_at(error, dict->position, "this rule has no 'name'");
    if (!check_name(compiler->tree, parent, values[KEY_NAME], error))
        return FALSE;
    struct rule rule = {.parent = parent};
    for (enum rule_key key = 0; key <= KEY_STACKTRACE; key++)
        if (values[key] && !add_filter(compiler, &rule, key, values[key], error))
            return FALSE;
    rule.name = g_strdup(values[KEY_NAME]->text);
    g_array_index(rules, struct rule, parent).has_children = true;
    g_array_append_val(rules, rule);
    return TRUE;
}

static gboolean add_children(struct compiler *compiler, const struct literal *list, GError **error)
{
    uint32_t parent = compiler->tree->rules->len - 1;
    if (list->kind != LITERAL_LIST)
        return fail_at(error, list->position, "expected a list of rules: [{'name': …}, …]");
    for (size_t i = 0; i < list->items->len; i++) {
        const struct literal *values[KEY_COUNT] = {0};
        if (!add_rule(compiler, parent, list->items->pdata[i], values, error) ||
            (values[KEY_CHILDREN] && !add_children(compiler, values[KEY_CHILDREN], error)))
            return FALSE;
    }
    return TRUE;
}

struct rule_tree *rule_tree_new(const struct literal *list, enum rule_subject *subject,
                                GError **error)
{
    OWNED(rule_tree) tree = g_new(struct rule_tree, 1);
    *tree = (struct rule_tree){g_array_new(FALSE, FALSE, sizeof(struct rule)),
                               g_array_new(FALSE, FALSE, sizeof(struct rule_pattern))};
    struct rule root = {g_strdup(RULES_ROOT), .has_children = true};
    g_array_append_val(tree->rules, root);
    struct compiler compiler = {tree, SUBJECT_COUNT};
    if (!add_children(&compiler, list, error))
        return NULL;
    *subject = compiler.subject;
    return g_steal_pointer(&tree);
}

void rule_tree_free(struct rule_tree *tree)
{
    for (size_t i = 0; i < tree->rules->len; i++)
        g_free(g_array_index(tree->rules, struct rule, i).name);
    for (size_t i = 0; i < tree->patterns->len; i++)
        g_regex_unref(g_array_index(tree->patterns, struct rule_pattern, i).regex);
    g_array_unref(tree->rules);
    g_array_unref(tree->patterns);
    g_free(tree);
}
