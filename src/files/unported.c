/* Stands in for the collector and the keeper where the processor is not x86-64. */
#include "base/error.h"
#include "files/collector.h"

#ifndef __x86_64__
static struct collector *refuse(struct recording *recording G_GNUC_UNUSED,
                                const struct collector_setup *setup G_GNUC_UNUSED, GError **error)
{
    fail(error, ERROR_FAILED, "files works only on x86-64; 'proclens report' reads strace's logs");
    return NULL;
}

const struct collector_type files_collector = {.name = "files", .prepare = refuse};
#endif
