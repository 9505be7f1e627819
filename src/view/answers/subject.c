#include "view/answers/cache.h"

struct subject {
    GPtrArray *recordings;
};

struct subject *subject_new(GPtrArray *recordings)
{
    struct subject *subject = g_atomic_rc_box_new(struct subject);
    subject->recordings = g_ptr_array_ref(recordings);
    return subject;
}

struct subject *subject_ref(struct subject *subject)
{
    return g_atomic_rc_box_acquire(subject);
}

static void subject_clear(void *item)
{
    struct subject *subject = item;
    cache_forget(subject);
    g_ptr_array_unref(subject->recordings);
}

void subject_free(struct subject *subject)
{
    g_atomic_rc_box_release_full(subject, subject_clear);
}

const GPtrArray *subject_recordings(const struct subject *subject)
{
    return subject->recordings;
}
