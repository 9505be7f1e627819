#include "import/strace/line.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"

enum {
    LARGEST_PID = 1 << 22,
    LARGEST_ERRNO = 133,
    /* No log is older than this, and no pause between two lines is longer. */
    EARLIEST_SECOND = 100 * 1000 * 1000,
};

/* With -Y, the task's name follows its pid. */
static void take_pid(struct span *text, struct strace_line *line)
{
    struct span rest = *text;
    bool is_tagged = scan_take(&rest, "[pid ");
    span_skip_blanks(&rest);
    int pid;
    if (!scan_take_int(&rest, &pid) || pid > LARGEST_PID)
        return;
    if (scan_starts(rest, "<"))
        scan_take_through(&rest, ">");
    if (is_tagged ? scan_take(&rest, "] ") : scan_take(&rest, " ")) {
        line->pid = pid;
        line->is_tagged = is_tagged;
        *text = rest;
    }
}

static void take_time(struct span *text, struct strace_line *line)
{
    struct span rest = *text;
    uint64_t seconds, part;
    if (!span_take_number(&rest, 10, &seconds) || seconds > UINT32_MAX)
        return;
    enum clock_kind clock = seconds < EARLIEST_SECOND ? CLOCK_SINCE_LAST_LINE : CLOCK_SINCE_1970;
    while (seconds < 24 * 60 && scan_take(&rest, ":") && span_take_number(&rest, 10, &part)) {
        seconds = seconds * 60 + part % 61;
        clock = CLOCK_OF_DAY;
    }
    int64_t time = (int64_t)seconds * SECOND, unit = SECOND;
    if (scan_take(&rest, "."))
        for (; rest.at < rest.end && g_ascii_isdigit(*rest.at); rest.at++)
            time += (*rest.at - '0') * (unit /= 10);
    if (!scan_take(&rest, " "))
        return;
    if (scan_starts(rest, "(+"))
        scan_take_through(&rest, ") ");
    line->clock = clock;
    line->time = time;
    *text = rest;
}

static bool take_name(struct span *text, struct strace_line *line)
{
    const char *at = text->at;
    while (at < text->end && (g_ascii_isalnum(*at) || *at == '_' || *at == '?'))
        at++;
    line->name = (struct span){text->at, at};
    line->row = call_row_find(line->name);
    text->at = at;
    return at > line->name.at;
}

/* Returns 0 for a name that none of the numbers up to `last` has. */
static int take_constant(struct span *text, const char *(*name_of)(int), int last)
{
    struct span word;
    span_take_word(text, &word);
    for (int number = 1; number <= last; number++)
        if (span_is(word, name_of(number) ?: " "))
            return number;
    return 0;
}

static enum line_kind parse_ending(struct span text, struct strace_line *line)
{
    if (!scan_take_end(&text, " +++"))
        return LINE_FOREIGN;
    if (scan_take(&text, "superseded by execve in pid ") && scan_take_int(&text, &line->number))
        return LINE_SUPERSEDED;
    if (scan_take(&text, "exited with ") && scan_take_int(&text, &line->number)) {
        line->number = W_EXITCODE(line->number & 0xff, 0);
        return LINE_EXIT;
    }
    if (!scan_take(&text, "killed by "))
        return LINE_FOREIGN;
    scan_take(&text, "SIG");
    line->number = take_constant(&text, sigabbrev_np, NSIG) ?: -1;
    return LINE_EXIT;
}

static enum line_kind parse_body(struct span *text, struct strace_line *line)
{
    if (scan_take(text, "<... "))
        return take_name(text, line) && scan_take(text, " resumed>") ? LINE_RESUMED : LINE_FOREIGN;
    if (scan_take(text, "+++ "))
        return parse_ending(*text, line);
    if (scan_starts(*text, "--- ") || scan_starts(*text, "[ Process PID=") ||
        scan_starts(*text, "strace: "))
        return LINE_REMARK;
    return take_name(text, line) && scan_take(text, "(") ? LINE_CALL : LINE_FOREIGN;
}

void strace_line_parse(struct span text, struct strace_line *line)
{
    *line = (struct strace_line){.kind = LINE_REMARK};
    if (scan_starts(text, " > ") || scan_starts(text, " | ") || scan_starts(text, " * "))
        return;
    if (scan_starts(text, "% time ")) {
        line->kind = LINE_SUMMARY;
        return;
    }
    take_pid(&text, line);
    span_skip_blanks(&text);
    take_time(&text, line);
    /* The call's number with -n, and its address with -i. */
    while (scan_starts(text, "[") && !scan_starts(text, "[ P") && !scan_starts(text, "[pid") &&
           scan_take_through(&text, "] "))
        continue;
    line->kind = parse_body(&text, line);
    line->text = text;
}

static bool read_result(struct span text, struct strace_result *result)
{
    *result = (struct strace_result){.is_known = !scan_starts(text, "?"), .value = -1};
    if (scan_take(&text, "-1 ")) {
        result->error = take_constant(&text, strerrorname_np, LARGEST_ERRNO) ?: EIO;
        return scan_find(text, ")");
    }
    if (!result->is_known)
        return true;
    scan_take(&text, "-");
    bool is_number = text.at < text.end && g_ascii_isdigit(*text.at);
    scan_take_int(&text, &result->value);
    /* From another PID namespace, --decode-pids=pidns adds the pid that the log's lines have. */
    if (scan_take(&text, " /* "))
        scan_take_int(&text, &result->value);
    return is_number;
}

/* With -y, a path follows the result, and can hold anything but a bare `<` or `"`. */
static const char *end_before_path(struct span text)
{
    if (text.at == text.end || text.end[-1] != '>')
        return text.end;
    for (const char *at = text.end - 2; at > text.at && (*at != '"' || at[-1] == '\\'); at--) {
        if (*at != '<' || at[1] != '/')
            continue;
        struct span before = {text.at, at};
        while (before.end > before.at && g_ascii_isdigit(before.end[-1]))
            before.end--;
        return scan_take_end(&before, " = ") ? at : text.end;
    }
    return text.end;
}

bool strace_take_result(struct span *text, struct strace_result *result)
{
    const char *end = end_before_path(*text);
    for (const char *sign = end; (sign = memrchr(text->at, '=', (size_t)(sign - text->at)));) {
        struct span before = {text->at, sign}, after = {sign, end};
        scan_trim_end(&before);
        if (scan_take_end(&before, ")") && scan_take(&after, "= ") && read_result(after, result)) {
            *text = before;
            return true;
        }
    }
    return false;
}
