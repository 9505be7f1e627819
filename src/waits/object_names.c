#include "waits/object_names.h"

#include <arpa/inet.h>
#include <glib.h>

char *inet_socket_name(int family, const void *peer, unsigned port)
{
    if (!peer)
        return g_strdup_printf(":%u", port);
    const struct in6_addr *wide = peer;
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(wide))
        return inet_socket_name(AF_INET, &wide->s6_addr32[3], port);
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(family, peer, text, sizeof text);
    return g_strdup_printf(family == AF_INET ? "to %s:%u" : "to [%s]:%u", text, port);
}

const char *anonymous_file_type(const char *name)
{
    return g_str_equal(name, "eventpoll") ? "epoll" : name;
}
