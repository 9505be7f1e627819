#include "view/settings_table.h"

#include "base/text.h"
#include "view/json.h"

const struct table_column settings_columns[] = {
    {"name", "setting", .type = CELL_TEXT},
    {"value", NULL, .type = CELL_JSON},
    {NULL, "value", .type = CELL_TEXT},
    {"is_set", "set", .type = CELL_BOOLEAN},
    {"page_may_set", NULL, .type = CELL_BOOLEAN},
    {"meaning", "meaning", CELL_TEXT, 1, 20, text_elide_end},
    {0},
};

void settings_append_value(GString *text, const struct settings *settings, enum setting_id id)
{
    char **values = settings->values[id];
    if (setting_table[id].kind != SETTING_FOLDERS) {
        json_append_string(text, "", *values);
        return;
    }
    g_string_append_c(text, '[');
    for (size_t i = 0; values[i]; i++)
        json_append_string(text, i ? "," : "", values[i]);
    g_string_append_c(text, ']');
}

struct table *settings_table_new(const struct settings *settings)
{
    struct table *table = table_new(settings_columns);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        if (!setting_applies(settings->host, id))
            continue;
        g_autoptr(GString) json = g_string_new(NULL);
        g_autofree char *joined = g_strjoinv(";", settings->values[id]);
        settings_append_value(json, settings, id);
        table_add_row(table, (struct cell[]){{.text = setting_table[id].name},
                                             {.text = json->str},
                                             {.text = joined},
                                             {.number = settings->is_set[id]},
                                             {.number = setting_table[id].page_may_set},
                                             {.text = setting_table[id].meaning}});
    }
    return table;
}
