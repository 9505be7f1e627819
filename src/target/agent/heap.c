/* The agent as the recorder of a command's heap. No program ever waits for the link. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/greeter.h"
#include "probe/heap_state_file.h"
#include "probe/library_place.h"
#include "probe/module_files.h"
#include "probe/processes.h"
#include "target/agent/command.h"
#include "target/agent/heap_reports.h"
#include "target/agent/held_files.h"

#define FIRST_INTERVAL (10 * MILLISECOND)
#define SAMPLES_IN_AN_AGE 100

static struct greeter greeter;
static struct module_files files;
static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;
static char variables[256];
static int64_t origin;
static int news_fd; /* readable after an arrival, or the stop */

static struct heap_event event_now(int64_t first, int64_t second)
{
    return (struct heap_event){clock_now() - origin, {first, second}};
}

static FILE *open_text(struct report *report)
{
    FILE *text = open_memstream(&report->text, &report->text_size);
    if (!text)
        agent_end();
    return text;
}

static void *arrive(void *context __attribute__((unused)), int pid, int state_fd,
                    const void *earlier)
{
    static uint32_t count;
    struct tracked *image = calloc(1, sizeof *image);
    if (!image || !(image->head = heap_head_map(state_fd))) {
        free(image);
        close(state_fd);
        return NULL;
    }
    struct report report = {
        .kind = HEAP_EVENT_ARRIVED,
        .image = image,
        .event = event_now(pid, earlier ? ((const struct tracked *)earlier)->number : 0)};
    image->number = ++count;
    image->state_fd = state_fd;
    image->process_fd = process_open(pid);
    image->modules_known = 1;
    image->started = report.event.time;
    image->next_sample = image->started + FIRST_INTERVAL;
    if (readlinkat(image->process_fd, "exe", image->executable, sizeof image->executable - 1) < 0)
        image->executable[0] = '\0';
    FILE *text = open_text(&report);
    tracked_describe(image, variables, text);
    fclose(text);
    reports_add(report);
    eventfd_write(news_fd, 1);
    return image;
}

static void add_file(void *context __attribute__((unused)),
                     const struct module_owner *owner __attribute__((unused)),
                     const struct module_file *file)
{
    held_file_add(file->fd, file->build_id);
    struct report report = {.kind = HEAP_EVENT_FILE};
    FILE *text = open_text(&report);
    fprintf(text, "%s%c%s%c", file->path, '\0', file->build_id ?: "", '\0');
    fclose(text);
    reports_add(report);
}

static void answer(void *context __attribute__((unused)), void *tracked)
{
    struct tracked *image = tracked;
    if (!module_files_are_due(image->head, image->modules_known))
        return;
    struct module_owner owner = {image->process_fd, image->state_fd, image->executable};
    pthread_mutex_lock(&files_lock);
    module_files_admit(&files, &owner, image->head, &image->modules_known);
    pthread_mutex_unlock(&files_lock);
}

/* A module that was entered just before a kill has no token yet. */
static void leave(void *context, void *image)
{
    struct heap_event event = event_now(0, 0);
    answer(context, image);
    reports_add((struct report){.kind = HEAP_EVENT_ENDED, .image = image, .event = event});
}

static void abandon(void)
{
    greeter_abandon(&greeter);
}

static bool open_greeter(struct cursor *body, const char *command, enum heap_obstacle *obstacle,
                         char path[PATH_MAX], struct complaint *complaint)
{
    const char *name = cursor_string(body);
    char *library = library_place(name, body->at, cursor_left(body), complaint);
    if (!library)
        return false;
    bool is_open = greeter_open(&greeter, library, complaint);
    char **environment =
        is_open ? greeter_environment(&greeter, library, command, obstacle, path) : NULL;
    free(library);
    if (!environment) {
        greeter_close(&greeter);
        return is_open && complain(complaint, "out of memory");
    }
    command_set_environment(environment);
    agent_at_end(abandon);
    return true;
}

