#include "machine/android.h"

#include "base/text.h"

/* A uid is a person's number times IDS_PER_PERSON, plus one of these ids. */
enum {
    FIRST_APPLICATION = 10000,
    FIRST_SANDBOX = 20000,
    FIRST_ISOLATED = 90000,
    IDS_PER_PERSON = 100000,
};

/* The ids that daemons run as. */
static const struct {
    int id;
    const char *name;
} system_users[] = {
    {0, "root"},
    {1000, "system"},
    {1001, "radio"},
    {1002, "bluetooth"},
    {1003, "graphics"},
    {1010, "wifi"},
    {1013, "media"},
    {1017, "keystore"},
    {1019, "drm"},
    {1020, "mdnsr"},
    {1021, "gps"},
    {1027, "nfc"},
    {1036, "logd"},
    {1037, "shared_relro"},
    {1040, "mediaex"},
    {1041, "audioserver"},
    {1046, "mediacodec"},
    {1047, "cameraserver"},
    {1053, "webview_zygote"},
    {1058, "tombstoned"},
    {1066, "statsd"},
    {1067, "incidentd"},
    {1068, "secure_element"},
    {1069, "lmkd"},
    {1072, "gpu_service"},
    {1073, "network_stack"},
    {2000, "shell"},
    {9999, "nobody"},
};

char *android_user_name(int64_t user)
{
    unsigned person = (uint32_t)user / IDS_PER_PERSON;
    int id = (int)((uint32_t)user % IDS_PER_PERSON);
    if (id >= FIRST_ISOLATED)
        return g_strdup_printf("u%u_i%d", person, id - FIRST_ISOLATED);
    if (id >= FIRST_APPLICATION && id < FIRST_SANDBOX)
        return g_strdup_printf("u%u_a%d", person, id - FIRST_APPLICATION);
    for (size_t i = 0; i < G_N_ELEMENTS(system_users); i++)
        if (system_users[i].id == id)
            return person ? g_strdup_printf("u%u_%s", person, system_users[i].name)
                          : g_strdup(system_users[i].name);
    return NULL;
}

void android_complete_name(char *name, size_t room, const char *command)
{
    g_autofree char *program = g_strndup(command, strcspn(command, " "));
    if (*text_base_name(program))
        g_strlcpy(name, text_base_name(program), room);
}

/* The system's own applications, such as com.android.phone, have ids of the system. Daemons have
   names such as media.codec, /system/bin/netd or android.hardware.power@1.0-service. */
static bool is_application(const struct process_summary *process)
{
    return process->user_id % IDS_PER_PERSON >= FIRST_APPLICATION ||
           g_regex_match_simple("^(system_server|\\w+(\\.\\w+){2,}(:[\\w.:]+)?)$", process->command,
                                G_REGEX_RAW, 0);
}

bool process_is_listed(const struct machine *machine, const struct process_summary *process)
{
    return !process->stat.is_kernel_thread &&
           (!machine_facts(machine)->is_android || is_application(process));
}
