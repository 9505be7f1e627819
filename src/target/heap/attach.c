/* The library's side of wire/heap_attach.h. */
#include "target/heap/attach.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "target/heap/attach_link.h"
#include "target/heap/image.h"
#include "target/heap/modules.h"
#include "target/heap/retreat.h"
#include "target/heap/session.h"
#include "target/heap/thread.h"

INHERITED __attribute__((visibility("protected"))) struct heap_attachment
    attachment __asm__(HEAP_ATTACHMENT);

INHERITED const uint32_t *attached_recorder;

RARE void attach_notice_death(void)
{
    static bool is_noticed;
    if (acquire(is_noticed) || current_thread->mode == THREAD_BUSY ||
        __atomic_exchange_n(&is_noticed, true, __ATOMIC_SEQ_CST))
        return;
    int saved_errno = errno;
    PASSING;
    if (state)
        retreat();
    errno = saved_errno;
}

/* proclens attaches on x86-64 only. */
#ifdef __x86_64__

static const uint32_t nobody = 0;
INHERITED static int sockets[2] = {-1, -1};

static void close_sockets(void)
{
    for (size_t i = 0; i < 2; i++) {
        int fd = __atomic_exchange_n(&sockets[i], -1, __ATOMIC_SEQ_CST);
        if (fd >= 0)
            syscall(SYS_close, fd);
    }
}

/* Afterwards the library is as a forked child finds it, and has no session. */
static long reset(void)
{
    if (lock_is_wanted() || !thread_slots_are_idle())
        return ATTACH_IN_USE;
    publish(attached_recorder, &nobody);
    session_leave();
    attachment.session = attachment.is_in_use = 0;
    modules_end();
    memory_release_all();
    image_forget_parent();
    system_wipe();
    return 0;
}

static long open_sockets(void)
{
    if (attachment.is_in_use)
        return ATTACH_TAKEN;
    int kind = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK;
    return syscall(SYS_socketpair, AF_UNIX, kind, 0, sockets) == 0 ? sockets[0] : ATTACH_NO_ROOM;
}

static long begin(void)
{
    attachment.is_in_use = true;
    session_configure_attached(attachment.address);
    const struct heap_session *session = session_take_answer(sockets[1]);
    close_sockets();
    attachment.session = (uintptr_t)session;
    if (!session || !state || !system_wipe_on_fork())
        return ATTACH_NO_ROOM;
    state->inherited_break = syscall(SYS_brk, 0);
    image_was_attached = true;
    publish(attached_recorder, &session->recorder);
    return 0;
}

static long serve(enum attach_request request, uint64_t ticket)
{
    static bool is_serving;
    if (__atomic_exchange_n(&is_serving, true, __ATOMIC_SEQ_CST))
        return ATTACH_IN_USE;
    int saved_errno = errno;
    long result = ticket != acquire(attachment.ticket) ? ATTACH_TAKEN
                  : request == ATTACH_RESET            ? reset()
                  : request == ATTACH_OPEN             ? open_sockets()
                                                       : begin();
    errno = saved_errno;
    publish(is_serving, false);
    return result;
}

EXPORT void attach(enum attach_request, uint64_t, bool) __asm__(HEAP_ATTACH_ENTRY);

void attach(enum attach_request request, uint64_t argument, bool is_young)
{
    long result = ATTACH_TAKEN;
    if (request == ATTACH_LINK) {
        attached_recorder = &nobody;
        result = attach_link((const void *)argument, is_young, &attachment);
    } else if (argument == acquire(attachment.ticket)) {
        result = serve(request, argument);
    }
    /* Not through libc, which may not be linked, and would set errno. */
    long number = SYS_close;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(ATTACH_DONE), "S"(result)
                     : "rcx", "r11", "memory");
}

#endif
