#include "import/strace/speakers.h"

enum life {
    UNHEARD_OF,
    ALIVE,
    GONE,
};

static enum life life_of(const struct speakers *speakers, int pid)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(speakers->others, GINT_TO_POINTER(pid)));
}

static void set_life(struct speakers *speakers, int pid, enum life life)
{
    g_hash_table_insert(speakers->others, GINT_TO_POINTER(pid), GINT_TO_POINTER(life));
}

void speakers_init(struct speakers *speakers)
{
    *speakers = (struct speakers){.others = g_hash_table_new(NULL, NULL)};
}

void speakers_clear(struct speakers *speakers)
{
    g_hash_table_unref(speakers->others);
}

static int find_survivor(const struct speakers *speakers)
{
    /* A first process that had company when it ended has been named. */
    if (!speakers->first_is_gone || !speakers->first_pid)
        return FIRST_PROCESS;
    if (life_of(speakers, speakers->last) == ALIVE)
        return speakers->last;
    GHashTableIter all;
    g_hash_table_iter_init(&all, speakers->others);
    for (void *pid, *life; g_hash_table_iter_next(&all, &pid, &life);)
        if (GPOINTER_TO_INT(life) == ALIVE)
            return GPOINTER_TO_INT(pid);
    return speakers->last;
}

int speakers_identify(struct speakers *speakers, const struct strace_line *line, bool is_forking)
{
    if (!line->pid)
        return speakers->last = find_survivor(speakers);
    if (!line->is_tagged)
        return line->pid;
    bool may_be_child = is_forking && !speakers->are_announced && line->kind != LINE_RESUMED;
    if (!speakers->first_pid && life_of(speakers, line->pid) == UNHEARD_OF && !may_be_child)
        speakers->first_pid = line->pid;
    if (line->pid == speakers->first_pid)
        return speakers->last = FIRST_PROCESS;
    if (line->kind == LINE_CALL || life_of(speakers, line->pid) == UNHEARD_OF)
        set_life(speakers, line->pid, ALIVE);
    return speakers->last = line->pid;
}

void speakers_announce(struct speakers *speakers, int pid)
{
    speakers->are_announced = true;
    set_life(speakers, pid, ALIVE);
}

void speakers_fork(struct speakers *speakers, int child)
{
    /* A child can be gone before its parent's fork returns. */
    if (life_of(speakers, child) == UNHEARD_OF)
        set_life(speakers, child, ALIVE);
}

void speakers_exit(struct speakers *speakers, int id)
{
    if (id == FIRST_PROCESS)
        speakers->first_is_gone = true;
    else
        set_life(speakers, id, GONE);
}
