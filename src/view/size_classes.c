#include "view/size_classes.h"

static double mean_size(const struct view *sizes, uint32_t node)
{
    return (double)sizes->metrics[1].self[node] / (double)MAX(sizes->metrics[0].self[node], 1);
}

/* Each image has only some of the classes, so their order is that of the blocks in them. */
static int compare_classes(const void *left, const void *right, void *sizes)
{
    double a = mean_size(sizes, *(const uint32_t *)left);
    double b = mean_size(sizes, *(const uint32_t *)right);
    return (a > b) - (a < b);
}

GArray *size_classes_list(const struct view *sizes)
{
    GArray *classes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t node = 1; node < sizes->node_count; node++)
        if (sizes->metrics[0].self[node] > 0)
            g_array_append_val(classes, node);
    g_array_sort_with_data(classes, compare_classes, (void *)sizes);
    return classes;
}
