#include "view/format.h"

const struct format formats[] = {
    {0},
};
