/* Needs more than ldd shows: a data file, and the module that iconv loads. */
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#ifdef __clang_analyzer__ /* the linter runs no build first */
#define VERSION ""
#else
#include "version.h"
#endif

int main(void)
{
    char line[64], converted[64];
    FILE *file = fopen("greeting.txt", "r");
    iconv_t converter = iconv_open("ISO-8859-15", "UTF-8");
    if (!file || !fgets(line, sizeof line, file) || converter == (iconv_t)-1)
        return 1;
    char *from = line, *to = converted;
    size_t left = strcspn(line, "\n"), room = sizeof converted;
    iconv(converter, &from, &left, &to, &room);
    printf("greeter %s: %td letters\n", VERSION, to - converted);
    return 0;
}
