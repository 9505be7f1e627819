/* The names of what descriptors lead to, which are the same in both modes. */
#pragma once

#include <netinet/in.h>

/* ":80"; or with a `peer` of this family, "to 10.0.0.5:5432". Free it with g_free. */
char *inet_socket_name(int family, const void *peer, unsigned port);

/* The type of a file without an inode of its own, from the kernel's name without brackets. */
const char *anonymous_file_type(const char *name);
