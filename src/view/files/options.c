#include "view/files/options.h"

unsigned file_profiles_parse(const char *names)
{
    if (g_ascii_strcasecmp(names, "all") == 0)
        return EVERY_FILE_PROFILE;
    g_auto(GStrv) parts = g_strsplit(names, ",", -1);
    unsigned profiles = 0;
    for (char **name = parts; *name; name++) {
        enum file_profile profile = file_profile_find(*name);
        if (profile == FILE_PROFILE_COUNT)
            return 0;
        profiles |= PROFILE_BIT(profile);
    }
    return profiles;
}
