#include "server/live.h"

#include <errno.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/suggest.h"
#include "machine/process.h"
#include "machine/process_choice.h"

gboolean live_check_parameters(const struct request *request, const char *others, GError **error)
{
    g_autofree char *known = g_strconcat("host ", others, NULL);
    const GPtrArray *names = request->parameters->names;
    for (size_t i = 0; i < names->len; i++)
        if (!check_known(error, "parameter", names->pdata[i], known))
            return FALSE;
    return TRUE;
}

struct visit *live_visit(const struct request *request, const char *others, GError **error)
{
    if (!live_check_parameters(request, others, error))
        return NULL;
    return hosts_visit(request->site->hosts, parameters_get(request->parameters, "host"), error);
}

gboolean live_run(const struct request *request, const char *others, live_work *work,
                  struct reply *reply, GError **error)
{
    OWNED(visit) visit = live_visit(request, others, error);
    return visit && visit_conclude(visit, work(request, visit, reply, error), error);
}

gboolean live_read_number(const struct request *request, const char *name, int64_t most,
                          int64_t *value, GError **error)
{
    const char *text = parameters_get(request->parameters, name);
    return !text || g_ascii_string_to_signed(text, 10, 0, most, value, NULL) ||
           fail(error, ERROR_USAGE, "%s: '%s' is not a number from 0 to %" PRId64, name, text,
                most);
}

int live_open_memory(const struct sighting *sighting, GError **error)
{
    g_autoptr(GError) failure = NULL;
    int fd = process_open_memory(process_machine(sighting->fd), sighting->pid, &failure),
        cause = errno;
    struct process_stat stat;
    /* That the process is still there afterwards shows that `fd` is not of another. */
    if (!process_read_stat(sighting->fd, &stat) || process_has_exited(&stat))
        fail(error, ERROR_GONE, "process %d has exited", sighting->pid);
    else if (failure)
        fail(error, cause == EACCES ? ERROR_DENIED : ERROR_FAILED, "%s", failure->message);
    else
        return fd;
    process_close(fd);
    return -1;
}
