#include "cli/importing.h"

#include "base/error.h"
#include "import/etw/names.h"

gboolean importing_read(const struct arguments *arguments, struct import_options *options,
                        GError **error)
{
    const char *directory = arguments_get(arguments, OPTION_CWD);
    const char *root = arguments_get(arguments, OPTION_ROOT_PID);
    const GPtrArray *drives = arguments->values[OPTION_DRIVE];
    char **names = g_new0(char *, drives->len + 1);
    *options = (struct import_options){
        .directory = directory ? g_canonicalize_filename(directory, NULL) : NULL,
        .drives = names,
        .is_local = arguments_get(arguments, OPTION_LOCAL),
    };
    for (size_t i = 0; i < drives->len; i++) {
        char letter;
        struct span device;
        names[i] = drives->pdata[i];
        if (!windows_parse_drive(names[i], &letter, &device))
            return fail(error, ERROR_USAGE,
                        "--drive: '%s' is not like 'C:=\\Device\\HarddiskVolume2'", names[i]);
    }
    struct span digits = scan_of(root ?: "");
    return !root ||
           (scan_take_int(&digits, &options->root_pid) && options->root_pid && !*digits.at) ||
           fail(error, ERROR_USAGE, "--root-pid: '%s' is not a pid", root);
}

void importing_clear(struct import_options *options)
{
    g_free((char *)options->directory);
    g_free((char **)options->drives);
}
