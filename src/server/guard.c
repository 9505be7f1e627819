#include "server/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/file.h"

#define TOKEN_BYTES 16
#define SHORTEST_TOKEN 16
#define LONGEST_TOKEN 512
#define TOKEN_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-._~+/="

static char *token_new(GError **error)
{
    uint8_t bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0) {
        fail_errno(error, "cannot make a token");
        return NULL;
    }
    GString *token = g_string_new(NULL);
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(token, "%02x", bytes[i]);
    return g_string_free(token, FALSE);
}

static char *token_create_file(const char *path, int fd, GError **error)
{
    g_autofree char *token = token_new(error);
    bool is_written =
        token && (dprintf(fd, "%s\n", token) > 0 || fail_errno(error, "cannot write %s", path));
    close(fd);
    if (!is_written)
        unlink(path);
    return is_written ? g_steal_pointer(&token) : NULL;
}

/* A scraper on this machine has a user of its own, so a group may read its token. */
static gboolean check_private(const char *path, const struct stat *status, bool is_for_scrapers,
                              GError **error)
{
    if (status->st_mode & (S_IROTH | S_IWOTH | S_IWGRP | (is_for_scrapers ? 0 : S_IRGRP)))
        return fail(error, ERROR_FAILED,
                    "%s is open to other users (mode %04o): remove it to get a new token, or chmod "
                    "it to %s",
                    path, status->st_mode & ALLPERMS, is_for_scrapers ? "600 or 640" : "600");
    return is_for_scrapers || !status->st_uid || status->st_uid == geteuid() ||
           fail(error, ERROR_FAILED, "%s belongs to another user (uid %u), who can read the token",
                path, status->st_uid);
}

/* A file that is not there is made, so that a URL can outlive its server. */
static char *token_from_file(const char *path, bool is_for_scrapers, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd >= 0)
        return token_create_file(path, fd, error);
    char bytes[4 * LONGEST_TOKEN];
    fd = errno == EEXIST ? file_open_stream(path) : -1;
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file) {
        fail_errno(error, "cannot open %s", path);
        return NULL;
    }
    size_t size = fread(bytes, 1, sizeof bytes, file);
    struct stat status;
    bool has_status = fstat(fileno(file), &status) == 0;
    fclose(file);
    g_autoptr(GString) text = encoding_decode(path, bytes, size, ERROR_FAILED, error);
    if (!text)
        return NULL;
    const char *token = g_strstrip(text->str);
    size_t length = strlen(token);
    if (has_status && length >= SHORTEST_TOKEN && length <= LONGEST_TOKEN &&
        strspn(token, TOKEN_LETTERS) == length)
        return check_private(path, &status, is_for_scrapers, error) ? g_strdup(token) : NULL;
    fail(error, ERROR_FAILED,
         "%s holds no token: one line of %d to %d letters, digits and -._~+/=", path,
         SHORTEST_TOKEN, LONGEST_TOKEN);
    return NULL;
}

/* "Box:80" gives "box", and "[::1]:80" gives "[::1]". */
static char *without_port(const char *authority)
{
    const char *colon = strrchr(authority, ':');
    bool has_port = colon && !colon[1 + strspn(colon + 1, G_CSET_DIGITS)];
    return g_ascii_strdown(authority, has_port ? colon - authority : -1);
}

gboolean guard_init(struct guard *guard, const struct server_options *options, const char *address,
                    GError **error)
{
    const char *const always[] = {"localhost", "127.0.0.1", "[::1]", address};
    guard->hosts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        g_ptr_array_add(guard->hosts, without_port(always[i]));
    for (size_t i = 0; i < options->allowed_hosts->len; i++) {
        const char *host = options->allowed_hosts->pdata[i];
        if (!g_regex_match_simple("^([\\w.-]+|\\[[[:xdigit:]:.]+\\])(:\\d+)?$", host, G_REGEX_RAW,
                                  0))
            return fail(error, ERROR_USAGE,
                        "--allow-host: '%s' is not like box.example, 10.0.0.5 or [fd00::5]", host);
        g_ptr_array_add(guard->hosts, without_port(host));
    }
    guard->token =
        options->token_file ? token_from_file(options->token_file, false, error) : token_new(error);
    if (!guard->token || !options->scrape_token_file)
        return guard->token != NULL;
    guard->scrape_token = token_from_file(options->scrape_token_file, true, error);
    return guard->scrape_token &&
           (!g_str_equal(guard->token, guard->scrape_token) ||
            fail(error, ERROR_USAGE, "%s holds the token of --token-file, which allows everything",
                 options->scrape_token_file));
}

struct guard guard_for_scrapers(const struct guard *guard)
{
    return (struct guard){.scrape_token = g_strdup(guard->scrape_token)};
}

void guard_clear(struct guard *guard)
{
    g_clear_pointer(&guard->hosts, g_ptr_array_unref);
    g_clear_pointer(&guard->token, g_free);
    g_clear_pointer(&guard->scrape_token, g_free);
}

/* Comparing hashes takes a time that tells nothing about the token. */
static bool tokens_are_equal(const char *a, const char *b)
{
    g_autofree char *first = g_compute_checksum_for_string(G_CHECKSUM_SHA256, a, -1);
    g_autofree char *second = g_compute_checksum_for_string(G_CHECKSUM_SHA256, b, -1);
    return g_str_equal(first, second);
}

/* A proxy in front may speak HTTPS. */
static bool is_same_origin(const char *origin, const char *host)
{
    const char *authority = g_str_has_prefix(origin, "http://")    ? origin + strlen("http://")
                            : g_str_has_prefix(origin, "https://") ? origin + strlen("https://")
                                                                   : NULL;
    return authority && g_ascii_strcasecmp(authority, host) == 0;
}

unsigned guard_check(const struct guard *guard, const struct credentials *credentials,
                     bool is_for_scrapers, const char **reason)
{
    const char *token = credentials->token, *header = credentials->authorization;
    if (header && g_ascii_strncasecmp(header, "Bearer ", strlen("Bearer ")) == 0)
        token = header + strlen("Bearer ");
    /* Another site's name can be made to resolve to this machine. */
    g_autofree char *host = without_port(credentials->host ?: "");
    *reason = "this is not a name of the server; --allow-host adds one";
    if (guard->hosts && !g_ptr_array_find_with_equal_func(guard->hosts, host, g_str_equal, NULL))
        return 403;
    *reason = "pages of other origins may not ask";
    if (credentials->origin && !is_same_origin(credentials->origin, credentials->host ?: ""))
        return 403;
    *reason =
        "the scrape token allows only GET of /metrics, /debug/pprof/heap and /debug/pprof/allocs";
    if (token && guard->scrape_token && tokens_are_equal(token, guard->scrape_token))
        return is_for_scrapers ? 0 : 403;
    *reason = is_for_scrapers || !guard->token
                  ? "the token is missing or wrong: use that of --scrape-token-file"
                  : "the token is missing or wrong: use the URL that 'proclens serve' printed";
    return !token ? 401 : guard->token && tokens_are_equal(token, guard->token) ? 0 : 403;
}
