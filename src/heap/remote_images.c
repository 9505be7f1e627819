#include "heap/remote_images.h"

#include "heap/advice.h"
#include "heap/held_files.h"
#include "heap/state_copy.h"
#include "machine/process_choice.h"
#include "probe/heap_reader.h"
#include "probe/module_files.h"
#include "wire/heap_events.h"

#define MOST_IMAGES (1 << 20)
#define MOST_TEXT ((uint64_t)1 << 30)      /* of all events together */
#define MOST_IN_COPIES ((uint64_t)8 << 30) /* of those that are not harvested yet */
#define LATEST_TIME (INT64_MAX / 4)

struct copied_image {
    struct heap_image *image;
    struct state_copy *copy;
    char **variables;
    int64_t known_until;
};

struct remote_images {
    struct machine *machine;
    struct binaries *binaries;
    struct held_files *files;
    GAsyncQueue *ended;
    GQueue ended_sizes; /* of the copies that may still be in that queue */
    uint64_t in_copies, in_texts;
    GByteArray *text;
    int64_t origin;
    uint32_t count;
    unsigned gave_up;
    bool has_stopped;
    struct heap_session session;

    GMutex lock;         /* for changes to `running`, and for reading it from other threads */
    GHashTable *running; /* of struct copied_image, by number */
};

struct remote_images *remote_images_new(struct machine *machine, struct binaries *binaries,
                                        GAsyncQueue *ended)
{
    struct remote_images *images = g_new0(struct remote_images, 1);
    images->machine = machine;
    images->binaries = binaries;
    images->files = held_files_new(machine);
    images->ended = ended;
    images->text = g_byte_array_sized_new(1);
    images->running = g_hash_table_new(NULL, NULL);
    return images;
}

void remote_images_free(struct remote_images *images)
{
    held_files_free(images->files);
    g_queue_clear(&images->ended_sizes);
    g_byte_array_unref(images->text);
    g_hash_table_unref(images->running);
    g_mutex_clear(&images->lock);
    g_free(images);
}

static struct copied_image *find(const struct remote_images *images, uint32_t number)
{
    return g_hash_table_lookup(images->running, GUINT_TO_POINTER(number));
}

/* With `to_end`, empty strings are among them, and else the first of those ends them. */
static char **take_strings(struct cursor *text, bool to_end)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (const char *string; cursor_left(text) && (*(string = cursor_string(text)) || to_end);)
        g_strv_builder_add(list, string);
    return g_strv_builder_end(list);
}

static bool arrive(struct remote_images *images, uint32_t number, const struct heap_event *event,
                   struct cursor text)
{
    int64_t pid = event->numbers[0];
    if (number != ++images->count || number > MOST_IMAGES || pid <= 0 || pid > INT_MAX)
        return false;
    const char *stat = cursor_string(&text), *executable = cursor_string(&text);
    g_auto(GStrv) variables = take_strings(&text, false);
    OWNED(state_copy) copy = state_copy_new();
    struct heap_image *image =
        heap_image_of_copy(image_from_texts(images->machine, (int)pid, stat, g_strdup(executable),
                                            take_strings(&text, true)),
                           copy ? state_copy_open(copy) : -1);
    images->gave_up += !image;
    if (!image)
        return true;
    const struct copied_image *earlier = find(images, (uint32_t)event->numbers[1]);
    heap_image_begin(image, earlier ? earlier->image : NULL, images->origin, event->time);
    image->held_files = images->files;
    struct copied_image copied = {image, g_steal_pointer(&copy), g_steal_pointer(&variables),
                                  event->time};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&images->lock);
    g_hash_table_insert(images->running, GUINT_TO_POINTER(number),
                        g_memdup2(&copied, sizeof copied));
    return true;
}

static void notice_runtimes(struct binaries *binaries, const struct copied_image *copied)
{
    int state_fd = copied->image->state_fd;
    struct heap_scan scan;
    heap_scan_start(&scan, state_fd, HEAP_MODULES, 1, heap_read_count(state_fd, HEAP_MODULES));
    for (const struct heap_module *modules; (modules = heap_scan_next(&scan));) {
        for (size_t i = 0; i < scan.count; i++) {
            struct module_label label =
                module_label_of(&modules[i], copied->image->about.executable);
            binaries_add_hint(binaries, advice_for_runtime_with(label.name, copied->variables));
        }
    }
}

