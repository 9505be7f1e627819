/* Logs of strace: one file from -o or stderr, or a family of files from -ff. */
#pragma once

#include "import/input.h"
#include "import/options.h"
#include "profile/recording.h"

/* `head` is the start of a text. */
bool import_strace_recognise(struct span head);
struct recording *import_strace(struct input *input, const struct import_options *options,
                                GError **error);

/* The pid that ends the name of a file of -ff, such as log.4211; else 0. */
int strace_pid_in_name(const char *path);
/* The paths of a folder's files called `prefix`.PID, in order. A NULL `prefix` stands for any. */
GPtrArray *strace_list_folder(const char *folder, const char *prefix);
/* Whether the files, which share a prefix, come from -ff, to judge by their content. */
bool strace_is_family(const GPtrArray *paths);

typedef struct input *input_opener(const char *path, GError **error);

/* Calls are ordered by their times, and where those do not tell, a child goes before its parent. */
struct recording *import_strace_family(const GPtrArray *paths, input_opener *open_member,
                                       const struct import_options *options, GError **error);
