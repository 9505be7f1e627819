#include "base/library.h"

#include <zlib.h>

char *library_name(const char *prefix, const char *bytes, size_t size)
{
    return g_strdup_printf("%s%08lx.so", prefix, crc32_z(0, (const Bytef *)bytes, size));
}
