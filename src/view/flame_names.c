#include "view/flame_names.h"

#include <string.h>

#include "view/style.h"

enum {
    PLAIN_LETTERS = 90
};

/* Where the part of a name that ends at `end` starts: after a `::` that is outside brackets. */
static const char *part_start(const char *name, const char *end)
{
    const char *at = g_strrstr_len(name, end - name, "::operator");
    if (at)
        return at + strlen("::");
    int depth = 0;
    for (at = end; at > name + 1 && (depth > 0 || at[-1] != ':' || at[-2] != ':'); at--)
        depth += (at[-1] == '>') - (at[-1] == '<');
    return at > name + 1 && at < end ? at : name;
}

char *flame_shorten(const char *label, const char *forms[FLAME_FORM_COUNT])
{
    char *plain = style_name(label, PLAIN_LETTERS);
    forms[0] = plain;
    forms[2] = part_start(plain, strchr(plain, '\0'));
    forms[1] = forms[2] == plain ? plain : part_start(plain, forms[2] - strlen("::"));
    return plain;
}
