#include <stdio.h>

#include "../library/answer.h"

#if __has_include("version.h")
#include "version.h"
#else
#define VERSION 0
#endif

int main(void)
{
    printf("%d\n", answer() + VERSION);
    return 0;
}
