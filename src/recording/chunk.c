#include "recording/chunk.h"

#include <errno.h>
#include <sys/file.h>
#include <zlib.h>

enum {
    LOCK_TRIES = 2500,
    LOCK_PAUSE_MICROSECONDS = 2000,
};

uint32_t chunk_checksum(uint32_t previous, enum chunk_kind kind, const void *data, size_t size)
{
    uint8_t tag = (uint8_t)kind;
    uLong checksum = crc32_z(previous, &tag, 1);
    return (uint32_t)(size ? crc32_z(checksum, data, size) : checksum);
}

void chunk_file_lock(int fd, int operation)
{
    for (int i = 0; i < LOCK_TRIES && flock(fd, operation | LOCK_NB) && errno == EWOULDBLOCK; i++)
        g_usleep(LOCK_PAUSE_MICROSECONDS);
}
