/* What a handler gets and gives. By then the request has passed the guards, and is whole. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/parameters.h"
#include "view/output.h"

/* What the handlers share. Any thread may use each part. */
struct site {
    struct shelf *shelf;
    struct hosts *hosts;
    struct jobs *jobs;
    struct scrapes *scrapes;
};

#define MOST_ROUTE_WORDS 4

struct request {
    const struct site *site;
    const char *path;                    /* the route's */
    const char *words[MOST_ROUTE_WORDS]; /* what each `*` of the route's path stood for */
    const struct parameters *parameters; /* without the token */
    const json_t *json;                  /* with BODY_JSON: an object, empty if none was sent */
    int body_fd;                         /* with BODY_FILE: a file without a name */
};

struct reply {
    unsigned status;        /* 200 */
    const char *media_type; /* JSON */
    struct output output;   /* the body is its text, */
    int file_fd;            /* unless this is not -1; it is taken over */
    char *download_name;    /* untrusted; or NULL */
};

/* An error's code gives the status, and its message the body. */
typedef gboolean route_handler(const struct request *request, struct reply *reply, GError **error);

enum body_kind {
    BODY_NONE,
    BODY_JSON,
    BODY_FILE,
};

struct route {
    const char *method, *path;
    route_handler *handle;
    enum body_kind body;
    uint64_t body_limit; /* 0 for that of a small JSON object */
};

/* Each list ends with a row whose method is NULL, and is named in route.c. */
extern const struct route page_routes[];
extern const struct route machine_routes[], process_routes[], job_routes[];
extern const struct route recording_routes[], settings_routes[], rules_routes[];
extern const struct route scrape_routes[];

/*
 * Fills `words` from `parts`, which is the path split at each slash. Without a route, it sets
 * `is_other_method` if the path has one for another method.
 */
const struct route *route_find(const char *method, char *const *parts,
                               const char *words[MOST_ROUTE_WORDS], bool *is_other_method);

/* Whether the scrape token opens it. `route` may be NULL. */
bool route_is_for_scrapers(const struct route *route);

/* For a route that takes none. */
gboolean request_refuse_parameters(const struct request *request, GError **error);
