#include "symbols/deep_name.h"

#include <glib.h>
#include <stdlib.h>

#include "symbols/bounded_text.h"

#define TALLEST_PIECE 400
#define MOST_TEXT (32 << 20)
#define MOST_MICROSECONDS (2 * G_USEC_PER_SEC)

struct pieces {
    size_t symbol_length, text_size;
    gint64 deadline;
    bool exceeded;
    GHashTable *heights; /* of the nodes seen, since back references share them */
    GPtrArray *memory;
};

static int print_tree(const void *tree, demangle_callbackref print, void *context)
{
    return cplus_demangle_print_callback(DMGL_NO_RECURSE_LIMIT, (void *)tree, print, context);
}

static bool has_two_branches(const struct demangle_component *node)
{
    switch (node->type) {
    case DEMANGLE_COMPONENT_ARGLIST:
    case DEMANGLE_COMPONENT_ARRAY_TYPE:
    case DEMANGLE_COMPONENT_CONST:
    case DEMANGLE_COMPONENT_FUNCTION_TYPE:
    case DEMANGLE_COMPONENT_LOCAL_NAME:
    case DEMANGLE_COMPONENT_POINTER:
    case DEMANGLE_COMPONENT_QUAL_NAME:
    case DEMANGLE_COMPONENT_REFERENCE:
    case DEMANGLE_COMPONENT_RVALUE_REFERENCE:
    case DEMANGLE_COMPONENT_TAGGED_NAME:
    case DEMANGLE_COMPONENT_TEMPLATE:
    case DEMANGLE_COMPONENT_TEMPLATE_ARGLIST:
    case DEMANGLE_COMPONENT_TYPED_NAME:
        return true;
    default:
        return false;
    }
}

static bool is_list(const struct demangle_component *node)
{
    return node->type == DEMANGLE_COMPONENT_TEMPLATE_ARGLIST ||
           node->type == DEMANGLE_COMPONENT_ARGLIST;
}

static void replace_with_text(struct pieces *pieces, struct demangle_component *node)
{
    char *text = bounded_text(print_tree, node, pieces->symbol_length, &pieces->exceeded);
    if (!text)
        return;
    struct demangle_component *name = g_new0(struct demangle_component, 1);
    g_ptr_array_add(pieces->memory, text);
    g_ptr_array_add(pieces->memory, name);
    pieces->text_size += strlen(text);
    cplus_demangle_fill_name(name, text, (int)strlen(text));
    if (is_list(node))
        *node = (struct demangle_component){.type = node->type, .u.s_binary.left = name};
    else
        *node = *name;
}

/* Returns the height that is left. Lists and qualified names print the same in any context. */
static unsigned flatten(struct pieces *pieces, struct demangle_component *node)
{
    if (!node || !has_two_branches(node))
        return 0;
    unsigned height = GPOINTER_TO_UINT(g_hash_table_lookup(pieces->heights, node));
    if (height)
        return height;
    unsigned left = flatten(pieces, node->u.s_binary.left);
    unsigned right = flatten(pieces, node->u.s_binary.right);
    height = 1 + MAX(left, right);
    if (height > TALLEST_PIECE && (is_list(node) || node->type == DEMANGLE_COMPONENT_QUAL_NAME)) {
        pieces->exceeded |=
            pieces->text_size > MOST_TEXT || g_get_monotonic_time() > pieces->deadline;
        if (!pieces->exceeded)
            replace_with_text(pieces, node);
        height = 1;
    }
    g_hash_table_insert(pieces->heights, node, GUINT_TO_POINTER(height));
    return height;
}

char *deep_name_demangle(const char *symbol)
{
    void *nodes = NULL;
    struct demangle_component *tree =
        cplus_demangle_v3_components(symbol, DMGL_NO_RECURSE_LIMIT, &nodes);
    if (!tree)
        return NULL;
    g_autoptr(GHashTable) heights = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    struct pieces pieces = {
        .symbol_length = strlen(symbol),
        .deadline = g_get_monotonic_time() + MOST_MICROSECONDS,
        .heights = heights,
        .memory = memory,
    };
    flatten(&pieces, tree);
    char *name = pieces.exceeded
                     ? NULL
                     : bounded_text(print_tree, tree, pieces.symbol_length, &pieces.exceeded);
    free(nodes);
    return name;
}
