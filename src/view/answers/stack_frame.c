#include "view/answers/stack_frame.h"

#include "profile/roles.h"
#include "view/json.h"
#include "view/style.h"

enum {
    NAME_WIDTH = 80
};

void stack_frame_append(GString *json, const struct view_frame *frame)
{
    g_autofree char *brief = style_name(frame->name, NAME_WIDTH);
    g_autofree char *place = style_place(frame, NAME_WIDTH);
    json_append_string(json, "{\"name\":", frame->name);
    json_append_string(json, ",\"brief\":", brief);
    json_append_string(json, ",\"place\":", place);
    json_append_flag(json, ",\"is_minor\":",
                     frame->kind == FRAME_ADDRESS ||
                         is_system_code(frame->name, frame->module, frame->file));
    g_string_append_c(json, '}');
}
