#include "agent.h"

#include <sys/socket.h>
#include <unistd.h>

#include "machine/remote/transport.h"
#include "wire/heap_look.h"

static struct {
    struct transport transport;
    int socket;
    GThread *thread;
    GThreadFunc run;
    struct cursor input;
} agent;

static void transmit(struct cursor bytes)
{
    send(agent.socket, bytes.at, cursor_left(&bytes), MSG_NOSIGNAL);
}

static void send_piece(struct agent_header header, struct cursor bytes)
{
    header.size = cursor_left(&bytes);
    transmit(cursor_over(&header, sizeof header));
    transmit(bytes);
}

/* With a reading, the header says where its bytes belong. */
static void reply(struct agent_header header, enum agent_request request, const char *reading)
{
    for (struct cursor script = agent.input; cursor_left(&script);) {
        struct cursor line = fuzz_take_part(&script);
        const uint8_t *numbers = cursor_take(&line, 4);
        if (!numbers || numbers[0] != request || !g_str_equal(cursor_string(&line), reading))
            continue;
        if (!*reading)
            header =
                (struct agent_header){.call = header.call, .item = numbers[1], .part = numbers[2]};
        header.error = numbers[3];
        send_piece(header, line);
    }
}

static void reply_with_readings(uint32_t call, uint32_t pid, struct cursor names, size_t count)
{
    for (size_t part = 0; part < count && cursor_left(&names); part++)
        reply((struct agent_header){.call = call, .item = pid, .part = (uint16_t)part}, AGENT_READ,
              cursor_string(&names));
}

static void answer(struct agent_header request, struct cursor body)
{
    if (request.part == AGENT_READ) {
        size_t count = cursor_uleb(&body);
        struct cursor pids = body;
        for (size_t i = 0; i < count; i++)
            cursor_string(&pids);
        do
            reply_with_readings(request.call, cursor_left(&pids) ? cursor_uleb(&pids) : SAMPLE_PID,
                                body, count);
        while (cursor_left(&pids));
    }
    reply(request, request.part, "");
    if (request.part == AGENT_LOOK_AT_HEAP) {
        struct heap_look look;
        memcpy(&look, body.at, sizeof look);
        cursor_take(&body, sizeof look);
        if (look.depth != LOOK_AT_STACKS)
            reply((struct agent_header){.call = request.call, .part = LOOK_BLOCKS}, request.part,
                  "blocks");
        reply_with_readings(request.call, look.pid, body, SIZE_MAX);
    }
    send_piece((struct agent_header){.call = request.call, .part = AGENT_END}, cursor_over("", 0));
}

static bool receive(void *bytes, size_t size)
{
    return !size || recv(agent.socket, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

/* The machine's facts, and a pulse. */
static void greet(void)
{
    send_piece((struct agent_header){0}, fuzz_take_part(&agent.input));
    send_piece((struct agent_header){0}, cursor_over("", 1));
}

static void *run_script(void *unused G_GNUC_UNUSED)
{
    greet();
    for (struct agent_header request; receive(&request, sizeof request);) {
        g_autofree char *body = g_malloc(request.size + 1);
        if (receive(body, request.size))
            answer(request, cursor_over(body, request.size));
    }
    return NULL;
}

static void *run_stream(void *unused G_GNUC_UNUSED)
{
    greet();
    if (receive(&(struct agent_header){0}, sizeof(struct agent_header)))
        transmit(agent.input);
    shutdown(agent.socket, SHUT_RDWR);
    return NULL;
}

struct transport *transport_open(const char *host G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    int ends[2];
    g_assert_true(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    agent.transport.socket = ends[0];
    agent.socket = ends[1];
    agent.thread = g_thread_new("agent", agent.run, NULL);
    return &agent.transport;
}

char *transport_complaint(struct transport *transport G_GNUC_UNUSED)
{
    return NULL;
}

void transport_free(struct transport *transport)
{
    close(transport->socket);
    g_thread_join(agent.thread);
    close(agent.socket);
}

static struct machine *connect_to(GThreadFunc run, struct cursor input)
{
    agent.run = run;
    agent.input = input;
    return machine_connect("fuzz", NULL);
}

struct machine *connect_to_script(struct cursor script)
{
    return connect_to(run_script, script);
}

struct machine *connect_to_stream(struct cursor stream)
{
    return connect_to(run_stream, stream);
}
