#include "waits/sampler_descriptors.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "base/fields.h"
#include "machine/process.h"
#include "waits/object_names.h"
#include "waits/sampler_allowance.h"

#define MOST_SOCKETS 100000

struct fd_objects {
    struct wait_ledger *ledger;
    GHashTable *sockets;   /* from an inode to a name, or to NULL */
    GHashTable *listening; /* the TCP ports that were seen to */
    struct allowance allowance;
};

struct fd_objects *fd_objects_new(struct wait_ledger *ledger)
{
    struct fd_objects *objects = g_new0(struct fd_objects, 1);
    objects->ledger = ledger;
    objects->sockets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    objects->listening = g_hash_table_new(NULL, NULL);
    return objects;
}

void fd_objects_free(struct fd_objects *objects)
{
    g_hash_table_unref(objects->sockets);
    g_hash_table_unref(objects->listening);
    g_free(objects);
}

/* Takes words, up to and with the one of this index, and returns that. */
static struct span take_word_at(struct span *line, unsigned index)
{
    struct span word = {line->end, line->end};
    for (unsigned i = 0; i <= index; i++)
        span_take_word(line, &word);
    return word;
}

static uint64_t number_in(struct span word, unsigned base)
{
    uint64_t number;
    return span_take_number(&word, base, &number) ? number : 0;
}

static unsigned port_in(struct span endpoint)
{
    const char *colon = memchr(endpoint.at, ':', span_length(endpoint));
    return colon ? number_in((struct span){colon + 1, endpoint.end}, 16) : 0;
}

/* "0100007F:1538": the address is one word of 32 bits or four, each as it lies in memory. */
static char *name_peer(struct span endpoint)
{
    struct in6_addr address = {0};
    size_t words = MIN(span_length(endpoint) / 8, 4);
    for (size_t i = 0; i < words; i++)
        address.s6_addr32[i] =
            number_in((struct span){endpoint.at + 8 * i, endpoint.at + 8 * i + 8}, 16);
    return inet_socket_name(words == 4 ? AF_INET6 : AF_INET, &address, port_in(endpoint));
}

static void learn(struct fd_objects *objects, uint64_t inode, char *name)
{
    g_hash_table_insert(objects->sockets, (void *)inode, name);
}

/*
 * 0: 0100007F:1538 00000000:0000 0A 00000000:00000000 00:00000000 00000000 104 0 31337 …
 * The kernel lists the sockets that listen first.
 */
static void learn_inet(struct fd_objects *objects, struct span line, bool is_tcp)
{
    unsigned port = port_in(take_word_at(&line, 1));
    struct span peer = take_word_at(&line, 0);
    if (number_in(take_word_at(&line, 0), 16) == TCP_LISTEN)
        g_hash_table_add(objects->listening, GUINT_TO_POINTER(port));
    bool serves = !port_in(peer) ||
                  (is_tcp && g_hash_table_contains(objects->listening, GUINT_TO_POINTER(port)));
    uint64_t inode = number_in(take_word_at(&line, 5), 10);
    if (inode)
        learn(objects, inode, serves ? inet_socket_name(AF_INET, NULL, port) : name_peer(peer));
}

/* 0000000000000000: 00000002 00000000 00010000 0001 01 31337 /run/x.sock */
static void learn_unix(struct fd_objects *objects, struct span line)
{
    uint64_t inode = number_in(take_word_at(&line, 6), 10);
    learn(objects, inode,
          span_take_byte(&line, ' ') ? g_strndup(line.at, span_length(line)) : NULL);
}

/* The kernel takes milliseconds for a table of TCP sockets, however few it lists. */
static void learn_table(struct fd_objects *objects, int process_fd, int tid, const char *type,
                        bool is_version_6)
{
    int64_t began = allowance_clock();
    size_t size = 0;
    g_autofree char *path = g_strdup_printf("task/%d/net/%s%s", tid, type, is_version_6 ? "6" : "");
    g_autofree char *table = process_read(process_fd, path, &size) ?: g_strdup("");
    for (struct span rest = {table, table + size}, line; span_take_line(&rest, &line);)
        if (g_str_equal(type, "unix"))
            learn_unix(objects, line);
        else
            learn_inet(objects, line, g_str_equal(type, "tcp"));
    allowance_spend(&objects->allowance, began);
}

GHashTable *tcp_socket_names_read(int process_fd, int tid)
{
    struct fd_objects *objects = fd_objects_new(NULL);
    learn_table(objects, process_fd, tid, "tcp", false);
    learn_table(objects, process_fd, tid, "tcp", true);
    GHashTable *names = g_hash_table_ref(objects->sockets);
    fd_objects_free(objects);
    return names;
}

static uint32_t find_socket(struct fd_objects *objects, int process_fd, int tid, int fd,
                            uint64_t inode, bool *is_put_off)
{
    /* Such as "TCP", "UDPv6", "UNIX-STREAM" or "NETLINK". */
    char protocol[32] = "";
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, fd);
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    const char *type = g_str_has_prefix(protocol, "TCP")    ? "tcp"
                       : g_str_has_prefix(protocol, "UDP")  ? "udp"
                       : g_str_has_prefix(protocol, "UNIX") ? "unix"
                                                            : NULL;
    bool is_new = type && !g_hash_table_contains(objects->sockets, (void *)inode);
    *is_put_off = is_new && !allowance_is_left(&objects->allowance, clock_now());
    if (is_new && !*is_put_off) {
        if (g_hash_table_size(objects->sockets) > MOST_SOCKETS)
            g_hash_table_remove_all(objects->sockets);
        learn(objects, inode, NULL);
        learn_table(objects, process_fd, tid, type, g_str_has_suffix(protocol, "v6"));
    }
    return wait_ledger_file(objects->ledger, type ?: "socket",
                            g_hash_table_lookup(objects->sockets, (void *)inode));
}

/* A link is a path, "pipe:[31337]", "socket:[31337]", "anon_inode:[eventfd]" or
 * "anon_inode:inotify". */
uint32_t fd_objects_find(struct fd_objects *objects, int process_fd, int tid, int fd,
                         bool *is_put_off)
{
    char name[48];
    snprintf(name, sizeof name, "task/%d/fd/%d", tid, fd);
    g_autofree char *link = process_read_link(process_fd, name);
    char *detail = link ? strchr(link, ':') : NULL;
    if (link && *link == '/')
        return wait_ledger_file(objects->ledger, "file", link);
    if (!detail)
        return 0;
    *detail++ = '\0';
    detail += *detail == '[';
    detail[strcspn(detail, "]")] = '\0';
    if (g_str_equal(link, "socket"))
        return find_socket(objects, process_fd, tid, fd, strtoull(detail, NULL, 10), is_put_off);
    const char *type = g_str_equal(link, "anon_inode") ? detail : link;
    return wait_ledger_file(objects->ledger, anonymous_file_type(type), NULL);
}
