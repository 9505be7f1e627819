#include "heap/attach/target.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "heap/attach/library_image.h"
#include "heap/image.h"
#include "machine/process.h"
#include "machine/process_choice.h"
#include "machine/smaps.h"

#define PIDFD_OF_THREAD O_EXCL /* Linux 6.9 */

struct target *target_new(int pid, GError **error)
{
    int process_fd = process_open_memory(machine_here(), pid, error);
    if (process_fd < 0)
        return NULL;
    OWNED(target) target = g_new(struct target, 1);
    *target = (struct target){pid, process_fd, openat(process_fd, "mem", O_RDWR | O_CLOEXEC),
                              .mappings = mappings_new()};
    return target_refresh(target, error) ? g_steal_pointer(&target) : NULL;
}

void target_free(struct target *target)
{
    close(target->process_fd);
    close(target->memory_fd);
    g_array_unref(target->mappings);
    g_free(target);
}

static bool read_attachment(const struct target *target, uint64_t library,
                            struct heap_attachment *attachment)
{
    return pread(target->memory_fd, attachment, sizeof *attachment,
                 (off_t)(library + library_image()->attachment)) == sizeof *attachment &&
           attachment->hook_count && attachment->hook_count <= HEAP_MOST_HOOKS;
}

gboolean target_refresh(struct target *target, GError **error)
{
    GArray *mappings = smaps_read(target->process_fd, false, error);
    if (!mappings)
        return FALSE;
    g_array_unref(target->mappings);
    target->mappings = mappings;
    g_autofree char *name = g_strconcat("/memfd:", library_image()->name, NULL);
    target->library = 0;
    target->is_occupied = false;
    target->attachment = (struct heap_attachment){0};
    /* A killed proclens may have left a second copy. The one that is in use counts. */
    for (size_t i = 0; !target->attachment.is_in_use && i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        struct heap_attachment found;
        if (!mapping->offset && g_str_equal(mapping->name, name) &&
            read_attachment(target, mapping->start, &found)) {
            target->library = mapping->start;
            target->attachment = found;
        }
    }
    return TRUE;
}

static bool is_named(const struct mapping *mapping, const char *pattern)
{
    return fnmatch(pattern, text_base_name(mapping->name), FNM_EXTMATCH) == 0;
}

/* Before glibc 2.34, libpthread has the same instructions, and may be missing. */
gboolean target_find_libc(struct target *target, GError **error)
{
    bool has_gadgets = false;
    uint64_t header = target->loader = 0;
    for (size_t i = 0; i < target->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(target->mappings, struct mapping, i);
        header = mapping->offset ? header : mapping->start;
        if (mapping->protection[2] != 'x')
            continue;
        if (!target->loader && is_named(mapping, "@(ld-linux*.so*|ld-2.*.so|ld-musl*|libc.so)"))
            target->loader = header;
        if (!has_gadgets && is_named(mapping, "@(libc.so*|libc-2.*.so|ld-musl*)"))
            has_gadgets =
                gadgets_find(target->memory_fd, mapping->start, mapping->end, &target->gadgets);
    }
    return (has_gadgets && target->loader) ||
           fail(error, ERROR_FAILED, "it has loaded neither glibc nor musl");
}

bool target_has_same_program(const struct target *target)
{
    return pread(target->memory_fd, &(char){0}, 1, (off_t)target->gadgets.signal_return) == 1;
}

const struct mapping *target_session(const struct target *target)
{
    const struct mapping *mapping =
        target->library ? mappings_find(target->mappings, target->attachment.session) : NULL;
    return mapping && g_str_equal(mapping->name, "/memfd:" HEAP_SESSION_NAME) ? mapping : NULL;
}

/* A thread may have descriptors of its own, and another may close one and use its number again. */
int thread_take_descriptor(int tid, int pid, int fd, const char *kind, GError **error)
{
    int pid_fd = pidfd_open(tid, PIDFD_OF_THREAD);
    pid_fd = pid_fd >= 0 ? pid_fd : pidfd_open(pid, 0);
    int ours = pidfd_getfd(pid_fd, fd, 0);
    close(pid_fd);
    g_autofree char *their_path = g_strdup_printf("/proc/%d/fd/%d", tid, fd);
    g_autofree char *our_path = g_strdup_printf("/proc/self/fd/%d", ours);
    g_autofree char *theirs = process_read_link(AT_FDCWD, their_path);
    g_autofree char *name = process_read_link(AT_FDCWD, our_path);
    if (name && g_strcmp0(name, theirs) == 0 && g_str_has_prefix(name, kind))
        return ours;
    close(ours);
    fail(error, ERROR_FAILED,
         "cannot reach its descriptors: that takes Linux 5.6, or 6.9 if its main thread has exited "
         "or has other descriptors");
    return -1;
}
