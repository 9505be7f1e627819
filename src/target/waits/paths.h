/* The path of an open file, from the tracer's root folder or else from that of its namespace. */
#pragma once

#include "target/waits/state.h"

#define DEEPEST_PATH 256

struct path_search {
    struct scratch *scratch;
    struct trace_path *path;
};

static long path_step(uint32_t index UNUSED, struct path_search *search)
{
    struct scratch *scratch = search->scratch;
    struct trace_path *path = search->path;
    if (scratch->dentry == control.root_dentry && scratch->mount == control.root_mount)
        return 1;
    struct dentry *dentry = (struct dentry *)scratch->dentry;
    struct vfsmount *inner = (struct vfsmount *)scratch->mount;
    if (dentry == BPF_CORE_READ(inner, mnt_root)) {
        size_t offset = bpf_core_field_offset(struct mount, mnt);
        struct mount *mount = (struct mount *)(scratch->mount - offset);
        struct mount *parent = BPF_CORE_READ(mount, mnt_parent);
        scratch->dentry = (uint64_t)BPF_CORE_READ(mount, mnt_mountpoint);
        scratch->mount = (uint64_t)parent + offset;
        return parent == mount;
    }
    long size = bpf_probe_read_kernel_str(path->names + at_most(path->size, TRACE_TEXT_SIZE), 256,
                                          BPF_CORE_READ(dentry, d_name.name));
    path->size += size > 0 ? size : 0;
    scratch->dentry = (uint64_t)BPF_CORE_READ(dentry, d_parent);
    return size <= 0 || path->size > TRACE_TEXT_SIZE || scratch->dentry == (uint64_t)dentry;
}

INLINE void path_read(struct scratch *scratch, const struct file *file, struct trace_path *path)
{
    scratch->dentry = (uint64_t)BPF_CORE_READ(file, f_path.dentry);
    scratch->mount = (uint64_t)BPF_CORE_READ(file, f_path.mnt);
    path->size = 0;
    bpf_loop(DEEPEST_PATH, path_step, &(struct path_search){scratch, path}, 0);
}

/* The size of an event up to the end of its path's names. */
#define SIZE_WITH_PATH(event)                                                                      \
    (offsetof(typeof(*(event)), path.names) +                                                      \
     at_most((event)->path.size, sizeof((event)->path.names)))
