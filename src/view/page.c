#include "view/page.h"

#include <string.h>

#include "base/asset.h"

ASSET(page_script, "page.js");
ASSET(page_style, "page.css");

static char *hash_of(const char *text)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text));
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

char *page_policy(void)
{
    g_autofree char *script = hash_of(page_script), *style = hash_of(page_style);
    return g_strdup_printf("default-src 'none'; script-src 'sha256-%s'; style-src 'sha256-%s'; "
                           "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'",
                           script, style);
}

/* In JSON, `<` is only ever inside a string, where it can be escaped. So no tag can begin. */
static void append_answers(GString *text, const char *answers)
{
    g_string_append(text, "<script type=\"application/json\" id=\"answers\">");
    for (const char *end; *(end = strchrnul(answers, '<')); answers = end + 1)
        g_string_append(g_string_append_len(text, answers, end - answers), "\\u003c");
    g_string_append(g_string_append(text, answers), "</script>");
}

void page_append(GString *text, const char *answers)
{
    g_autofree char *policy = page_policy();
    g_string_append_printf(
        text,
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">"
        "<meta name=\"referrer\" content=\"no-referrer\"><link rel=\"icon\" href=\"data:,\">"
        "<title>proclens</title><style>%s</style></head>"
        "<body><noscript>This page needs JavaScript.</noscript>",
        policy, page_style);
    if (answers)
        append_answers(text, answers);
    g_string_append_printf(text, "<script>%s</script></body></html>\n", page_script);
}
