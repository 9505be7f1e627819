#include "view/answers/cache.h"

#include <malloc.h>

enum {
    MOST_BYTES = 768 << 20,
    MOST_VIEWS = 128,
    MOST_BUILDERS = 2,
    /* Reading a view takes scratch memory for each of its nodes, too. */
    MOST_HOLDERS = 4,
    LEAST_MAPPED_BYTES = 512 << 10,
};

static GMutex lock;
static GCond changed;
static GQueue views = G_QUEUE_INIT; /* the one that was asked for last is first */
static size_t builders, holders;
/* A thread that holds a view already does not wait for a second turn, which might never come. */
static _Thread_local size_t held_here;

struct derived {
    view_deriver *derive;
    GDestroyNotify destroy;
    void *result;
};

static void derived_free(void *item)
{
    struct derived *derived = item;
    derived->destroy(derived->result);
    g_free(derived);
}

static void drop_reference(struct cached_view *cached)
{
    if (--cached->references)
        return;
    g_slist_free_full(cached->derived, derived_free);
    g_mutex_clear(&cached->deriving);
    if (cached->text)
        g_string_free(cached->text, TRUE);
    g_clear_pointer(&cached->links, view_links_free);
    if (cached->held.view)
        view_free((struct view *)cached->held.view);
    filter_clear(&cached->query.filter);
    g_clear_pointer(&cached->parameters, parameters_free);
    g_clear_pointer(&cached->recordings, g_ptr_array_unref);
    g_clear_pointer(&cached->base_recordings, g_ptr_array_unref);
    g_clear_error(&cached->error);
    g_free(cached->key);
    g_free(cached);
}

static void evict(struct cached_view *cached)
{
    if (g_queue_remove(&views, cached))
        drop_reference(cached);
}

/* The newest stays, however large it is. */
static void evict_oldest(void)
{
    size_t bytes = 0, count = 0;
    for (GList *link = views.head, *next; link; link = next) {
        struct cached_view *cached = link->data;
        next = link->next;
        if (!cached->is_ready)
            continue;
        bytes += cached->size;
        if (count++ && (bytes > MOST_BYTES || count > MOST_VIEWS))
            evict(cached);
    }
}

static size_t measure(const struct cached_view *cached)
{
    const struct view *view = cached->held.view;
    if (!view)
        return cached->text->allocated_len;
    size_t node = sizeof *view->nodes + 2 * sizeof(int64_t) * view_column_count(view);
    /* A set of paths is about as large as all the frames that its recording has. */
    const struct recording *first = cached->recordings->pdata[0];
    size_t frames = view->frame_count + (view->files ? 2 * (size_t)first->frames.list->len : 0);
    return node * view->node_count + frames * sizeof *view->frames + cached->links->size;
}

static struct cached_view *find(const struct question *question, const char *key)
{
    for (GList *link = views.head; link; link = link->next) {
        struct cached_view *cached = link->data;
        if (cached->subject == question->subject && cached->base == question->base &&
            g_str_equal(cached->key, key)) {
            g_queue_unlink(&views, link);
            g_queue_push_head_link(&views, link);
            cached->references++;
            return cached;
        }
    }
    return NULL;
}

/* It lets go of the lock while it builds. */
static struct cached_view *add(const struct question *question, const char *key,
                               cache_builder *build, const void *context)
{
    struct cached_view *cached = g_new(struct cached_view, 1);
    *cached = (struct cached_view){
        .key = g_strdup(key),
        .subject = question->subject,
        .base = question->base,
        .references = 2,
    };
    g_mutex_init(&cached->deriving);
    /* Large arrays go back to the kernel, or each thread's arena keeps the most it ever had. */
    mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BYTES);
    g_queue_push_head(&views, cached);
    while (builders == MOST_BUILDERS)
        g_cond_wait(&changed, &lock);
    builders++;
    g_mutex_unlock(&lock);
    build(cached, context);
    if (cached->held.view)
        cached->links = view_links_new(cached->held.view);
    g_mutex_lock(&lock);
    builders--;
    cached->is_ready = true;
    cached->size = cached->error ? 0 : measure(cached);
    g_cond_broadcast(&changed);
    return cached;
}

struct held_view *cache_hold(const struct question *question, const char *key, cache_builder *build,
                             const void *context, GError **error)
{
    g_mutex_lock(&lock);
    while (!held_here && holders == MOST_HOLDERS)
        g_cond_wait(&changed, &lock);
    holders += held_here++ == 0;
    struct cached_view *cached = find(question, key) ?: add(question, key, build, context);
    while (!cached->is_ready)
        g_cond_wait(&changed, &lock);
    if (cached->error)
        evict(cached);
    evict_oldest();
    g_mutex_unlock(&lock);
    if (!cached->error)
        return &cached->held;
    g_propagate_error(error, g_error_copy(cached->error));
    held_view_free(&cached->held);
    return NULL;
}

void held_view_free(struct held_view *held)
{
    g_mutex_lock(&lock);
    drop_reference((struct cached_view *)held);
    holders -= --held_here == 0;
    g_cond_broadcast(&changed);
    g_mutex_unlock(&lock);
}

void *held_view_derive(const struct held_view *held, view_deriver *derive, GDestroyNotify destroy)
{
    struct cached_view *cached = (struct cached_view *)held;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cached->deriving);
    for (GSList *link = cached->derived; link; link = link->next)
        if (((struct derived *)link->data)->derive == derive)
            return ((struct derived *)link->data)->result;
    size_t size;
    struct derived derived = {derive, destroy, derive(held, &size)};
    cached->derived = g_slist_prepend(cached->derived, g_memdup2(&derived, sizeof derived));
    g_mutex_lock(&lock);
    cached->size += size;
    g_mutex_unlock(&lock);
    return derived.result;
}

void cache_forget(const struct subject *subject)
{
    g_mutex_lock(&lock);
    for (GList *link = views.head, *next; link; link = next) {
        struct cached_view *cached = link->data;
        next = link->next;
        if (cached->subject == subject || cached->base == subject)
            evict(cached);
    }
    g_mutex_unlock(&lock);
}
