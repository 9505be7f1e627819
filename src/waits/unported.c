/* Stands in for this folder where the processor is not x86-64. */
#include "base/error.h"
#include "waits/collector.h"

#ifndef __x86_64__
gboolean waits_check_exact(GError **error)
{
    return fail(error, ERROR_FAILED, "waits works only on x86-64");
}

static struct collector *refuse(struct recording *recording G_GNUC_UNUSED,
                                const struct collector_setup *setup G_GNUC_UNUSED, GError **error)
{
    waits_check_exact(error);
    return NULL;
}

const struct collector_type waits_collector = {.name = "waits", .prepare = refuse};
#endif
