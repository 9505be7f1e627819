/* What is different on Android. */
#pragma once

#include "machine/survey.h"

/* How to become root there, as the end of a sentence. */
#define ANDROID_ROOT_ADVICE "run 'adb root', or use --host 'exec:adb shell -T su 0'"

/* As its own ps has it, such as u0_a123; or NULL. Android has no list of users. */
char *android_user_name(int64_t user);

/* The kernel keeps 15 bytes of a name. This gets the whole from the command, where that has it. */
void android_complete_name(char *name, size_t room, const char *command);

/* Whether the process table shows it unless all are asked for: on Android, only applications. */
bool process_is_listed(const struct machine *machine, const struct process_summary *process);
