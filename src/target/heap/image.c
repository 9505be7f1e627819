#include "target/heap/image.h"

#include <sys/auxv.h>
#include <sys/syscall.h>

#include "target/heap/ending.h"
#include "target/heap/modules.h"
#include "target/heap/samples.h"
#include "target/heap/session.h"
#include "target/heap/thread.h"
#include "target/heap/tree.h"
#include "target/heap/wrap_new.h"

static enum {
    IMAGE_NEW,
    IMAGE_TRACKED,
    IMAGE_UNTRACKED,
} status;

bool image_is_plain, image_was_attached;
INHERITED static bool has_parent_image, constructed;

bool image_is_tracked(void)
{
    return acquire(status) == IMAGE_TRACKED && !acquire(tracking_stopped);
}

void image_forget_parent(void)
{
    has_parent_image = false;
}

static bool join(void)
{
    bool forked = has_parent_image;
    if (!forked && !attached_recorder)
        session_configure(next.ours.path);
    /* An attached process has its state already, unless it is a child. */
    if ((forked && sanitizer_runtime) || !system_wipe_on_fork() || !(state || session_join()))
        return false;
    has_parent_image = true;
    const char *program = (const char *)getauxval(AT_EXECFN);
    if (sanitizer_runtime) {
        session_report(OBSTACLE_SANITIZER, program);
        return false;
    }
    state_own((const void *)next.ours.span.start, next.ours.span.size);
    if (forked || attached_recorder)
        state->inherited_break = syscall(SYS_brk, 0);
    if (session_finds_leaks())
        state->ending.pid = (int32_t)syscall(SYS_getpid);
    threads_start();
    modules_start(forked);
    publish(sample_rate, state->sample_bytes);
    publish(image_is_plain, !sample_rate && !attached_recorder);
    if (locations_start() && tree_start())
        return true;
    session_report(OBSTACLE_NO_MEMORY, program);
    return false;
}

void image_prepare(void)
{
    if (unlikely(!next.found)) {
        next_find();
        wrap_new_start();
    }
}

void image_prepare_exec(void)
{
    if (!constructed) {
        PASSING;
        image_start(true);
    }
}

/* A running thread may allocate or free while it holds the loader's lock, so that comes first. */
static bool list_under_both_locks(const struct object *first, void *unused)
{
    (void)first, (void)unused;
    LOCKED;
    if (!acquire(tracking_stopped))
        modules_list();
    return true;
}

bool image_start(bool joining)
{
    image_prepare();
    /* A sanitizer calls us while it sets itself up, when its own wrappers of libc cannot run yet.
     */
    if (joining && acquire(status) == IMAGE_NEW && (constructed || !sanitizer_runtime)) {
        if (image_was_attached)
            objects_visit(list_under_both_locks, NULL);
        LOCKED;
        if (status == IMAGE_NEW && !acquire(tracking_stopped))
            publish(status, join() ? IMAGE_TRACKED : IMAGE_UNTRACKED);
    }
    return image_is_tracked();
}

/* Other libraries' constructors may allocate before this runs. Some programs never do. */
__attribute__((constructor)) static void construct(void)
{
    PASSING;
    constructed = true;
    image_start(true);
    ending_prepare();
}
