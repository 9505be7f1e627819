#include "view/files/programs.h"

#include "base/text.h"
#include "view/files/processes.h"
#include "view/style.h"

enum {
    PROCESS_ROWS = 4,
    MOST_PROGRAMS = 8,
    WIDEST_COMMAND = 100,
};

static int compare_runs(const void *left, const void *right)
{
    const struct program *a = left, *b = right;
    return (a->runs < b->runs) - (a->runs > b->runs);
}

GArray *programs_count(const GPtrArray *images)
{
    GArray *programs = g_array_new(FALSE, FALSE, sizeof(struct program));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < images->len; i++) {
        struct program program = {image_program(images->pdata[i]), 0};
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, program.name));
        if (!place) {
            place = g_array_append_val(programs, program)->len;
            g_hash_table_insert(places, (void *)program.name, GSIZE_TO_POINTER(place));
        }
        g_array_index(programs, struct program, place - 1).runs++;
    }
    g_array_sort(programs, compare_runs);
    return programs;
}

static void print_programs(const GPtrArray *images, struct output *output)
{
    g_autoptr(GArray) programs = programs_count(images);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(programs->len, MOST_PROGRAMS); i++) {
        const struct program *program = &g_array_index(programs, struct program, i);
        g_string_append_printf(text, "%s%zu %s", i ? ", " : "", program->runs, program->name);
    }
    if (programs->len > MOST_PROGRAMS)
        g_string_append_printf(text, ", and %u other programs", programs->len - MOST_PROGRAMS);
    g_autofree char *label =
        g_strdup_printf("Processes: %s, by program", unit_format(UNIT_COUNT, images->len).text);
    style_paragraph(output, STYLE_STRONG, label, text->str);
}

static void print_process(const struct image *image, struct output *output)
{
    g_autofree char *command = image_command(image);
    g_autofree char *ending = image_describe_ending(image);
    bool succeeded = image->ending == ENDING_STATUS && !image->wait_status;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "  pid %d  %s", image->pid, command);
    text_elide_end(line,
                   MIN(style_room(output, succeeded ? 0 : text_width(ending) + 2), WIDEST_COMMAND));
    g_string_append(output->text, line->str);
    if (!succeeded)
        style_print(output, STYLE_FAINT, "  %s", ending);
    g_string_append_c(output->text, '\n');
}

GPtrArray *programs_list_last(const struct file_set *set)
{
    GPtrArray *images = g_ptr_array_new();
    for (size_t i = 0; i < set->source_count; i++) {
        OWNED(process_tree) tree = process_tree_new(set->sources[i].table->recording);
        for (uint32_t process = 0; process < tree->count; process++)
            g_ptr_array_add(
                images, (void *)recorded_image(tree->recording, tree->nodes[process].last_image));
    }
    return images;
}

void programs_print(const struct file_set *set, struct output *output)
{
    g_autoptr(GPtrArray) images = programs_list_last(set);
    g_string_append_c(output->text, '\n');
    if (images->len > output_limit(output, PROCESS_ROWS)) {
        print_programs(images, output);
        return;
    }
    style_print(output, STYLE_STRONG, "Processes: %u", images->len);
    g_string_append_c(output->text, '\n');
    for (size_t i = 0; i < images->len && output_drain(output); i++)
        print_process(images->pdata[i], output);
}