int handle_heap_open(struct request *request)
{
    static const struct greeter_hooks hooks = {arrive, leave, answer, NULL};
    struct cursor *body = &request->body;
    if (greeter.hooks)
        return EBUSY;
    greeter = (struct greeter){.hooks = &hooks, .sample_bytes = cursor_uleb(body)};
    files.add = add_file;
    const char *command = cursor_string(body);
    const uint8_t *names = body->at;
    while (*cursor_string(body))
        continue;
    if ((size_t)(body->at - names) > sizeof variables)
        return EINVAL;
    memcpy(variables, names, (size_t)(body->at - names));
    if ((news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return errno;

    enum heap_obstacle obstacle = OBSTACLE_NONE;
    char path[PATH_MAX];
    struct complaint complaint;
    bool is_open = open_greeter(body, command, &obstacle, path, &complaint);
    const char *text = is_open ? path : complaint.text;
    piece_send((struct agent_header){(uint32_t)strlen(text) + 1, request->call, obstacle, 0, 0},
               text);
    return is_open ? 0 : EIO;
}

static void send_report(uint32_t call, struct report *report)
{
    struct tracked *image = report->image;
    uint32_t number = image ? image->number : 0;
    bool is_last = report->kind == HEAP_EVENT_ENDED;
    struct stream stream;
    if (image && report->kind != HEAP_EVENT_ARRIVED) {
        if (!is_last)
            report->event = event_now(0, 0);
        stream_begin(&stream, call, number, HEAP_PART_STATE);
        heap_state_send(&stream, image->state_fd,
                        HEAP_COPY_STACKS | HEAP_COPY_TOTALS | (is_last ? HEAP_COPY_MARKS : 0),
                        &image->sent);
    } else {
        stream_begin(&stream, call, number, HEAP_PART_TEXT);
        stream_add(&stream, report->text, report->text_size);
    }
    stream_finish(&stream, 0);
    piece_send((struct agent_header){sizeof report->event, call, number, report->kind, 0},
               &report->event);
    pieces_flush();
    free(report->text);
    if (image && is_last) {
        heap_head_unmap(image->head);
        close(image->state_fd);
        close(image->process_fd);
        free(image);
    }
}

int handle_heap_events(struct request *request)
{
    origin = clock_now();
    int cause = greeter_start(&greeter);
    struct report report = {.kind = HEAP_EVENT_STARTED, .event.time = origin};
    while (!cause) {
        send_report(request->call, &report);
        if (report.kind != HEAP_EVENT_STARTED)
            reports_mark_sent();
        if (report.kind == HEAP_EVENT_STOPPED)
            break;
        report = reports_take();
    }
    return cause;
}

struct round {
    int64_t now, soonest;
    bool has_taken;
};

static void sample_if_due(void *context, void *tracked)
{
    struct round *round = context;
    struct tracked *image = tracked;
    if (image->next_sample <= round->now) {
        int64_t interval = (round->now - image->started) / SAMPLES_IN_AN_AGE;
        image->next_sample = round->now + (interval > FIRST_INTERVAL ? interval : FIRST_INTERVAL);
        reports_add((struct report){.kind = HEAP_EVENT_SAMPLED, .image = image});
        round->has_taken = true;
    }
    if (image->next_sample < round->soonest)
        round->soonest = image->next_sample;
}

int handle_heap_sample(struct request *request)
{
    int64_t began = clock_now() - origin;
    struct round round = {.now = began};
    for (eventfd_t count; !__atomic_load_n(&greeter.stopping, __ATOMIC_SEQ_CST);
         eventfd_read(news_fd, &count)) {
        round.now = clock_now() - origin;
        round.soonest = round.now + SECOND;
        greeter_visit(&greeter, sample_if_due, &round);
        if (round.has_taken)
            break;
        poll(&(struct pollfd){news_fd, POLLIN, 0}, 1,
             (int)((round.soonest - round.now) / MILLISECOND + 1));
    }
    if (!round.has_taken)
        return ECANCELED;
    reports_await_sent();
    struct stream stream;
    stream_begin(&stream, request->call, 0, 0);
    stream_add_number(&stream, (uint64_t)(round.now - began));
    stream_finish(&stream, 0);
    return 0;
}

int handle_heap_stop(struct request *request __attribute__((unused)))
{
    greeter_stop(&greeter);
    eventfd_write(news_fd, 1);
    struct report report = {.kind = HEAP_EVENT_STOPPED, .event = event_now(greeter.gave_up, 0)};
    const struct heap_session *session = greeter.session;
    FILE *text = open_text(&report);
    fwrite(session, 1, session->obstacle_count ? sizeof *session : 0, text);
    fclose(text);
    reports_add(report);
    return 0;
}
