/* What the keeper does when a process has a new program, before that runs its first instruction. */
#pragma once

#include "files/keeper_state.h"

void keeper_see_exec(struct keeper *keeper, const struct task *task);
