/* --root-dir, --allow, --focus, --ignore and -b on a file set. A step of file_set_new. */
#pragma once

#include "view/files/set.h"

gboolean file_set_narrow(struct file_set *set, GError **error);
