/* The web page of web/page/, as one document that loads nothing. */
#pragma once

#include <glib.h>

/* With `answers`, which is JSON as web/page/embedded.ts describes it, it needs no server. */
void page_append(GString *text, const char *answers);

/* Its content security policy, which allows its own script and style sheet alone. Free it. */
char *page_policy(void);
