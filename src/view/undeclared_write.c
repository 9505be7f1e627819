#include <string.h>

#include "base/text.h"
#include "view/json.h"
#include "view/style.h"
#include "view/undeclared.h"

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void write_rule(const struct finding *finding, struct output *output)
{
    g_autofree char *rule = text_for_terminal(finding->rule);
    g_autofree char *directory = text_for_terminal(finding->directory);
    g_autoptr(GString) command = g_string_new(NULL);
    text_append_terminal(command, finding->command);
    if (output->width)
        text_elide_middle(command, style_room(output, strlen("    $ ")));
    style_print(output, STYLE_STRONG, "  %s", rule);
    style_print(output, STYLE_FAINT, "  in %s\n    $ %s\n", directory, command->str);
}

static void write_file(const struct finding *finding, struct output *output)
{
    size_t length = strlen(finding->directory);
    bool is_below =
        g_str_has_prefix(finding->path, finding->directory) && finding->path[length] == '/';
    g_string_append_printf(output->text, "    %s ", finding->use);
    text_append_terminal(output->text, finding->path + (is_below ? length + 1 : 0));
    if (finding->maker) {
        g_string_append(output->text, ", made by the rule for ");
        text_append_terminal(output->text, finding->maker);
    }
    g_string_append_c(output->text, '\n');
}

/* `before` is the finding above it, or NULL. */
static void write_finding(const struct finding *finding, const struct finding *before,
                          struct output *output)
{
    bool starts_kind = !before || before->is_race != finding->is_race;
    if (starts_kind)
        style_title(output, finding->is_race
                                ? "Can break a parallel build: the rule does not wait for the file"
                                : "Can leave stale results: a change to the file reruns nothing");
    if (starts_kind || before->rule != finding->rule || before->directory != finding->directory ||
        before->command != finding->command)
        write_rule(finding, output);
    write_file(finding, output);
}

void undeclared_write_list(const struct undeclared *undeclared, struct output *output)
{
    const struct finding *findings = (void *)undeclared->findings->data;
    size_t count = undeclared->findings->len, shown = MIN(count, output_limit(output, count));
    style_print(output, STYLE_STRONG, "%zu undeclared dependenc%s", count,
                count == 1 ? "y" : "ies");
    style_print(output, STYLE_PLAIN, " in %zu command%s", undeclared->checked_commands,
                plural(undeclared->checked_commands));
    if (undeclared->other_commands)
        style_print(output, STYLE_FAINT, " (and %zu of no known rule, not checked)",
                    undeclared->other_commands);
    g_string_append_c(output->text, '\n');
    for (size_t i = 0; i < undeclared->doubts->len; i++)
        style_paragraph(output, STYLE_WARNING, "incomplete", undeclared->doubts->pdata[i]);
    for (size_t i = 0; i < shown && output_drain(output); i++)
        write_finding(&findings[i], i ? &findings[i - 1] : NULL, output);
    if (shown < count)
        style_print(output, STYLE_FAINT, "  … and %zu more\n", count - shown);
}

void undeclared_write_json(const struct undeclared *undeclared, struct output *output)
{
    GString *text = output->text;
    g_string_append_printf(text,
                           "{\"total\":%u,\"checked_commands\":%zu,\"other_commands\":%zu,"
                           "\"incomplete\":%s,\"notes\":[",
                           undeclared->findings->len, undeclared->checked_commands,
                           undeclared->other_commands, undeclared->doubts->len ? "true" : "false");
    for (size_t i = 0; i < undeclared->doubts->len; i++) {
        g_string_append_printf(text, "%s{\"kind\":\"incomplete\"", i ? "," : "");
        json_append_string(text, ",\"text\":", undeclared->doubts->pdata[i]);
        g_string_append_c(text, '}');
    }
    g_string_append(text, "],\"findings\":[");
    for (size_t i = 0; i < undeclared->findings->len && output_drain(output); i++) {
        const struct finding *finding = &g_array_index(undeclared->findings, struct finding, i);
        g_string_append_printf(text, "%s{\"race\":%s", i ? "," : "",
                               finding->is_race ? "true" : "false");
        json_append_string(text, ",\"path\":", finding->path);
        json_append_string(text, ",\"use\":", finding->use);
        json_append_string(text, ",\"rule\":", finding->rule);
        json_append_string(text, ",\"directory\":", finding->directory);
        json_append_string(text, ",\"command\":", finding->command);
        json_append_string(text, ",\"made_by\":", finding->maker);
        g_string_append_c(text, '}');
    }
    g_string_append(text, "]}\n");
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct finding *)left)->path, ((const struct finding *)right)->path);
}

void undeclared_write_paths(const struct undeclared *undeclared, char ending, struct output *output)
{
    g_autoptr(GArray) sorted = g_array_copy(undeclared->findings);
    g_array_sort(sorted, compare_paths);
    const struct finding *findings = (void *)sorted->data;
    for (size_t i = 0; i < sorted->len && output_drain(output); i++)
        if (!i || findings[i].path != findings[i - 1].path)
            output_append_path(output, findings[i].path, ending);
}
