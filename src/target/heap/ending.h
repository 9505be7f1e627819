/* Lets the recorder look for leaks at the image's end, while its memory is still there. */
#pragma once

/* Once for a program, before its own code runs. */
void ending_prepare(void);

/* Returns when the scan is done, or at once if none is wanted. It is safe after vfork. */
void ending_await_scan(void);

/* Evaluates an exec. One that returns has failed, and what the scan found is then out of date. */
#define ENDING_IN(exec) (ending_await_scan(), ending_call_off(exec))
int ending_call_off(int status);
