/*
 * target/waits/ is the BPF side of the tracer: one program text, waits.c, with a header for each
 * part. Here are the kernel's types, with only the fields that we read. libbpf finds their offsets
 * in the running kernel's BTF, and a suffix after three underscores is another version of a type.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/*
 * The verifier checks a global function once, whoever calls it, and it must test its pointers.
 * Calls nest at most eight deep, those of bpf_loop included.
 */
#define GLOBAL __noinline
#define INLINE static __always_inline
#define UNUSED __attribute__((unused))

enum {
    TASK_UNINTERRUPTIBLE = 0x2,
    TASK_STOPPED_OR_TRACED = 0x4 | 0x8,
    TASK_FROZEN = 0x8000,
    PF_EXITING = 0x4,
    PF_KTHREAD = 0x200000,
    TS_COMPAT = 0x2,
    USER_32_BIT_CODE = 0x23,
    VM_EXEC = 0x4,
    SIGKILL = 9,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs {
    uint64_t bp, dx, si, di, orig_ax, ip, sp;
    uint16_t cs;
};

struct super_block {
    uint64_t s_magic;
};

struct inode {
    uint16_t i_mode;
    uint64_t i_ino;
    int64_t i_size;
    uint32_t i_generation, i_mtime_nsec;
    struct super_block *i_sb;
};

struct timespec64 {
    int64_t tv_nsec;
};

struct inode___before_6_11 {
    struct timespec64 __i_mtime;
};

struct inode___before_6_7 {
    struct timespec64 i_mtime;
};

struct qstr {
    const unsigned char *name;
};

struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
    const struct file_operations *f_op;
    void *private_data;
};

struct fdtable {
    uint32_t max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path root;
};

struct in6_addr {
    uint8_t bytes[16];
};

struct sock_common {
    uint32_t skc_daddr;
    uint32_t skc_portpair; /* the peer's in network order, then its own */
    uint16_t skc_family;
    struct in6_addr skc_v6_daddr;
};

struct sock {
    struct sock_common __sk_common;
    uint16_t sk_protocol;
};

struct ipv6_pinfo {
    int mcast_oif;
};

struct inet_sock {
    struct ipv6_pinfo *pinet6;
    int mc_index;
};

struct socket {
    struct sock *sk;
};

struct sockaddr_un {
    char sun_path[108];
};

struct unix_address {
    int len;
    struct sockaddr_un name[0];
};

struct unix_sock {
    struct unix_address *addr;
    struct sock *peer;
};

struct maple_tree {
    void *ma_root;
};

struct maple_range_64 {
    uint64_t pivot[15];
    void *slot[16];
};

struct maple_arange_64 {
    uint64_t pivot[9];
    void *slot[10];
};

typedef struct {
    void *vdso;
} mm_context_t;

struct mm_struct {
    struct maple_tree mm_mt;
    int map_count;
    uint64_t total_vm, exec_vm, start_stack, arg_start, arg_end;
    mm_context_t context;
    struct file *exe_file;
};

struct seqcount {
    uint32_t sequence;
};

struct mm_struct___since_6_14 {
    struct seqcount mm_lock_seq;
};

struct mm_struct___since_6_4 {
    int mm_lock_seq;
};

struct vm_area_struct {
    uint64_t vm_start, vm_end, vm_flags, vm_pgoff;
    struct mm_struct *vm_mm;
    struct file *vm_file;
};

struct upid {
    int nr;
};

struct pid {
    uint32_t level;
    struct upid numbers[1];
};

typedef struct {
    uint64_t sig[1];
} sigset_t;

struct sigpending {
    sigset_t signal;
};

struct thread_info {
    uint32_t status;
};

struct thread_struct {
    uint64_t fsbase;
};

struct sched_info {
    uint64_t pcount;
};

struct task_struct {
    struct thread_info thread_info;
    uint32_t __state, flags;
    void *stack;
    int on_cpu, tgid, exit_code;
    uint32_t in_iowait : 1;
    struct sched_info sched_info;
    struct mm_struct *mm;
    struct task_struct *real_parent, *group_leader;
    struct pid *thread_pid;
    uint64_t start_boottime;
    char comm[16];
    struct fs_struct *fs;
    struct files_struct *files;
    struct sigpending pending;
    struct thread_struct thread;
};

struct bpf_iter__task {
    struct task_struct *task;
};

#pragma clang attribute pop

/* As they were when the task last entered the kernel. */
INLINE const struct pt_regs *user_registers(struct task_struct *task)
{
    return (const struct pt_regs *)bpf_task_pt_regs(task);
}

INLINE uint64_t kernel_word(const void *address)
{
    uint64_t word;
    bpf_probe_read_kernel(&word, sizeof word, address);
    return word;
}

/* The compiler would test two pointers at once with an OR, which the verifier forbids. */
INLINE bool either_is_null(const void *a, const void *b)
{
    if (!a)
        return true;
    barrier();
    return !b;
}

/* A value that the verifier knows to be at most `most`, whatever the compiler makes of it. */
INLINE uint64_t at_most(uint64_t value, uint64_t most)
{
    asm volatile("if %0 <= %1 goto +1\n%0 = %1" : "+r"(value) : "i"(most));
    return value;
}
