/* The folder of files that were fetched from other machines. */
#pragma once

#include <stdint.h>

/* The path of one host's file. Both names are hexadecimal. Free with g_free. */
char *fetched_cache_path(const char *host_hash, const char *file_hash);

/*
 * Before a file of this size is added: removes those that have gone unread the longest, until all
 * fit the limit. Whoever has one open keeps it. Any thread may call it.
 */
void fetched_cache_make_room(uint64_t size);
