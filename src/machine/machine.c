#include "machine/machine.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/settings.h"
#include "machine/process.h"
#include "machine/remote/process.h"

/* A machine with a readout holds the one that owns the link. */
struct machine {
    struct link *link; /* NULL for this machine */
    struct machine *owner;
    struct readout *readout;
    char *passwd;
    const char *rules; /* interned, so that it can change while it is read */
};

struct machine *machine_here(void)
{
    static struct machine here;
    return &here;
}

void machine_read_settings(struct machine *machine)
{
    OWNED(settings) settings = settings_read(NULL);
    const struct settings *saved =
        settings ? settings_find_host(settings, machine_host(machine)) : NULL;
    __atomic_store_n(&machine->rules, g_intern_string(saved ? *saved->values[SETTING_RULES] : NULL),
                     __ATOMIC_RELEASE);
}

struct machine *machine_connect(const char *host, GError **error)
{
    if (!host)
        return machine_here();
    struct machine machine = {.link = link_open(host, error)};
    if (!machine.link)
        return NULL;
    machine_read_settings(&machine);
    return g_atomic_rc_box_dup(sizeof machine, &machine);
}

struct machine *machine_ref(struct machine *machine)
{
    return machine->link ? g_atomic_rc_box_acquire(machine) : machine;
}

static void machine_clear(void *item)
{
    struct machine *machine = item;
    if (!machine->owner) {
        link_free(machine->link);
        g_free(machine->passwd);
        return;
    }
    readout_free(machine->readout);
    machine_free(machine->owner);
}

void machine_free(struct machine *machine)
{
    if (machine->link)
        g_atomic_rc_box_release_full(machine, machine_clear);
}

struct link *machine_link(const struct machine *machine)
{
    return machine->link;
}

const struct readout *machine_readout(const struct machine *machine)
{
    return machine->readout;
}

struct machine *machine_now(struct machine *machine)
{
    return machine->owner ?: machine;
}

const char *machine_host(const struct machine *machine)
{
    return machine->link ? link_host(machine->link) : NULL;
}

const char *machine_name(const struct machine *machine)
{
    return machine->link ? link_facts(machine->link)->name : g_get_host_name();
}

static void *gather_facts(void *facts)
{
    facts_gather(facts);
    return facts;
}

const struct machine_facts *machine_facts(const struct machine *machine)
{
    static GOnce once = G_ONCE_INIT;
    static struct machine_facts here;
    return machine->link ? link_facts(machine->link) : g_once(&once, gather_facts, &here);
}

const char *machine_rules(const struct machine *machine)
{
    return __atomic_load_n(&(machine->owner ?: machine)->rules, __ATOMIC_ACQUIRE)
               ?: machine_facts(machine)->is_android ? "android"
                                                     : NULL;
}

bool machine_uses_swap(const struct machine *machine)
{
    return machine->link ? link_uses_swap(machine->link) : swap_is_used();
}

bool machine_shares_kernel(const struct machine *machine)
{
    const char *boot = machine_facts(machine)->boot_id;
    return !machine->link || (*boot && g_str_equal(boot, machine_facts(machine_here())->boot_id));
}

bool machine_is_own_process(const struct machine *machine, int pid)
{
    if (!machine->link)
        return pid == getpid();
    const struct machine_facts *facts = machine_facts(machine);
    return pid == facts->own_pid ||
           (pid == getpid() && machine_shares_kernel(machine) &&
            facts->pid_namespace == machine_facts(machine_here())->pid_namespace);
}

gboolean machine_check(const struct machine *machine, GError **error)
{
    if (!machine->link || link_check(machine->link, NULL))
        return TRUE;
    g_clear_error(error);
    return link_check(machine->link, error);
}

const char *machine_passwd(struct machine *machine)
{
    machine = machine_now(machine);
    if (g_once_init_enter(&machine->passwd)) {
        PROCESS_FD proc_fd = machine_open_proc(machine);
        g_once_init_leave(&machine->passwd,
                          process_read(proc_fd, "/etc/passwd", NULL) ?: g_strdup(""));
    }
    return machine->passwd;
}

struct machine *machine_with_readout(struct machine *machine, struct readout *readout)
{
    struct machine view = {machine->link, machine_ref(machine_now(machine)), readout, NULL, NULL};
    return g_atomic_rc_box_dup(sizeof view, &view);
}

struct machine *machine_read_ahead(struct machine *machine, const GArray *pids,
                                   const char *const *readings)
{
    if (!machine->link || (machine->readout && readout_covers(machine->readout, pids, readings)))
        return machine_ref(machine);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, READ_STAT);
    for (size_t i = 0; readings[i]; i++)
        if (*readings[i] && !g_ptr_array_find_with_equal_func(all, readings[i], g_str_equal, NULL))
            g_ptr_array_add(all, (void *)readings[i]);
    g_ptr_array_add(all, NULL);
    return machine_with_readout(machine,
                                readout_take(machine->link, pids, (const char *const *)all->pdata));
}

int machine_open_process(struct machine *machine, int pid)
{
    return machine->link && pid > 0 ? remote_process_open(machine, pid) : process_open(pid);
}

int machine_open_proc(struct machine *machine)
{
    return machine->link ? remote_process_open(machine, 0) : open("/proc", O_PATH | O_CLOEXEC);
}

GArray *machine_list_processes(struct machine *machine)
{
    GArray *pids = machine->readout ? readout_list(machine->readout) : NULL;
    if (pids)
        return pids;
    PROCESS_FD proc_fd = machine_open_proc(machine);
    return process_list_numbers(proc_fd, ".");
}

struct machine *machine_read_one_ahead(struct machine *machine, int pid,
                                       const char *const *readings)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    return machine_read_ahead(machine, g_array_append_val(pids, pid), readings);
}
