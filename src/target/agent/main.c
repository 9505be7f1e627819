#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "probe/processes.h"
#include "target/agent/agent.h"

#define STACK_SIZE (1 << 20)
#define MOST_UNDOS 8

static const struct {
    request_handler *handle;
    bool in_order; /* it is quick, and runs before the next request is read */
} handlers[AGENT_REQUEST_COUNT] = {
    [AGENT_READ] = {handle_read, false},
    [AGENT_MATCH_SPACES] = {handle_match_spaces, false},
    [AGENT_COUNT_MAPPERS] = {handle_count_mappers, false},
    [AGENT_FETCH] = {handle_fetch, false},
    [AGENT_COMMAND_PREPARE] = {handle_command_prepare, true},
    [AGENT_COMMAND_RELEASE] = {handle_command_release, false},
    [AGENT_COMMAND_WAIT] = {handle_command_wait, false},
    [AGENT_COMMAND_SIGNAL] = {handle_command_signal, true},
    [AGENT_COMMAND_INPUT] = {handle_command_input, false},
    [AGENT_COMMAND_OUTPUT] = {handle_command_output, false},
    [AGENT_COMMAND_CUT] = {handle_command_cut, true},
    [AGENT_HEAP_OPEN] = {handle_heap_open, false},
    [AGENT_HEAP_EVENTS] = {handle_heap_events, false},
    [AGENT_HEAP_SAMPLE] = {handle_heap_sample, false},
    [AGENT_HEAP_STOP] = {handle_heap_stop, false},
    [AGENT_LOOK_AT_HEAP] = {handle_look_at_heap, false},
    [AGENT_FIND_LARGE_BLOCKS] = {handle_find_large_blocks, false},
    [AGENT_TRY] = {handle_try, false},
};

static pthread_mutex_t ending = PTHREAD_MUTEX_INITIALIZER;
static void (*undos[MOST_UNDOS])(void);

void agent_at_end(void (*undo)(void))
{
    pthread_mutex_lock(&ending);
    size_t place = 0;
    while (undos[place] && undos[place] != undo)
        place++;
    undos[place] = undo;
    pthread_mutex_unlock(&ending);
}

void agent_end(void)
{
    pthread_mutex_lock(&ending);
    for (size_t i = 0; undos[i]; i++)
        undos[i]();
    _exit(0);
}

struct task {
    struct agent_header header;
    uint8_t body[];
};

static void *run_task(void *context)
{
    struct task *task = context;
    struct request request = {task->header.call, cursor_over(task->body, task->header.size)};
    int error = handlers[task->header.part].handle(&request);
    piece_send((struct agent_header){0, request.call, 0, AGENT_END, (uint16_t)error}, NULL);
    pieces_flush();
    free(task);
    return NULL;
}

static void read_fully(void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(STDIN_FILENO, (char *)buffer + done, size - done);
        if (count == 0 || (count < 0 && errno != EINTR))
            agent_end();
        done += count > 0 ? (size_t)count : 0;
    }
}

static struct task *read_task(void)
{
    struct agent_header header;
    read_fully(&header, sizeof header);
    struct task *task = header.part < AGENT_REQUEST_COUNT && header.size <= AGENT_LARGEST_REQUEST
                            ? malloc(sizeof *task + header.size)
                            : NULL;
    if (!task)
        agent_end();
    task->header = header;
    read_fully(task->body, header.size);
    return task;
}

static void send_pulse(void)
{
    piece_send((struct agent_header){.size = 1}, &(uint8_t){swap_is_used()});
    pieces_flush();
}

static void *keep_pulse(void *unused)
{
    for (;;) {
        sleep(AGENT_PULSE_SECONDS);
        send_pulse();
    }
    return unused;
}

static void *await_signal(void *signals)
{
    int signal;
    sigwait(signals, &signal);
    agent_end();
}

static bool start_thread(void *(*run)(void *), void *context)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, run, context) == 0 && pthread_detach(thread) == 0;
}

/* They are blocked and not ignored, since a command would inherit that. */
static void catch_signals(void)
{
    static sigset_t fatal;
    sigaddset(&fatal, SIGHUP);
    sigaddset(&fatal, SIGINT);
    sigaddset(&fatal, SIGTERM);
    sigset_t blocked = fatal;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    start_thread(await_signal, &fatal);
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_setattr_default_np(&attributes);
    catch_signals();

    struct machine_facts facts;
    facts_gather(&facts);
    piece_send((struct agent_header){.size = sizeof facts}, &facts);
    send_pulse();
    start_thread(keep_pulse, NULL);
    for (;;) {
        struct task *task = read_task();
        if (handlers[task->header.part].in_order || !start_thread(run_task, task))
            run_task(task);
    }
}
