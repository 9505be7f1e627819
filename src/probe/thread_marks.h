/* What tells where a process's threads have their stacks. It stops no thread. */
#pragma once

#include <stdint.h>

struct thread_marks {
    /* glibc registers this list for each thread, and keeps it in the top page of its stack. */
    uint64_t robust_list;
    uint64_t stack_pointer; /* looked for only without a list; it needs the right to ptrace */
    int32_t tid;
    char name[20];
};

typedef void thread_marks_visitor(void *context, const struct thread_marks *marks);

/* Returns 0 or an errno. What is unknown is 0. */
int thread_marks_visit(int process_fd, thread_marks_visitor *visit, void *context);
