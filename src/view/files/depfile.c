/* A rule without a recipe, in the syntax that make and ninja share. */
#include <string.h>

#include "base/error.h"
#include "view/files/folding.h"
#include "view/files/names.h"
#include "view/format.h"

/* No escape hides these from make and is understood by ninja too. */
static bool is_unwritable(const char *at)
{
    return g_ascii_iscntrl(*at) || strchr(";=|\\", *at) || (*at == ')' && !at[1]);
}

static bool has_unwritable(const char *name)
{
    while (*name && !is_unwritable(name))
        name++;
    return *name != '\0';
}

/* What cannot be written becomes `?`, which make expands, and at which ninja 1.11 splits a name. */
static void append_name(GString *text, const char *name)
{
    for (const char *at = name; *at; at++) {
        if (strchr(" #:", *at))
            g_string_append_c(text, '\\');
        else if (*at == '$')
            g_string_append_c(text, '$');
        g_string_append_c(text, is_unwritable(at) ? '?' : *at);
    }
}

/* The names that the build knows its products by are relative to where it runs the command. */
static GPtrArray *list_outputs(const struct file_set *set, const bool *is_virtual)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    uint32_t top = set->query->paths.root ? set->root : file_set_find_start(set);
    g_autoptr(GString) path = g_string_new(NULL);
    for (uint32_t i = 0; i < set->count; i++) {
        const struct file_entry *entry = &set->entries[i];
        if ((entry->touched & PROFILE_BIT(FILES_OUTPUTS)) && (entry->facts.flags & PATH_REMAINS) &&
            entry->facts.type != FILE_TYPE_DIRECTORY && !entry->blacklisted && !is_virtual[i])
            g_ptr_array_add(names, g_strdup(file_set_path_from(set, top, i, path)));
    }
    return names;
}

static gboolean append_targets(GString *text, const GPtrArray *targets, GError **error)
{
    if (!targets->len)
        return fail(error, ERROR_FAILED, "the command left no output: give a --target NAME");
    for (size_t i = 0; i < targets->len; i++) {
        const char *name = targets->pdata[i];
        if (has_unwritable(name) || strchr(name, '%'))
            return fail(error, ERROR_FAILED,
                        "a depfile cannot hold the target '%s': give another --target NAME", name);
        append_name(g_string_append(text, i ? " " : ""), name);
    }
    g_string_append_c(text, ':');
    return TRUE;
}

/* What the command itself changes, or the kernel makes up, would leave the rule never satisfied. */
static GArray *list_prerequisites(const struct file_set *set, const bool *is_virtual,
                                  GStringChunk *labels)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct labelled_entry));
    g_autoptr(GString) path = g_string_new(NULL);
    for (uint32_t i = 0; i < set->count; i++) {
        const struct file_entry *entry = &set->entries[i];
        if (!file_set_has(set, i) || is_virtual[i] || path_is_in(&entry->facts, FILES_OUTPUTS) ||
            !(entry->facts.flags & PATH_REMAINS))
            continue;
        labelled_entries_add(list, labels, file_set_path_from(set, set->root, i, path), i);
    }
    labelled_entries_sort(list);
    return list;
}

/* Both tools follow a link, and a directory's time changes with every file made in it. */
static bool is_link_to_directory(const struct file_set *set, uint32_t entry)
{
    if (set->entries[entry].facts.type != FILE_TYPE_SYMLINK)
        return false;
    g_autoptr(GString) path = g_string_new(NULL);
    return g_file_test(file_set_path(set, entry, path), G_FILE_TEST_IS_DIR);
}

static void warn_about(struct output *output, const char *name)
{
    if (has_unwritable(name))
        output_warn(output,
                    "a depfile cannot hold the name '%s': it has a pattern that make expands, "
                    "and ninja will always rerun the rule",
                    name);
    else if (strpbrk(name, "\"&'*<>?^`"))
        output_warn(output, "ninja may not read the name '%s', and then always reruns the rule",
                    name);
}

gboolean depfile_write(const struct view *view, struct output *output, GError **error)
{
    const struct file_set *set = view->files;
    const GPtrArray *given = view->query->paths.targets;
    g_autofree bool *is_virtual = file_set_mark_virtual(set);
    g_autoptr(GPtrArray) outputs = list_outputs(set, is_virtual);
    if (!append_targets(output->text, given && given->len ? given : outputs, error))
        return FALSE;
    g_autoptr(GStringChunk) labels = g_string_chunk_new(1 << 16);
    g_autoptr(GArray) list = list_prerequisites(set, is_virtual, labels);
    /* With an empty rule for each, make reruns the command when one is gone, and does not stop. */
    g_autoptr(GString) empty_rules = g_string_new("\n");
    for (size_t i = 0; i < list->len && output_drain(output); i++) {
        const struct labelled_entry *row = &g_array_index(list, struct labelled_entry, i);
        if (is_link_to_directory(set, row->entry))
            continue;
        warn_about(output, row->label);
        append_name(g_string_append(output->text, " \\\n "), row->label);
        if (strchr(row->label, '%'))
            continue;
        append_name(empty_rules, row->label);
        g_string_append(empty_rules, g_str_has_suffix(row->label, "&") ? " :\n" : ":\n");
    }
    g_string_append(output->text, empty_rules->str);
    return TRUE;
}
