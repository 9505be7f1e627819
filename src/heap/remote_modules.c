#include "heap/remote_modules.h"

#include "heap/advice.h"
#include "machine/smaps.h"
#include "symbols/remote_binary.h"

GHashTable *remote_modules_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)binary_free);
}

struct binary *remote_modules_find(GHashTable *known, struct binaries *binaries,
                                   const struct heap_image *image, const struct heap_module *module)
{
    g_autofree char *build_id = build_id_format(
        cursor_over(module->build_id, MIN(module->build_id_size, sizeof module->build_id)));
    g_autofree char *name = module->path[0] ? g_strndup(module->path, sizeof module->path)
                                            : g_strdup(image->about.executable);
    binaries_add_hint(binaries, advice_for_runtime(name, image->process_fd));
    /* A file without a build id is shared with no other module. */
    g_autofree char *key = build_id ? g_strconcat(build_id, " ", name, NULL)
                                    : g_strdup_printf("%u", g_hash_table_size(known));
    struct binary *binary = g_hash_table_lookup(known, key);
    if (binary)
        return binary;

    g_autoptr(GArray) mappings =
        module->unloaded ? NULL : smaps_read(image->process_fd, false, NULL);
    const struct mapping *mapping = mappings ? mappings_find(mappings, module->start) : NULL;
    if (mapping && mapping->inode)
        binary = remote_binary_new(image->process_fd, mapping, build_id);
    else /* Only a build id can vouch for a file that is found by its name. */
        binary = build_id ? remote_binary_new(image->process_fd, &(struct mapping){.name = name},
                                              build_id)
                          : binary_new(name, NULL, -1, -1);
    g_hash_table_insert(known, g_steal_pointer(&key), binary);
    return binary;
}
