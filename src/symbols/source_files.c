#include "symbols/source_files.h"

#include <dwarf.h>
#include <stdlib.h>

#define STAND_IN_FOLDER "/unknown/"

/* A file or a folder. */
struct item {
    struct cursor name; /* starts with it */
    uint64_t folder;
    char *path; /* made when it is first asked for */
};

struct source_files {
    GArray *folders, *files; /* of struct item; folder 0 is that of the compilation */
    bool is_fetched;
};

static struct cursor text(const char *string)
{
    return cursor_over(string, strlen(string) + 1);
}

static struct cursor string_at(const struct dwarf_file *file, enum dwarf_section section,
                               uint64_t offset)
{
    struct cursor strings = dwarf_file_section(file, section);
    cursor_take(&strings, offset);
    return strings;
}

static struct cursor read_name(struct source_header *header, uint64_t form)
{
    struct cursor *list = &header->list, name = *list;
    if (form == DW_FORM_string) {
        cursor_string(list);
        return name;
    }
    uint64_t offset = cursor_unsigned(list, header->offset_size);
    if (form == DW_FORM_line_strp)
        return string_at(header->file, DWARF_LINE_STRINGS, offset);
    return string_at(form == DW_FORM_strp ? header->file : header->shared, DWARF_STRINGS, offset);
}

/* Steps over a value of any form. It yields the value if that is a small number. */
static uint64_t read_number(struct source_header *header, uint64_t form)
{
    switch (form) {
    case DW_FORM_udata:
        return cursor_uleb(&header->list);
    case DW_FORM_data1:
        return cursor_unsigned(&header->list, 1);
    case DW_FORM_data2:
        return cursor_unsigned(&header->list, 2);
    case DW_FORM_data4:
        return cursor_unsigned(&header->list, 4);
    case DW_FORM_data8:
        return cursor_unsigned(&header->list, 8);
    case DW_FORM_data16:
        cursor_take(&header->list, 16);
        return 0;
    case DW_FORM_block:
        cursor_take(&header->list, cursor_uleb(&header->list));
        return 0;
    default:
        cursor_fail(&header->list);
        return 0;
    }
}

static bool is_string_form(uint64_t form)
{
    return form == DW_FORM_string || form == DW_FORM_strp || form == DW_FORM_line_strp ||
           form == DW_FORM_strp_sup || form == DW_FORM_GNU_strp_alt;
}

/* `format` has a meaning and a form for each field. */
static struct item read_item(struct source_header *header, struct cursor format)
{
    struct item item = {.name = text("")};
    while (cursor_left(&format)) {
        uint64_t meaning = cursor_uleb(&format), form = cursor_uleb(&format);
        if (is_string_form(form)) {
            struct cursor name = read_name(header, form);
            item.name = meaning == DW_LNCT_path ? name : item.name;
        } else {
            uint64_t number = read_number(header, form);
            item.folder = meaning == DW_LNCT_directory_index ? number : item.folder;
        }
    }
    return item;
}

/* From DWARF 5, a list starts with the format of its items and their count. */
static void read_described_list(struct source_header *header, GArray *items)
{
    uint64_t field_count = cursor_unsigned(&header->list, 1);
    if (field_count == 0) {
        cursor_fail(&header->list);
        return;
    }
    struct cursor format = header->list;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_uleb(&header->list);
    format.end = header->list.at;
    for (uint64_t left = cursor_uleb(&header->list); left; left--) {
        struct item item = read_item(header, format);
        if (header->list.failed)
            return;
        g_array_append_val(items, item);
    }
}

/* Before DWARF 5, item 0 is implied, the format is fixed, and a zero byte ends the list. */
static void read_fixed_list(struct source_header *header, const char *first, struct cursor format,
                            GArray *items)
{
    g_array_append_vals(items, &(struct item){.name = text(first)}, 1);
    while (cursor_left(&header->list) && *header->list.at) {
        struct item item = read_item(header, format);
        g_array_append_val(items, item);
    }
    cursor_take(&header->list, 1);
}

struct source_files *source_files_new(const struct source_header *given)
{
    static const uint8_t folder_format[] = {DW_LNCT_path, DW_FORM_string};
    static const uint8_t file_format[] = {
        DW_LNCT_path,  DW_FORM_string, DW_LNCT_directory_index, DW_FORM_udata, DW_LNCT_timestamp,
        DW_FORM_udata, DW_LNCT_size,   DW_FORM_udata,
    };
    struct source_header header = *given;
    struct source_files *files = g_new(struct source_files, 1);
    files->is_fetched = header.file->is_fetched;
    files->folders = g_array_new(FALSE, FALSE, sizeof(struct item));
    files->files = g_array_new(FALSE, FALSE, sizeof(struct item));
    if (header.version >= 5) {
        read_described_list(&header, files->folders);
        read_described_list(&header, files->files);
    } else {
        read_fixed_list(&header, header.compilation_folder ?: "",
                        cursor_over(folder_format, sizeof folder_format), files->folders);
        read_fixed_list(&header, "", cursor_over(file_format, sizeof file_format), files->files);
    }
    return files;
}

static void free_items(GArray *items)
{
    for (guint i = 0; i < items->len; i++)
        g_free(g_array_index(items, struct item, i).path);
    g_array_unref(items);
}

void source_files_free(struct source_files *files)
{
    free_items(files->folders);
    free_items(files->files);
    g_free(files);
}

/* Without `.` and `..`. The file system knows best, as in clang's `/bin/../lib/gcc/…/../include`.
 */
static char *tidy(const char *path, bool is_fetched)
{
    char real[PATH_MAX];
    if (!is_fetched && g_path_is_absolute(path) && strstr(path, "/../") && realpath(path, real))
        return g_strdup(real);
    g_autofree char *plain = g_canonicalize_filename(path, STAND_IN_FOLDER);
    if (g_path_is_absolute(path))
        return g_steal_pointer(&plain);
    return g_strdup(g_str_has_prefix(plain, STAND_IN_FOLDER) ? plain + strlen(STAND_IN_FOLDER)
                                                             : path);
}

/* `parent` is the number of the folder that a relative name starts from, if it is in the list. */
static const char *path_of(struct source_files *files, struct item *item, uint64_t parent)
{
    if (item->path)
        return item->path;
    struct cursor at_name = item->name;
    const char *name = cursor_string(&at_name), *folder = "";
    if (*name && !g_path_is_absolute(name) && parent < files->folders->len)
        folder = path_of(files, &g_array_index(files->folders, struct item, parent),
                         parent ? 0 : UINT64_MAX);
    g_autofree char *joined = g_build_filename(folder, name, NULL);
    return item->path = tidy(joined, files->is_fetched);
}

const char *source_files_path(struct source_files *files, uint64_t number)
{
    if (number >= files->files->len)
        return NULL;
    struct item *file = &g_array_index(files->files, struct item, number);
    return path_of(files, file, file->folder);
}
