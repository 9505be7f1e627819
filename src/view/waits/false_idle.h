/* Waits that look idle by their own stacks, but that the program's contended locks explain. */
#pragma once

#include "view/waits/ranking.h"

/*
 * Changes the verdicts of such waits. `rankings` holds struct wait_ranking, read by
 * native_stack_read. `handover` is a view of that profile.
 */
void false_idle_correct(const GPtrArray *rankings, const struct view *handover);
