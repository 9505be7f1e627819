/* Stands in for attach/ and leaks/still.c, which handle registers, where those are not x86-64's. */
#include "base/error.h"
#include "heap/attach/attach.h"
#include "heap/leaks/still.h"

#ifndef __x86_64__
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct attachments *attachments_new(struct reception *reception)
{
    return (struct attachments *)reception;
}

void attachments_free(struct attachments *attachments)
{
}

gboolean attachments_prepare(struct attachments *attachments, const GArray *pids, GError **error)
{
    return fail(error, ERROR_FAILED,
                "attaching works only on x86-64; start the program with 'proclens heap -- CMD'");
}

gboolean attachments_begin(struct attachments *attachments, void (*tell)(const char *text),
                           GError **error)
{
    return attachments_prepare(attachments, NULL, error);
}

bool attachments_are_over(const struct attachments *attachments)
{
    return true;
}

void attachments_end(struct attachments *attachments, struct recording *recording)
{
}

struct still *still_new(struct heap_tap *tap, const struct heap_ending *ending, GError **error)
{
    fail(error, ERROR_FAILED, "the scan for leaks works only on x86-64");
    return NULL;
}

void still_free(struct still *still)
{
}

gboolean still_find_pages(struct still *still, const struct heap_tap *tap, GError **error)
{
    return FALSE;
}
#endif
