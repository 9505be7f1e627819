/* usage: read_tree DIRECTORY
 * Looks at every entry below the directory, and reads the start of each file. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

static int visit(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)place;
    if (type != FTW_F)
        return 0;
    char start[512];
    int file = open(path, O_RDONLY);
    return file < 0 || read(file, start, sizeof start) < 0 || close(file);
}

int main(int argc, char **argv)
{
    return argc != 2 || nftw(argv[1], visit, 32, FTW_PHYS);
}
