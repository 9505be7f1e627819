/* The system calls that stop in the keeper, and the seccomp filter that makes them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* How a call's `options` argument is read. The styles from STYLE_DOUBT on name no file. */
enum call_style {
    STYLE_PLAIN,
    STYLE_OPEN,
    STYLE_OPEN_HOW, /* the address of the flags */
    STYLE_AT,       /* AT_ flags */
    STYLE_STAT,     /* the same; with AT_EMPTY_PATH and a descriptor it is an fstat, and goes by */
    STYLE_RENAME,
    STYLE_LENGTH,
    STYLE_SOCKET, /* `path` is a socket's address, and `options` its size */
    STYLE_HANDLE, /* open flags; the file is known only from the result */
    STYLE_DOUBT,  /* if it succeeds, the recording is incomplete */
    STYLE_ROOT,   /* the same, since paths no longer mean what they do here */
    STYLE_PTRACE,
    STYLE_CLONE,
    STYLE_CLONE_ARGUMENTS, /* the address of the flags */
    STYLE_SANDBOX,
    STYLE_PRCTL,
};

/* Arguments count from 1; 0 is none. Without a path, the call is about the descriptor itself. */
struct call_operand {
    uint8_t folder, path;
};

struct traced_call {
    int16_t numbers[2]; /* on x86-64 and on i386; -1 for none */
    uint8_t action;     /* enum file_action */
    uint16_t flags;
    struct call_operand operands[2];
    uint8_t style, options;
    bool markable; /* the wrappers make it */
    const char *cause;
};

/* NULL if it is none of ours. */
const struct traced_call *traced_call_find(bool is_32_bit, uint64_t number);

/* An array of struct sock_filter. */
GArray *traced_calls_filter(void);
