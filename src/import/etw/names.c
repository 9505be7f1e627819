#include "import/etw/names.h"

static bool take_drive(struct span *text, char *letter)
{
    if (text->at == text->end || !g_ascii_isalpha(*text->at))
        return false;
    *letter = g_ascii_toupper(*text->at++);
    return scan_take(text, ":");
}

bool windows_parse_drive(const char *text, char *letter, struct span *device)
{
    const char *sign = strchr(text, '=');
    if (!sign)
        return false;
    struct span left = {text, sign}, right = scan_of(sign + 1);
    struct span drive = *text == '\\' ? right : left;
    *device = *text == '\\' ? left : right;
    scan_take_end(device, "\\");
    *letter = 0;
    take_drive(&drive, letter);
    return *letter && drive.at == drive.end && scan_starts(*device, "\\");
}

static bool take_device(struct span *path, const char *drive, char *letter)
{
    struct span device;
    if (!windows_parse_drive(drive, letter, &device))
        return false;
    size_t length = span_length(device);
    if (span_length(*path) < length || g_ascii_strncasecmp(path->at, device.at, length) != 0 ||
        (span_length(*path) > length && path->at[length] != '\\'))
        return false;
    path->at += length;
    return true;
}

char *windows_path(struct span path, char *const *drives)
{
    if (!scan_take(&path, "\\??\\"))
        scan_take(&path, "\\\\?\\");
    char letter;
    struct span rest = path;
    bool has_drive = take_drive(&rest, &letter);
    path = has_drive ? rest : path;
    for (; !has_drive && drives && *drives; drives++)
        has_drive = take_device(&path, *drives, &letter);
    GString *result = g_string_new("/");
    if (has_drive)
        g_string_append_printf(result, "%c:/", letter);
    scan_take(&path, "\\");
    g_string_append_len(result, path.at, (gssize)span_length(path));
    return g_strdelimit(g_string_free(result, FALSE), "\\", '/');
}

/* Backslashes are special only before a quote, where each pair stands for one. */
static void take_word(struct span *command, GString *word)
{
    for (bool is_quoted = false; command->at < command->end;) {
        size_t backslashes = 0;
        while (scan_take(command, "\\"))
            backslashes++;
        bool has_quote = scan_take(command, "\"");
        for (size_t i = 0; i < (has_quote ? backslashes / 2 : backslashes); i++)
            g_string_append_c(word, '\\');
        if (has_quote && backslashes % 2)
            g_string_append_c(word, '"');
        else if (has_quote)
            is_quoted = !is_quoted;
        else if (command->at == command->end || (!is_quoted && g_ascii_isspace(*command->at)))
            return;
        else
            g_string_append_c(word, *command->at++);
    }
}

char **windows_split_command(struct span command)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (scan_trim_start(&command); span_length(command); scan_trim_start(&command)) {
        g_autoptr(GString) word = g_string_new(NULL);
        take_word(&command, word);
        g_strv_builder_add(words, word->str);
    }
    return g_strv_builder_end(words);
}
