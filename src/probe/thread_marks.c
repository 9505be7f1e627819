#include "probe/thread_marks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/processes.h"

struct visit {
    int process_fd;
    thread_marks_visitor *visit;
    void *context;
};

static void read_line(int process_fd, int tid, const char *name, char *line, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "task/%d/%s", tid, name);
    process_read_start(process_fd, path, line, size);
}

/* "202 0x55 0x80 0x0 0x0 0x0 0x0 0x7f21e9c0 0x7f21f0d6" ends with SP and PC. Or it is "running". */
static uint64_t stack_pointer(int process_fd, int tid)
{
    char line[256];
    read_line(process_fd, tid, "syscall", line, sizeof line);
    const char *last = strrchr(line, ' ');
    const char *before = last ? memrchr(line, ' ', (size_t)(last - line)) : NULL;
    return before ? strtoull(before, NULL, 16) : 0;
}

static void visit_thread(void *context, int tid)
{
    const struct visit *visit = context;
    struct thread_marks marks = {.tid = tid};
    size_t size;
    if (syscall(SYS_get_robust_list, tid, &marks.robust_list, &size) != 0 || !marks.robust_list)
        marks.stack_pointer = stack_pointer(visit->process_fd, tid);
    read_line(visit->process_fd, tid, "comm", marks.name, sizeof marks.name);
    visit->visit(visit->context, &marks);
}

int thread_marks_visit(int process_fd, thread_marks_visitor *visit, void *context)
{
    return folder_visit_numbers(process_fd, "task", visit_thread,
                                &(struct visit){process_fd, visit, context});
}
