#include "view/numbering.h"

GHashTable *numbering_new(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

uint32_t numbering_find(GHashTable *numbers, const void *key, size_t size, uint32_t next)
{
    g_autoptr(GBytes) bytes = g_bytes_new(key, size);
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, bytes));
    if (!found)
        g_hash_table_insert(numbers, g_steal_pointer(&bytes), GUINT_TO_POINTER(next));
    return found ?: next;
}
