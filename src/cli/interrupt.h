/* Ctrl-C, SIGTERM and a hangup, as a descriptor that cancels a job. */
#pragma once

#include <signal.h>

struct interrupt {
    int fd; /* readable once one of them has come */
    sigset_t before;
};

/* Call it before any thread is started. A full disk or a size limit is an error from here on. */
struct interrupt interrupt_begin(void);
/* Forgets the signals that came, and lets later ones end proclens again. */
void interrupt_end(struct interrupt *interrupt);
