/* What a descriptor leads to. Sockets are told apart by their service, not by each connection. */
#pragma once

#include <linux/magic.h>

#include "target/waits/paths.h"

enum {
    FAMILY_UNIX = 1,
    FAMILY_INET = 2,
    FAMILY_INET6 = 10,
    PROTOCOL_TCP = 6,
};

INLINE const struct unix_address *unix_address_of(const struct sock *sock)
{
    const struct unix_sock *own = (const void *)sock;
    const struct unix_sock *peer = (const void *)BPF_CORE_READ(own, peer);
    const struct unix_address *address = BPF_CORE_READ(own, addr);
    return address || !peer ? address : BPF_CORE_READ(peer, addr);
}

/* TCP has no multicast. In these fields it notes the interface that a connection came in by. */
INLINE bool was_accepted(const struct sock *sock, const struct trace_socket *socket)
{
    const struct inet_sock *inet = (const void *)sock;
    if (socket->protocol != PROTOCOL_TCP)
        return false;
    if (socket->family == FAMILY_INET)
        return BPF_CORE_READ(inet, mc_index);
    return bpf_core_field_exists(inet->pinet6) && BPF_CORE_READ(inet, pinet6, mcast_oif);
}

INLINE void inet_socket_read(const struct sock *sock, struct trace_socket *socket)
{
    uint32_t ports = BPF_CORE_READ(sock, __sk_common.skc_portpair);
    uint16_t peer_port = __builtin_bswap16(ports);
    socket->protocol = BPF_CORE_READ(sock, sk_protocol);
    socket->is_outgoing = peer_port && !was_accepted(sock, socket);
    socket->port = socket->is_outgoing ? peer_port : ports >> 16;
    if (socket->is_outgoing && socket->family == FAMILY_INET)
        socket->address[0] = BPF_CORE_READ(sock, __sk_common.skc_daddr);
    else if (socket->is_outgoing && bpf_core_field_exists(sock->__sk_common.skc_v6_daddr))
        bpf_core_read(socket->address, sizeof socket->address, &sock->__sk_common.skc_v6_daddr);
}

/* Returns a hash of what it has read. */
INLINE uint64_t socket_read(const struct file *file, struct object_event *event)
{
    const struct socket *owner = BPF_CORE_READ(file, private_data);
    const struct sock *sock = BPF_CORE_READ(owner, sk);
    struct trace_socket *socket = &event->socket;
    *socket = (struct trace_socket){.family = BPF_CORE_READ(sock, __sk_common.skc_family)};
    event->path.size = 0;
    if (socket->family == FAMILY_INET || socket->family == FAMILY_INET6)
        inet_socket_read(sock, socket);
    uint64_t hash = trace_mix(
        trace_mix(trace_mix(1, *(const uint64_t *)socket), socket->address[0]), socket->address[1]);
    const struct unix_address *address =
        socket->family == FAMILY_UNIX ? unix_address_of(sock) : NULL;
    if (!address)
        return hash;
    uint64_t *words = (uint64_t *)event->path.names;
    size_t room = sizeof address->name[0].sun_path + 4;
    __builtin_memset(words, 0, room);
    uint64_t size = at_most(BPF_CORE_READ(address, len) - sizeof(uint16_t), room - 4);
    bpf_core_read(words, size, &address->name[0].sun_path);
    event->path.size = size;
    for (size_t i = 0; i < room / 8; i++)
        hash = trace_mix(hash, words[i]);
    return hash;
}

/* Leaves the object's number in `scratch->object`, or 0. */
GLOBAL int object_describe(struct scratch *scratch, uint64_t address)
{
    if (!scratch)
        return 0;
    const struct file *file = (const struct file *)address;
    const struct inode *inode = BPF_CORE_READ(file, f_inode);
    struct object_event *event = &scratch->object;
    uint64_t magic = BPF_CORE_READ(inode, i_sb, s_magic), hash = magic;
    if (magic == PIPEFS_MAGIC) {
        event->object_type = OBJECT_PIPE;
        event->path.size = 0;
    } else if (magic == SOCKFS_MAGIC) {
        event->object_type = OBJECT_SOCKET;
        hash = socket_read(file, event);
    } else if (magic == ANON_INODE_FS_MAGIC) {
        event->object_type = OBJECT_ANONYMOUS;
        hash = (uint64_t)BPF_CORE_READ(file, f_op);
    } else {
        event->object_type = OBJECT_FILE;
        hash = trace_mix(
            trace_mix((uint64_t)BPF_CORE_READ(file, f_path.dentry), BPF_CORE_READ(inode, i_ino)),
            BPF_CORE_READ(inode, i_generation));
    }
    event->type = EVENT_OBJECT;
    event->object = number_from_hash(trace_mix(hash, event->object_type));
    uint64_t *slot = known_slot(event->object);
    if (!slot || *slot == event->object)
        return 0;
    if (event->object_type == OBJECT_FILE || event->object_type == OBJECT_ANONYMOUS)
        path_read(scratch, file, &event->path);
    if (send(event, SIZE_WITH_PATH(event), false))
        *slot = event->object;
    else
        event->object = 0;
    return 0;
}

INLINE uint64_t object_of_descriptor(struct scratch *scratch, struct task_struct *task, uint32_t fd)
{
    const struct fdtable *table = task->files->fdt;
    uint64_t file = fd < table->max_fds ? kernel_word(table->fd + fd) : 0;
    if (!file)
        return 0;
    object_describe(scratch, file);
    return scratch->object.object;
}
