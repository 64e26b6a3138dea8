/* SPDX-License-Identifier: GPL-2.0 */
/* A flag that this kernel lacks is 0. */
#ifndef KT_COMPAT_FLAGS_H
#define KT_COMPAT_FLAGS_H

#include <linux/blk_types.h>
#include <linux/fs.h>
#include <linux/mman.h>

#ifndef FMODE_NDELAY
#define FMODE_NDELAY 0
#endif
#ifndef FMODE_EXCL
#define FMODE_EXCL 0
#endif
#ifndef FMODE_WRITE_IOCTL
#define FMODE_WRITE_IOCTL 0
#endif
#ifndef FMODE_WRITE_RESTRICTED
#define FMODE_WRITE_RESTRICTED 0
#endif
#ifndef FMODE_CAN_ATOMIC_WRITE
#define FMODE_CAN_ATOMIC_WRITE 0
#endif
#ifndef FMODE_UNSIGNED_OFFSET
#define FMODE_UNSIGNED_OFFSET 0
#endif
#ifndef FMODE_HAS_METADATA
#define FMODE_HAS_METADATA 0
#endif
#ifndef FMODE_CAN_ODIRECT
#define FMODE_CAN_ODIRECT 0
#endif
#ifndef FMODE_NOREUSE
#define FMODE_NOREUSE 0
#endif
#ifndef FMODE_BACKING
#define FMODE_BACKING 0
#endif
#ifndef FMODE_NONOTIFY_PERM
#define FMODE_NONOTIFY_PERM 0
#endif
#ifndef FMODE_BUF_RASYNC
#define FMODE_BUF_RASYNC 0
#endif
#ifndef FMODE_BUF_WASYNC
#define FMODE_BUF_WASYNC 0
#endif
#ifndef REQ_CGROUP_PUNT
#define REQ_CGROUP_PUNT 0
#endif
#ifndef REQ_HIPRI
#define REQ_HIPRI 0
#endif
#ifndef REQ_POLLED
#define REQ_POLLED 0
#endif
#ifndef REQ_ALLOC_CACHE
#define REQ_ALLOC_CACHE 0
#endif
#ifndef REQ_FS_PRIVATE
#define REQ_FS_PRIVATE 0
#endif
#ifndef REQ_ATOMIC
#define REQ_ATOMIC 0
#endif
#ifndef MAP_32BIT
#define MAP_32BIT 0
#endif
#ifndef PROT_BTI
#define PROT_BTI 0
#endif
#ifndef PROT_MTE
#define PROT_MTE 0
#endif

#endif
