/* attach/ brings the heap library into processes that are running, and takes it out of use again.
 */
#pragma once

#include "heap/reception.h"

struct attachments;

struct attachments *attachments_new(struct reception *reception);
void attachments_free(struct attachments *attachments);

/*
 * Before and after the reception starts. A process that is refused is an error if it is the first,
 * and else gets a note. After a failure of either, attachments_end is still to be called.
 */
gboolean attachments_prepare(struct attachments *attachments, const GArray *pids, GError **error);
gboolean attachments_begin(struct attachments *attachments, void (*tell)(const char *text),
                           GError **error);

/* Whether all have exited or started another program, and no forked child is tracked either. */
bool attachments_are_over(const struct attachments *attachments);

/* Once the reception has stopped: restores the processes, and the children that they have forked.
 */
void attachments_end(struct attachments *attachments, struct recording *recording);
