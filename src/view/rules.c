#include "view/rules.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "view/rule_files.h"
#include "view/rule_tree.h"

static struct rules *rules_new(const char *name)
{
    struct rules *rules = g_new0(struct rules, 1);
    rules->name = g_strdup(name);
    return rules;
}

void rules_free(struct rules *rules)
{
    if (rules->trees[SUBJECT_STACKS] != rules->trees[SUBJECT_MAPPINGS])
        g_clear_pointer(&rules->trees[SUBJECT_STACKS], rule_tree_free);
    g_clear_pointer(&rules->trees[SUBJECT_MAPPINGS], rule_tree_free);
    g_free(rules->name);
    g_free(rules->digest);
    g_free(rules);
}

static gboolean add_tree(struct rules *rules, const char *bytes, size_t size, GError **error)
{
    if (size > RULES_LARGEST_FILE)
        return fail(error, ERROR_USAGE, "%s is too large: a rule file can have %d MiB", rules->name,
                    RULES_LARGEST_FILE >> 20);
    enum rule_subject subject;
    OWNED(literal) literal = literal_parse(rules->name, bytes, size, error);
    struct rule_tree *tree = literal ? rule_tree_new(literal, &subject, error) : NULL;
    if (!tree)
        return FALSE;
    if (subject == SUBJECT_COUNT)
        rules->trees[SUBJECT_MAPPINGS] = rules->trees[SUBJECT_STACKS] = tree;
    else
        rules->trees[subject] = tree;
    return TRUE;
}

struct rules *rules_parse(const char *name, const char *bytes, size_t size, GError **error)
{
    OWNED(rules) rules = rules_new(name);
    rules->digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, size);
    return add_tree(rules, bytes, size, error) ? g_steal_pointer(&rules) : NULL;
}

static struct rules *load_builtin(const struct builtin_rules *builtin, GError **error)
{
    OWNED(rules) rules = rules_new(builtin->name);
    rules->heuristic_share = builtin->heuristic_share;
    for (size_t i = 0; i < SUBJECT_COUNT; i++)
        if (builtin->texts[i] &&
            !add_tree(rules, builtin->texts[i], strlen(builtin->texts[i]), error))
            return NULL;
    return g_steal_pointer(&rules);
}

static gboolean fail_to_open(const char *path, GError **error)
{
    if (errno != ENOENT || strpbrk(path, "./"))
        return fail_errno(error, "cannot open the rules %s", path);
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct builtin_rules *builtin = builtin_rules; builtin->name; builtin++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", builtin->name);
    g_autoptr(GPtrArray) own = rule_files_list();
    for (size_t i = 0; i < own->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "; yours are ", (char *)own->pdata[i]);
    return fail(error, ERROR_USAGE, "--rules: '%s' is no file, and the built-in rules are %s", path,
                names->str);
}

/* It may be a pipe, and may have no end. */
static struct rules *load_file(const char *path, GError **error)
{
    int fd = file_open_stream(path);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file) {
        fail_to_open(path, error);
        return NULL;
    }
    g_autofree char *bytes = g_malloc(RULES_LARGEST_FILE + 1);
    size_t size = fread(bytes, 1, RULES_LARGEST_FILE + 1, file);
    gboolean read = !ferror(file) || fail_errno(error, "cannot read the rules %s", path);
    fclose(file);
    return read ? rules_parse(path, bytes, size, error) : NULL;
}

const struct builtin_rules *rules_find_builtin(const char *name)
{
    for (const struct builtin_rules *builtin = builtin_rules; builtin->name; builtin++)
        if (g_ascii_strcasecmp(builtin->name, name) == 0)
            return builtin;
    return NULL;
}

struct rules *rules_load_named(const char *name, GError **error)
{
    const struct builtin_rules *builtin = rules_find_builtin(name);
    if (builtin)
        return load_builtin(builtin, error);
    g_autoptr(GString) text = rule_file_read(name, error);
    return text ? rules_parse(name, text->str, text->len, error) : NULL;
}

struct rules *rules_load(const char *name, GError **error)
{
    bool is_path = g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_DIR);
    return rules_find_builtin(name) || (!is_path && rule_file_exists(name))
               ? rules_load_named(name, error)
               : load_file(name, error);
}

enum rule_subject rules_subject_of(const char *profile)
{
    return g_str_equal(profile, "maps") || g_str_equal(profile, "pages") ? SUBJECT_MAPPINGS
                                                                         : SUBJECT_STACKS;
}

bool rules_apply_to(const struct rules *rules, const char *profile)
{
    enum rule_subject subject = rules_subject_of(profile);
    return rules->trees[subject] || (subject == SUBJECT_STACKS && rules->heuristic_share > 0);
}
