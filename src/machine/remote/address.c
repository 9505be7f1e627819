#include "machine/remote/address.h"

#include "base/error.h"
#include "base/settings.h"
#include "base/suggest.h"

#define LETTERS_AND_DIGITS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

static void add_program(GStrvBuilder *words, enum setting_id id, const char *usual)
{
    g_auto(GStrv) chosen = settings_get(id);
    g_strv_builder_add(words, *chosen ?: usual);
}

/* ssh pastes both names into a ProxyCommand or a Match exec, which a shell then reads. */
static bool is_plain(const char *name, const char *allowed)
{
    return *name && *name != '-' && !name[strspn(name, allowed)];
}

/* Cuts the port off, and the brackets of an IPv6 literal. One without brackets has no port. */
static char *split_port(char *box, const char **port)
{
    char *colon = strrchr(box, ':'), *bracket = *box == '[' ? strchr(box, ']') : NULL;
    if (colon && (bracket ? colon == bracket + 1 : colon == strchr(box, ':'))) {
        *colon = 0;
        *port = colon + 1;
    }
    if (!bracket || bracket[1])
        return box;
    *bracket = 0;
    return box + 1;
}

static gboolean add_ssh(GStrvBuilder *words, char *rest, GError **error)
{
    if (g_str_has_suffix(rest, "/"))
        rest[strlen(rest) - 1] = 0;
    char *at = strrchr(rest, '@');
    if (at)
        *at = 0;
    const char *port = NULL, *box = split_port(at ? at + 1 : rest, &port);
    if (at && !is_plain(rest, LETTERS_AND_DIGITS "._-+@"))
        return fail(error, ERROR_USAGE, "'%s' is not a user's name", rest);
    if (!is_plain(box, LETTERS_AND_DIGITS "._-+:%"))
        return fail(error, ERROR_USAGE, "'%s' is not a host's name", box);
    if (port && !g_ascii_string_to_unsigned(port, 10, 1, 65535, NULL, NULL))
        return fail(error, ERROR_USAGE, "'%s' is not a port", port);
    add_program(words, SETTING_SSH, "ssh");
    g_strv_builder_add_many(words, "-T", "-a", "-x", "-oClearAllForwardings=yes", "-oTunnel=no",
                            "-oRemoteCommand=none", "-oPermitLocalCommand=no", NULL);
    if (at)
        g_strv_builder_add_many(words, "-l", rest, NULL);
    if (port)
        g_strv_builder_add_many(words, "-p", port, NULL);
    g_strv_builder_add_many(words, "--", box, NULL);
    return TRUE;
}

static gboolean add_adb(GStrvBuilder *words, char *serial, GError **error G_GNUC_UNUSED)
{
    add_program(words, SETTING_ADB, "adb");
    if (*serial)
        g_strv_builder_add_many(words, "-s", serial, NULL);
    g_strv_builder_add_many(words, "shell", "-T", NULL);
    return TRUE;
}

static gboolean add_prefix(GStrvBuilder *words, char *prefix, GError **error)
{
    g_auto(GStrv) split = NULL;
    if (!g_shell_parse_argv(prefix, NULL, &split, NULL))
        return fail(error, ERROR_USAGE,
                    "expected a command with its quotes closed, as in 'exec:docker exec -i box'");
    g_strv_builder_addv(words, (const char **)split);
    return TRUE;
}

static const struct scheme {
    const char *kind, *start;
    gboolean (*add)(GStrvBuilder *words, char *rest, GError **error);
} schemes[] = {
    {"ssh", "ssh://", add_ssh}, {"adb", "adb://", add_adb}, {"exec", "exec:", add_prefix}};

static const struct scheme *scheme_of(const char *address)
{
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++)
        if (g_ascii_strncasecmp(address, schemes[i].start, strlen(schemes[i].start)) == 0)
            return &schemes[i];
    return NULL;
}

const char *address_kind(const char *address)
{
    const struct scheme *scheme = scheme_of(address);
    return scheme ? scheme->kind : NULL;
}

static void fail_scheme(const char *address, GError **error)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++)
        g_ptr_array_add(starts, (void *)schemes[i].start);
    size_t length = strcspn(address, ":");
    if (!address[length] || g_ascii_isdigit(address[length + 1])) {
        fail(error, ERROR_USAGE, "'%s' is no saved host and no address; did you mean ssh://%s?",
             address, *address ? address : "BOX");
        return;
    }
    g_autofree char *typed = g_strndup(address, length + strspn(address + length, ":/"));
    fail_unknown(error, "kind of host", typed, starts);
}

char **address_command(const char *address, GError **error)
{
    const struct scheme *scheme = scheme_of(address);
    if (!scheme) {
        fail_scheme(address, error);
        return NULL;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *rest = g_strdup(address + strlen(scheme->start));
    if (!scheme->add(words, rest, error)) {
        g_prefix_error(error, "%s: ", address);
        return NULL;
    }
    /* One bare word means the same to every login shell, however often it is quoted or split. */
    g_strv_builder_add(words, "sh");
    return g_strv_builder_end(words);
}
