#include "machine/users.h"

#include <pwd.h>
#include <stdio.h>

#include "machine/android.h"
#include "machine/remote/process.h"

static char *look_up_remote(struct machine *machine, int64_t user)
{
    const char *text = machine_passwd(machine);
    FILE *file = fmemopen((char *)text, strlen(text) + 1, "r");
    struct passwd entry, *found = NULL;
    char room[4096];
    while (file && fgetpwent_r(file, &entry, room, sizeof room, &found) == 0 &&
           entry.pw_uid != user)
        continue;
    if (file)
        fclose(file);
    return found ? g_strdup(found->pw_name) : NULL;
}

static char *look_up_here(int64_t user)
{
    struct passwd entry, *found = NULL;
    char room[4096];
    getpwuid_r((uid_t)user, &entry, room, sizeof room, &found);
    return found ? g_strdup(found->pw_name) : NULL;
}

char *user_name(struct machine *machine, int64_t user)
{
    return (machine_facts(machine)->is_android ? android_user_name(user)
            : machine_host(machine)            ? look_up_remote(machine, user)
                                               : look_up_here(user))
               ?: g_strdup_printf("%" G_GINT64_FORMAT, user);
}
