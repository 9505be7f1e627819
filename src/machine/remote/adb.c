#include "machine/remote/adb.h"

#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "machine/remote/carrier.h"

/* The first call starts adb's server, which waits up to 3 s for its devices. */
#define PATIENCE (8 * SECOND)
#define LONGEST_LIST (256 << 10)

/*
 * R58M123ABC   device usb:1-2 product:p model:Pixel_7 device:d transport_id:1
 * adb-R5 (2)._adb-tls-connect._tcp offline transport_id:2
 * 0123456789   no permissions (user in plugdev group; ...); see [...] usb:1-3
 */
void adb_list_parse(const char *text, adb_device_visitor *visit, void *context)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        "^(\\S.*?)[ \t]+(device|offline|unauthorized|authorizing|connecting|no permissions|"
        "bootloader|recovery|rescue|sideload|host|detached|unknown)(?=\\s|$)(?:.* model:(\\S+))?",
        G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        visit(context, parts[1], g_str_equal(parts[2], "device") ? "ready" : parts[2],
              parts[3] ? g_strdelimit(parts[3], "_", ' ') : NULL);
    }
}

static bool read_to_end(int socket, GString *text)
{
    int64_t deadline = clock_now() + PATIENCE;
    while (text->len < LONGEST_LIST && clock_now() < deadline) {
        char bytes[4096];
        if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, 100) <= 0)
            continue;
        ssize_t size = read(socket, bytes, sizeof bytes);
        if (size <= 0)
            return true;
        g_string_append_len(text, bytes, size);
    }
    return false;
}

gboolean adb_devices(adb_device_visitor *visit, void *context, GError **error)
{
    g_auto(GStrv) chosen = settings_get(SETTING_ADB);
    g_autofree char *adb = *chosen ? g_strdup(*chosen) : g_find_program_in_path("adb");
    if (!adb)
        return TRUE;
    int socket;
    struct carrier *carrier = carrier_start((char *[]){adb, "devices", "-l", NULL}, &socket, error);
    if (!carrier)
        return FALSE;
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_good = read_to_end(socket, text) && carrier_await(carrier) == 0;
    g_autofree char *complaint = carrier_complaint(carrier);
    close(socket);
    carrier_free(carrier);
    if (!is_good)
        return fail(error, ERROR_FAILED, "'adb devices' failed: %s", complaint ?: "no answer");
    adb_list_parse(text->str, visit, context);
    return TRUE;
}
