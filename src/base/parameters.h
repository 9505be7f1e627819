/* Named texts, such as those of a URL's query. A name may come several times. */
#pragma once

#include <glib.h>

#include "base/cleanup.h"

struct parameters {
    GPtrArray *names, *values; /* in the order that they were added */
};

struct parameters *parameters_new(void);
struct parameters *parameters_copy(const struct parameters *parameters);
struct parameters *parameters_without(const struct parameters *parameters, const char *name);
void parameters_free(struct parameters *parameters);
DEFINE_OWNED(parameters)

void parameters_add(struct parameters *parameters, const char *name, const char *value);

/* The last value of that name, or NULL. */
const char *parameters_get(const struct parameters *parameters, const char *name);
/* All of them, borrowed, in an array that the caller frees. */
GPtrArray *parameters_get_all(const struct parameters *parameters, const char *name);
