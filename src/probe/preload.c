#include "probe/preload.h"

#include <string.h>

#define LD_PRELOAD "LD_PRELOAD"
#define SEPARATORS ": "

static const char *value_if_named(const char *entry, const char *name)
{
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

const char *environment_find(char *const *environment, const char *name)
{
    const char *found = NULL;
    for (; environment && *environment; environment++)
        found = value_if_named(*environment, name) ?: found;
    return found;
}

static bool starts_with_library(const char *list, const char *library)
{
    size_t length = strlen(library);
    return strcspn(list, SEPARATORS) == length && memcmp(list, library, length) == 0;
}

bool preload_is_in(const struct preload *preload, char *const *environment)
{
    return starts_with_library(environment_find(environment, LD_PRELOAD) ?: "", preload->library) &&
           strcmp(environment_find(environment, preload->variable) ?: "", preload->value) == 0;
}

/* With two more entries, and the end. */
static size_t most_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count + 3;
}

size_t preload_room(const struct preload *preload, char *const *environment)
{
    size_t text = sizeof LD_PRELOAD "=:" + strlen(preload->library) +
                  strlen(environment_find(environment, LD_PRELOAD) ?: "") + sizeof "=" +
                  strlen(preload->variable) + strlen(preload->value);
    return most_entries(environment) + text / sizeof(char *) + 1;
}

/* Appends the libraries of `list` but for ours. */
static char *append_others(char *end, const char *list, const char *library)
{
    for (size_t length; *(list += strspn(list, SEPARATORS)); list += length) {
        length = strcspn(list, SEPARATORS);
        if (starts_with_library(list, library))
            continue;
        if (end[-1] != '=')
            *end++ = ':';
        end = mempcpy(end, list, length);
    }
    *end = '\0';
    return end;
}

char **preload_apply(const struct preload *preload, char *const *environment, bool wanted,
                     char **room)
{
    char **entry = room, *list = (char *)(room + most_entries(environment));
    for (char *const *old = environment; old && *old; old++)
        if (!value_if_named(*old, LD_PRELOAD) && !value_if_named(*old, preload->variable))
            *entry++ = *old;

    char *end = stpcpy(stpcpy(list, LD_PRELOAD "="), wanted ? preload->library : "");
    end = append_others(end, environment_find(environment, LD_PRELOAD) ?: "", preload->library);
    if (*value_if_named(list, LD_PRELOAD))
        *entry++ = list;
    if (wanted) {
        *entry++ = ++end;
        stpcpy(stpcpy(stpcpy(end, preload->variable), "="), preload->value);
    }
    *entry = NULL;
    return room;
}
