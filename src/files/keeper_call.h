/* What the keeper does when a task stops in a system call. */
#pragma once

#include "files/keeper_state.h"

/* Before the call. Afterwards the task has a pending call if its result is needed. */
void keeper_enter_call(struct keeper *keeper, struct task *task);
void keeper_leave_call(struct keeper *keeper, struct task *task);
