/* Requests that run one function of probe/, and send what it finds. */
#include <errno.h>
#include <unistd.h>

#include "probe/large_blocks.h"
#include "probe/processes.h"
#include "probe/trials.h"
#include "target/agent/agent.h"

static void send_block(void *stream, uint64_t start, uint64_t size)
{
    stream_add_number(stream, start);
    stream_add_number(stream, size);
}

int handle_find_large_blocks(struct request *request)
{
    int process_fd = process_open((int)cursor_uleb(&request->body));
    if (process_fd < 0)
        return ESRCH;
    struct stream stream;
    stream_begin(&stream, request->call, 0, 0);
    large_blocks_search(process_fd, request->body, send_block, &stream);
    stream_finish(&stream, 0);
    close(process_fd);
    return 0;
}

int handle_try(struct request *request)
{
    uint64_t trial = cursor_uleb(&request->body);
    return trial < TRIAL_COUNT ? trial_run(trial) : EINVAL;
}
