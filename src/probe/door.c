#include "probe/door.h"

#include <stddef.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "wire/heap_state.h"

static const char *path_of(const struct door *door)
{
    return door->address + HEAP_SECRET_LENGTH + 1;
}

static bool listen_at(int *fd, const char *path, bool abstract, struct complaint *complaint)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length + 2 >= sizeof address.sun_path)
        return complain(complaint, "%s is too long for the path of a socket", path);
    memcpy(address.sun_path + abstract, path, length);
    *fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Children may change user. The secret keeps everyone else out. */
    if (*fd < 0 ||
        bind(*fd, (struct sockaddr *)&address,
             offsetof(struct sockaddr_un, sun_path) + length + 1) != 0 ||
        (!abstract && chmod(path, 0777) != 0) || listen(*fd, SOMAXCONN) != 0)
        return complain(complaint, "cannot listen at %s: %m", path);
    return true;
}

bool door_open(struct door *door, const char *library, struct complaint *complaint)
{
    *door = (struct door){.sockets = {-1, -1}};
    uint64_t random[3];
    if (getentropy(random, sizeof random) != 0)
        return complain(complaint, "cannot get random bytes: %m");
    snprintf(door->address, sizeof door->address, "%016lx%016lx:%.*s/socket-%016lx", random[0],
             random[1], (int)(strrchr(library, '/') - library), library, random[2]);
    return listen_at(&door->sockets[0], path_of(door), true, complaint) &&
           listen_at(&door->sockets[1], path_of(door), false, complaint);
}

void door_remove_path(const struct door *door)
{
    if (door->sockets[1] >= 0)
        unlink(path_of(door));
}

void door_close(struct door *door)
{
    door_remove_path(door);
    for (size_t i = 0; i < DOOR_SOCKETS; i++) {
        if (door->sockets[i] >= 0)
            close(door->sockets[i]);
        door->sockets[i] = -1;
    }
}

int door_read_hello(const struct door *door, int connection, bool *gave_up)
{
    struct heap_hello hello;
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (recv(connection, &hello, sizeof hello, MSG_DONTWAIT) != sizeof hello ||
        hello.version != HEAP_STATE_VERSION ||
        memcmp(hello.secret, door->address, sizeof hello.secret) != 0 ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return 0;
    *gave_up = hello.gave_up;
    return peer.pid;
}

void door_answer(int connection, int state_fd, int session_fd)
{
    const int fds[] = {state_fd, session_fd};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)] = {0};
    struct msghdr message = {
        .msg_iov = &(struct iovec){"", 1},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fds), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), fds, sizeof fds);
    sendmsg(connection, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}
