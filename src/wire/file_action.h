/* What a process can do to a path. The files library, the keeper and logs all speak in these. */
#pragma once

enum file_action {
    FILE_OPEN,      /* with FILE_READS or FILE_WRITES; O_PATH is a probe */
    FILE_PROBE,     /* stat, access, chdir, statfs, reading attributes */
    FILE_READ_LINK, /* on what is no link it fails with EINVAL, and is a probe */
    FILE_LIST,      /* read a directory's entries */
    FILE_EXECUTE,   /* only a failed one: for the others see classifier_exec */
    FILE_CHANGE,    /* mode, owner, times or attributes */
    FILE_RESIZE,    /* truncate; to 0 with FILE_TRUNCATES */
    FILE_MAKE,      /* a node or a socket; a directory with FILE_IS_DIRECTORY */
    FILE_SYMLINK,   /* makes `path`; `other.path` is what the link says, and no file */
    FILE_LINK,      /* makes `other` a further name of `path` */
    FILE_RENAME,    /* `path` to `other` */
    FILE_REMOVE,
    FILE_ACTION_COUNT,
};

enum file_flag {
    FILE_READS = 1,
    FILE_WRITES = 2,
    FILE_CREATES = 4,
    FILE_TRUNCATES = 8,
    FILE_EXCLUSIVE = 16,
    FILE_FOLLOWS = 32, /* a symbolic link at the end of `path`; never that of `other` */
    FILE_EXCHANGES = 64,
    FILE_IS_DIRECTORY = 128,
};

enum file_type {
    FILE_TYPE_UNKNOWN,
    FILE_TYPE_ABSENT,
    FILE_TYPE_REGULAR,
    FILE_TYPE_DIRECTORY,
    FILE_TYPE_SYMLINK,
    FILE_TYPE_OTHER,
    FILE_TYPE_COUNT,
};
