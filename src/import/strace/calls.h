/* What each call means for the log. */
#pragma once

#include "import/strace/stream.h"

/* Strings that are reused from call to call. */
struct name_buffers {
    GString *base, *path;
};

struct interpreter {
    struct log *log;
    struct strace_flaws flaws;
    struct name_buffers buffers[2];
    /* The kinds of call met so far, which tell what strace was asked to show. */
    bool has_seen[CALL_KIND_COUNT];
    bool has_seen_exit, has_trusted_descriptor;
};

struct interpreter *interpreter_new(const struct import_options *options);
void interpreter_free(struct interpreter *interpreter);

/* Calls come in order, each with its task's real id. */
void interpreter_apply(struct interpreter *interpreter, const struct strace_call *call);
struct recording *interpreter_finish(struct interpreter *interpreter, GError **error);

/* The part of interpreter_apply for a call whose row lists its arguments. */
void interpreter_apply_path_call(struct interpreter *interpreter, const struct strace_call *call);

/* The directory that the call shows its task to be in, by getcwd, -y or PWD; or NULL. */
char *strace_call_directory(const struct strace_call *call);
