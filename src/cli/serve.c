#include <signal.h>
#include <stdio.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/importing.h"
#include "cli/interrupt.h"
#include "cli/terminal.h"
#include "jobs/job.h"
#include "jobs/open.h"
#include "machine/remote/carrier.h"
#include "machine/remote/transport.h"
#include "server/server.h"

static gboolean serve(const struct server *server, int interrupt_fd, GError **error)
{
    if (server_scrape_url(server))
        terminal_say("scrapers can fetch %s", server_scrape_url(server));
    terminal_say("open this URL in a browser; Ctrl-C ends the server");
    if (printf("%s\n", server_url(server)) < 0 || fflush(stdout) != 0)
        return fail_errno(error, "cannot write the URL");
    while (job_wait(interrupt_fd, INT64_MAX / 2))
        continue;
    return TRUE;
}

static int run_serve(const struct arguments *arguments, GError **error)
{
    if (arguments_get(arguments, OPTION_SCRAPE_LISTEN) &&
        !arguments_get(arguments, OPTION_SCRAPE_TOKEN_FILE))
        return !fail(error, ERROR_USAGE, "--scrape-listen needs --scrape-token-file");
    char *const *files = (char *const *)arguments->operands->pdata;
    __attribute__((cleanup(importing_clear))) struct import_options importing = {0};
    if (!importing_read(arguments, &importing, error))
        return STATUS_FAILED;
    g_autoptr(GPtrArray) recordings = open_files(files, &importing, terminal_progress(), error);
    OWNED(machine) machine = recordings ? arguments_machine(arguments, error) : NULL;
    if (!machine)
        return STATUS_FAILED;
    struct server_options options = {
        .listen = arguments_get(arguments, OPTION_LISTEN),
        .allowed_hosts = arguments->values[OPTION_ALLOW_HOST],
        .token_file = arguments_get(arguments, OPTION_TOKEN_FILE),
        .scrape_token_file = arguments_get(arguments, OPTION_SCRAPE_TOKEN_FILE),
        .scrape_listen = arguments_get(arguments, OPTION_SCRAPE_LISTEN),
        .machine = machine,
        .files = files,
        .recordings = recordings,
    };
    carriers_forbid_prompts();
    signal(SIGPIPE, SIG_IGN);
    struct interrupt interrupt = interrupt_begin();
    OWNED(server) server = server_start(&options, error);
    gboolean served = server && serve(server, interrupt.fd, error);
    transports_give_up();
    /* The server then waits for its requests, and a second Ctrl-C can cut that short. */
    interrupt_end(&interrupt);
    return !served;
}

const struct command serve_command = {
    .name = "serve",
    .id = COMMAND_SERVE,
    .run = run_serve,
    .operands = "[FILE...]",
    .summary = "show this machine and recordings in a browser",
    .description =
        "Prints the URL of a page that shows this machine's processes, records them, and\n"
        "shows the stored recordings and each FILE. The server can read what you can, so\n"
        "it listens on loopback, and answers only to the token in that URL.",
    .examples =
        {
            {"proclens serve", "find the process that grows, and record it"},
            {"proclens serve app.lens trace.out", "look at two files"},
            {"proclens serve --host ssh://box", "look at another machine"},
            {"proclens serve --listen 127.0.0.1:8080 --token-file token",
             "keep one URL across restarts"},
            {"proclens serve --scrape-listen 10.0.0.5:9468 --scrape-token-file scrape",
             "let Prometheus and a pprof store scrape this machine"},
        },
};
