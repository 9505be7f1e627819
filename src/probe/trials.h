/* Trials of what the kernel has and allows. They touch only this process and children of its own.
 */
#pragma once

enum trial {
    TRIAL_PAGEMAP, /* ENODATA if it does not show a page that is in use */
    TRIAL_OTHER_USERS,
    TRIAL_SMAPS_ROLLUP,
    TRIAL_KCMP,
    TRIAL_MAP_FILES,
    TRIAL_PTRACE,
    TRIAL_COUNT,
};

/* Returns 0, or an errno. ECHILD means that no child could be started to try it on. */
int trial_run(enum trial trial);