static void end_image(struct remote_images *images, uint32_t number)
{
    g_autofree struct copied_image *copied = find(images, number);
    notice_runtimes(images->binaries, copied);
    copied->image->about.ended = copied->known_until;
    g_queue_push_tail(&images->ended_sizes, GSIZE_TO_POINTER(state_copy_size(copied->copy)));
    state_copy_free(copied->copy);
    g_strfreev(copied->variables);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&images->lock);
    g_hash_table_remove(images->running, GUINT_TO_POINTER(number));
    g_async_queue_push(images->ended, copied->image);
}

static bool add_to_copy(struct remote_images *images, struct state_copy *copy, struct cursor bytes)
{
    int waiting = g_async_queue_length(images->ended);
    while ((int)images->ended_sizes.length > MAX(waiting, 0))
        images->in_copies -= GPOINTER_TO_SIZE(g_queue_pop_head(&images->ended_sizes));
    images->in_copies -= state_copy_size(copy);
    bool is_added = state_copy_add(copy, bytes);
    images->in_copies += state_copy_size(copy);
    return is_added && images->in_copies <= MOST_IN_COPIES;
}

static bool take_event(struct remote_images *images, enum heap_part kind, uint32_t number,
                       const struct heap_event *event, struct cursor text)
{
    struct copied_image *copied = find(images, number);
    switch (kind) {
    case HEAP_EVENT_STARTED:
        images->origin = event->time;
        return !images->count;
    case HEAP_EVENT_ARRIVED:
        return arrive(images, number, event, text);
    case HEAP_EVENT_FILE: {
        const char *path = cursor_string(&text);
        return held_files_add(images->files, path, cursor_string(&text));
    }
    case HEAP_EVENT_SAMPLED:
    case HEAP_EVENT_ENDED:
        /* There may have been no room here for the image. */
        if (!copied)
            return images->gave_up;
        copied->known_until = MAX(copied->known_until, event->time);
        if (kind == HEAP_EVENT_SAMPLED)
            sampler_take(copied->image->sampler, copied->image->state_fd, copied->known_until);
        else
            end_image(images, number);
        return true;
    case HEAP_EVENT_STOPPED:
        images->has_stopped = true;
        images->gave_up += (unsigned)event->numbers[0];
        memcpy(&images->session, text.at, MIN(cursor_left(&text), sizeof images->session));
        return true;
    default:
        return false;
    }
}

bool remote_images_take(void *context, const struct piece *piece)
{
    struct remote_images *images = context;
    size_t size = cursor_left(&piece->bytes);
    if (piece->part == HEAP_PART_STATE) {
        const struct copied_image *copied = find(images, piece->item);
        return copied ? add_to_copy(images, copied->copy, piece->bytes) : images->gave_up;
    }
    if (piece->part == HEAP_PART_TEXT) {
        g_byte_array_append(images->text, piece->bytes.at, size);
        return images->text->len <= HEAP_LONGEST_TEXT && (images->in_texts += size) <= MOST_TEXT;
    }
    struct heap_event event;
    if (size != sizeof event)
        return false;
    memcpy(&event, piece->bytes.at, size);
    struct cursor text = cursor_over(images->text->data, images->text->len);
    bool is_sound = event.time >= 0 && event.time <= LATEST_TIME &&
                    take_event(images, piece->part, piece->item, &event, text);
    g_byte_array_set_size(images->text, 0);
    return is_sound;
}

void remote_images_close(struct remote_images *images)
{
    held_files_close(images->files);
    for (uint32_t number = 1; number <= images->count; number++) {
        struct copied_image *copied = find(images, number);
        if (copied) {
            copied->image->is_cut_off = true;
            end_image(images, number);
        }
    }
}

GPtrArray *remote_images_running(struct remote_images *images)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&images->lock);
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, images->running);
    for (struct copied_image *copied; g_hash_table_iter_next(&all, NULL, (void **)&copied);)
        g_ptr_array_add(list, copied->image);
    return list;
}

void remote_images_add_notes(const struct remote_images *images, struct recording *recording)
{
    advice_note_untracked(&images->session, images->gave_up, recording);
    if (!images->has_stopped)
        recording_add_note(recording, NOTE_INCOMPLETE, NO_IMAGE,
                           "the link dropped, so what the command did after that is missing");
}
