/* Describes a chosen process for a recording. */
#include "machine/android.h"
#include "machine/process.h"
#include "machine/process_choice.h"

/* A title that was written over the arguments is padded with NULs, which are no arguments. */
static char **without_padding(char **arguments)
{
    guint count = g_strv_length(arguments), used = count;
    while (used > 1 && !*arguments[used - 1])
        used--;
    for (bool is_title = used == 1 && strchr(arguments[0], ' '); is_title && used < count; used++)
        g_clear_pointer(&arguments[used], g_free);
    return arguments;
}

struct image image_from_texts(const struct machine *machine, int pid, const char *stat_text,
                              char *executable, char **arguments)
{
    struct process_stat stat = {0};
    process_stat_parse(stat_text, &stat);
    if (*arguments && machine_facts(machine)->is_android)
        android_complete_name(stat.name, sizeof stat.name, *arguments);
    return (struct image){
        .machine = g_strdup(machine_name(machine)),
        .pid = pid,
        .parent_pid = stat.parent_pid,
        .start_ticks = stat.start_ticks,
        .name = g_strdup(stat.name),
        .executable = executable,
        .arguments = without_padding(arguments),
        .rules = g_strdup(machine_rules(machine)),
    };
}

struct image process_describe(int pid, int process_fd)
{
    g_autofree char *text = process_read(process_fd, "stat", NULL);
    /* The folder may be another thread's, which has a name and a start of its own. */
    if (text && strtol(text, NULL, 10) != pid) {
        g_free(text);
        text = process_read_thread(process_fd, pid, "stat");
    }
    return image_from_texts(process_machine(process_fd), pid, text ?: "",
                            process_read_link(process_fd, "exe") ?: g_strdup(""),
                            process_read_list(process_fd, "cmdline"));
}
