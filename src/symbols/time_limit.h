/* Bounds the time of library code that hostile input can keep busy for ever. It takes over
 * SIGRTMAX, which the calling thread must not block. */
#pragma once

#include <stdbool.h>

/*
 * Runs `work`, and abandons it after this much CPU time, unless that is 0. So `work` must hold no
 * lock and own no memory. Returns whether it ran to its end. Calls do not nest.
 */
bool time_limit_run(unsigned milliseconds, void (*work)(void *), void *context);

/* Abandons the work from inside. */
_Noreturn void time_limit_give_up(void);
