/* Where a halted thread has stack to spare for a loan. */
#pragma once

#include <stdint.h>
#include <sys/user.h>

#define SPARE_STACK (20 << 10)

/* The address below which SPARE_STACK bytes are free; 0 if that is certain nowhere. */
uint64_t spare_stack_find(int tid, int memory_fd, const struct user_regs_struct *registers);
