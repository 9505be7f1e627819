/* Orders for qsort and g_array_sort. It needs libc alone. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Of strings. */
static inline int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Of structs whose first member is a uint64_t, such as the address at which they start. */
static inline int compare_first_words(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}
