/* Finds the threads and processes that the recorded ones start, without being told of them. */
#pragma once

#include "waits/sampler_process.h"

struct family;

/* Starts with the task's processes. `last_id` is as below. */
struct family *family_new(struct sampling *sampling, int last_id);

/* `last_id` is the last that the kernel gave to any thread, or 0 if that is unknown. */
void family_discover(struct family *family, int last_id);

/* One round. False once every process is gone. */
bool family_look(struct family *family);

/* Adds the rest to the ledger, and frees it. */
void family_end(struct family *family);
