#include "import/strace/values.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <sched.h>
#include <stdio.h>

/* Returns the first `closer` that has no backslash, or the end. */
static const char *find_closer(const char *at, const char *end, char closer)
{
    while (at < end && *at != closer)
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

struct span strace_take_argument(struct span *arguments)
{
    const char *start = arguments->at, *at = start, *end = arguments->end;
    for (int depth = 0; at < end && (*at != ',' || depth > 0); at += at < end) {
        if (*at == '"' || *at == '<')
            at = find_closer(at + 1, end, *at == '"' ? '"' : '>');
        else
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    }
    arguments->at = at + (at < end);
    span_skip_blanks(arguments);
    return (struct span){start, at};
}

static char take_digits(struct span *text, int base, int most)
{
    int value = 0;
    for (int digit; most-- && text->at < text->end; text->at++) {
        if ((digit = g_ascii_xdigit_value(*text->at)) < 0 || digit >= base)
            break;
        value = value * base + digit;
    }
    return (char)value;
}

static char take_escape(struct span *text)
{
    static const char letters[] = "ntrvf", bytes[] = "\n\t\r\v\f";
    if (scan_take(text, "x"))
        return take_digits(text, 16, 2);
    if (text->at == text->end || g_ascii_isdigit(*text->at))
        return take_digits(text, 8, 3);
    const char *letter = strchr(letters, *text->at++);
    return letter ? bytes[letter - letters] : text->at[-1];
}

/* Fails if the text ends before `closer`, or holds a NUL, as no name does. */
static bool take_until(struct span *text, char closer, GString *out)
{
    const char *end = memchr(text->at, closer, span_length(*text));
    bool has_escapes = end && memchr(text->at, '\\', (size_t)(end - text->at));
    if (has_escapes)
        end = find_closer(text->at, text->end, closer);
    if (!end || end == text->end)
        return false;
    struct span content = {text->at, end};
    text->at = end + 1;
    if (!has_escapes)
        g_string_append_len(out, content.at, (gssize)span_length(content));
    while (has_escapes && content.at < content.end) {
        char byte = *content.at++;
        g_string_append_c(out, byte == '\\' ? take_escape(&content) : byte);
    }
    return strlen(out->str) == out->len;
}

enum strace_string strace_take_string(struct span *arguments, GString *text)
{
    g_string_truncate(text, 0);
    enum strace_string kind = STRING_DAMAGED;
    if (scan_take(arguments, "\"")) {
        if (take_until(arguments, '"', text))
            kind = scan_starts(*arguments, "...") ? STRING_CUT : STRING_WHOLE;
    } else if (scan_starts(*arguments, "0x")) {
        kind = STRING_POINTER;
    } else if (scan_starts(*arguments, "NULL") || scan_starts(*arguments, "0")) {
        kind = STRING_NULL;
    }
    strace_take_argument(arguments);
    return kind;
}

char **strace_read_strings(struct span argument)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_list = scan_take(&argument, "[");
    while (is_list && (scan_starts(argument, "\"") || scan_starts(argument, "..."))) {
        if (strace_take_string(&argument, text) != STRING_WHOLE)
            g_string_append(text, "...");
        g_strv_builder_add(strings, text->str);
    }
    return g_strv_builder_end(strings);
}

bool strace_take_descriptor(struct span *arguments, int *number, GString *path)
{
    g_string_truncate(path, 0);
    bool is_negative = scan_take(arguments, "-"), is_read = true;
    if (scan_take(arguments, "AT_FDCWD"))
        *number = AT_FDCWD;
    else if ((is_read = scan_take_int(arguments, number)) && is_negative)
        *number = -*number;
    scan_take(arguments, " /* AT_FDCWD */");
    if (scan_take(arguments, "<") && (!take_until(arguments, '>', path) || path->str[0] != '/'))
        g_string_truncate(path, 0);
    strace_take_argument(arguments);
    return is_read;
}

#define FLAG(name)                                                                                 \
    {                                                                                              \
#name, sizeof #name - 1, name                                                              \
    }
static const struct flag {
    const char *name;
    size_t length;
    uint64_t value;
} flags[] = {
    FLAG(O_RDONLY),
    FLAG(O_CLOEXEC),
    FLAG(AT_SYMLINK_NOFOLLOW),
    FLAG(AT_EMPTY_PATH),
    FLAG(O_WRONLY),
    FLAG(O_RDWR),
    FLAG(O_CREAT),
    FLAG(O_EXCL),
    FLAG(O_TRUNC),
    FLAG(O_DIRECTORY),
    FLAG(O_NOFOLLOW),
    FLAG(O_PATH),
    FLAG(O_TMPFILE),
    FLAG(AT_SYMLINK_FOLLOW),
    FLAG(AT_REMOVEDIR),
    FLAG(RENAME_EXCHANGE),
    FLAG(RENAME_NOREPLACE),
    FLAG(CLONE_FS),
    FLAG(CLONE_FILES),
    FLAG(CLONE_THREAD),
    FLAG(CLONE_UNTRACED),
    FLAG(CLONE_NEWNS),
    FLAG(FD_CLOEXEC),
    FLAG(CLOSE_RANGE_CLOEXEC),
    FLAG(CLOSE_RANGE_UNSHARE),
};

/* Only the start has to match, since the command's output can follow a flag directly. */
static uint64_t read_flag(struct span text)
{
    uint64_t number;
    if (scan_starts(text, "0") && scan_take_number(&text, &number))
        return number;
    for (const struct flag *flag = flags; flag < flags + G_N_ELEMENTS(flags); flag++)
        if (span_length(text) >= flag->length && text.at[2] == flag->name[2] &&
            memcmp(text.at, flag->name, flag->length) == 0)
            return flag->value;
    return 0;
}

uint64_t strace_read_flags(struct span argument)
{
    if (scan_starts(argument, "{"))
        scan_take_through(&argument, "flags=");
    uint64_t value = 0;
    while (argument.at < argument.end) {
        value |= read_flag(argument);
        while (argument.at < argument.end && (g_ascii_isalnum(*argument.at) || *argument.at == '_'))
            argument.at++;
        if (!scan_take(&argument, "|"))
            break;
    }
    return value;
}
