/* What each event of a kernel trace means for the log. */
#pragma once

#include "import/log/log.h"
#include "import/scan.h"

enum {
    ETW_MOST_DATA = 24,
};

struct etw_event {
    struct span name, type;
    int pid;      /* of the process that was running, which for a file event may be any */
    int64_t time; /* in units of 100 ns; 0 if it is not known */
    struct span data[ETW_MOST_DATA]; /* without their quotes */
    size_t data_count;
};

struct etw;

struct etw *etw_new(const struct import_options *options);
void etw_free(struct etw *etw);
DEFINE_OWNED(etw)

/* Fails if the event is damaged. */
bool etw_apply(struct etw *etw, const struct etw_event *event);
struct recording *etw_finish(struct etw *etw, struct damage *damage, GError **error);
