#include "server/route.h"

#include <string.h>

#include "base/error.h"
#include "view/page.h"

static gboolean get_page(const struct request *request G_GNUC_UNUSED, struct reply *reply,
                         GError **error G_GNUC_UNUSED)
{
    reply->media_type = "text/html; charset=utf-8";
    page_append(reply->output.text, NULL);
    return TRUE;
}

const struct route page_routes[] = {
    {"GET", "/", get_page, BODY_NONE, 0},
    {0},
};

/* The first route that matches is taken. */
static const struct route *const lists[] = {
    page_routes,      machine_routes,  process_routes, job_routes,
    recording_routes, settings_routes, rules_routes,   scrape_routes,
};

static bool path_matches(const char *path, char *const *parts, const char **words)
{
    g_auto(GStrv) wanted = g_strsplit(path, "/", -1);
    memset(words, 0, MOST_ROUTE_WORDS * sizeof *words);
    size_t i = 0;
    for (; wanted[i] && parts[i]; i++) {
        if (g_str_equal(wanted[i], "*") && *parts[i])
            *words++ = parts[i];
        else if (!g_str_equal(wanted[i], parts[i]))
            return false;
    }
    return !wanted[i] && !parts[i];
}

const struct route *route_find(const char *method, char *const *parts,
                               const char *words[MOST_ROUTE_WORDS], bool *is_other_method)
{
    *is_other_method = false;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const struct route *route = lists[i]; route->method; route++) {
            if (!path_matches(route->path, parts, words))
                continue;
            if (g_str_equal(route->method, g_str_equal(method, "HEAD") ? "GET" : method))
                return route;
            *is_other_method = true;
        }
    }
    return NULL;
}

bool route_is_for_scrapers(const struct route *route)
{
    for (const struct route *open = scrape_routes; open->method; open++)
        if (open == route)
            return true;
    return false;
}

gboolean request_refuse_parameters(const struct request *request, GError **error)
{
    const GPtrArray *names = request->parameters->names;
    return !names->len || fail(error, ERROR_USAGE, "this path has no parameter '%s'",
                               (const char *)names->pdata[0]);
}
