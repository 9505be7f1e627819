#include "probe/maps_line.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define READ_SIZE 16384

static bool take_spaced_number(struct span *line, unsigned base, uint64_t *number)
{
    const char *before = line->at;
    span_skip_blanks(line);
    return line->at > before && span_take_number(line, base, number);
}

static bool take_protection(struct span *line, char protection[5])
{
    struct span word;
    if (!span_take_word(line, &word) || span_length(word) != 4)
        return false;
    memcpy(protection, word.at, 4);
    protection[4] = '\0';
    return strspn(protection, "rwxsp-") == 4;
}

bool maps_line_parse(struct span line, struct maps_line *heading)
{
    uint64_t major, minor;
    if (!span_take_number(&line, 16, &heading->start) || !span_take_byte(&line, '-') ||
        !span_take_number(&line, 16, &heading->end) ||
        !take_protection(&line, heading->protection) ||
        !take_spaced_number(&line, 16, &heading->offset) ||
        !take_spaced_number(&line, 16, &major) || !span_take_byte(&line, ':') ||
        !span_take_number(&line, 16, &minor) || !take_spaced_number(&line, 10, &heading->inode))
        return false;
    heading->device = makedev(major, minor);
    const char *after_inode = line.at;
    span_skip_blanks(&line);
    heading->name = line;
    return heading->start < heading->end && (line.at > after_inode || line.at == line.end);
}

int maps_read_lines(int process_fd, const char *name, maps_line_visitor *visit, void *context)
{
    int fd = openat(process_fd, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    FILE *file = fdopen(fd, "r");
    if (!file) {
        close(fd);
        return ENOMEM;
    }
    char buffer[READ_SIZE], *line = NULL, byte;
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, file)) > 0;) {
        line[--length] = '\0';
        if (!visit(context, (struct span){line, line + length}))
            break;
    }
    /* The kernel ends the file early, and with no error, when the process exits or calls exec. */
    int cause = ferror(file) ? errno : pread(fd, &byte, 1, 0) == 1 ? 0 : ESRCH;
    free(line);
    fclose(file);
    return cause;
}

bool maps_name_unescape(char *name)
{
    size_t length = strlen(name), mark = strlen(MAPS_DELETED);
    bool is_deleted = length >= mark && strcmp(name + length - mark, MAPS_DELETED) == 0;
    if (is_deleted)
        name[length - mark] = '\0';
    for (char *at = name; (at = strstr(at, MAPS_NEWLINE));) {
        const char *rest = at + strlen(MAPS_NEWLINE);
        *at++ = '\n';
        memmove(at, rest, strlen(rest) + 1);
    }
    return is_deleted;
}

bool maps_name_is_literal(int process_fd, const char *name, uint64_t inode)
{
    char path[PATH_MAX];
    struct stat status;
    return snprintf(path, sizeof path, "root%s", name) < (int)sizeof path &&
           fstatat(process_fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_ino == inode;
}
