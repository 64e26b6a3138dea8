// SPDX-License-Identifier: GPL-2.0
/* The names and bits of flags. In each table, a name for several bits comes before their own. */
#include <linux/fcntl.h>
#include <linux/mm.h>
#include <linux/signal.h>
#include <linux/tracepoint.h>
#include <net/netlink.h>
#include <trace/events/mmflags.h>

#include "compat/flags.h"
#include "symbols/flags.h"
#include "uapi/ktrail.h"

struct flag {
	u64 value;
	const char *name;
	u64 mask; /* if that is more than the value */
};

/* clang-format off */
#define FLAG(name) { (__force unsigned long)(name), #name }
#define FIELD(name, mask) { (__force u32)(name), #name, (__force u32)(mask) }
/* clang-format on */

static const struct flag gfp_flags[] = { __def_gfpflag_names, {} };

static const struct flag request_flags[] = { FIELD(REQ_OP_READ, REQ_OP_MASK),
					     FIELD(REQ_OP_WRITE, REQ_OP_MASK),
					     FIELD(REQ_OP_FLUSH, REQ_OP_MASK),
					     FIELD(REQ_OP_DISCARD, REQ_OP_MASK),
					     FIELD(REQ_OP_SECURE_ERASE, REQ_OP_MASK),
					     FIELD(REQ_OP_WRITE_ZEROES, REQ_OP_MASK),
					     FIELD(REQ_OP_ZONE_APPEND, REQ_OP_MASK),
					     FIELD(REQ_OP_ZONE_OPEN, REQ_OP_MASK),
					     FIELD(REQ_OP_ZONE_CLOSE, REQ_OP_MASK),
					     FIELD(REQ_OP_ZONE_FINISH, REQ_OP_MASK),
					     FIELD(REQ_OP_ZONE_RESET, REQ_OP_MASK),
					     FIELD(REQ_OP_ZONE_RESET_ALL, REQ_OP_MASK),
					     FIELD(REQ_OP_DRV_IN, REQ_OP_MASK),
					     FIELD(REQ_OP_DRV_OUT, REQ_OP_MASK),
					     FLAG(REQ_FAILFAST_DEV),
					     FLAG(REQ_FAILFAST_TRANSPORT),
					     FLAG(REQ_FAILFAST_DRIVER),
					     FLAG(REQ_SYNC),
					     FLAG(REQ_META),
					     FLAG(REQ_PRIO),
					     FLAG(REQ_NOMERGE),
					     FLAG(REQ_IDLE),
					     FLAG(REQ_INTEGRITY),
					     FLAG(REQ_FUA),
					     FLAG(REQ_PREFLUSH),
					     FLAG(REQ_RAHEAD),
					     FLAG(REQ_BACKGROUND),
					     FLAG(REQ_NOWAIT),
					     FLAG(REQ_CGROUP_PUNT),
					     FLAG(REQ_HIPRI),
					     FLAG(REQ_POLLED),
					     FLAG(REQ_ALLOC_CACHE),
					     FLAG(REQ_SWAP),
					     FLAG(REQ_DRV),
					     FLAG(REQ_FS_PRIVATE),
					     FLAG(REQ_ATOMIC),
					     FLAG(REQ_NOUNMAP),
					     FLAG(REQ_OP_MASK),
					     {} };

static const struct flag file_modes[] = { FLAG(FMODE_READ),
					  FLAG(FMODE_WRITE),
					  FLAG(FMODE_LSEEK),
					  FLAG(FMODE_PREAD),
					  FLAG(FMODE_PWRITE),
					  FLAG(FMODE_EXEC),
					  FLAG(FMODE_NDELAY),
					  FLAG(FMODE_EXCL),
					  FLAG(FMODE_WRITE_IOCTL),
					  FLAG(FMODE_WRITE_RESTRICTED),
					  FLAG(FMODE_CAN_ATOMIC_WRITE),
					  FLAG(FMODE_32BITHASH),
					  FLAG(FMODE_64BITHASH),
					  FLAG(FMODE_NOCMTIME),
					  FLAG(FMODE_RANDOM),
					  FLAG(FMODE_UNSIGNED_OFFSET),
					  FLAG(FMODE_HAS_METADATA),
					  FLAG(FMODE_PATH),
					  FLAG(FMODE_ATOMIC_POS),
					  FLAG(FMODE_WRITER),
					  FLAG(FMODE_CAN_READ),
					  FLAG(FMODE_CAN_WRITE),
					  FLAG(FMODE_OPENED),
					  FLAG(FMODE_CREATED),
					  FLAG(FMODE_STREAM),
					  FLAG(FMODE_CAN_ODIRECT),
					  FLAG(FMODE_NOREUSE),
					  FLAG(FMODE_BACKING),
					  FLAG(FMODE_NONOTIFY),
					  FLAG(FMODE_NONOTIFY_PERM),
					  FLAG(FMODE_NOWAIT),
					  FLAG(FMODE_NEED_UNMOUNT),
					  FLAG(FMODE_NOACCOUNT),
					  FLAG(FMODE_BUF_RASYNC),
					  FLAG(FMODE_BUF_WASYNC),
					  {} };

static const struct flag access_modes[] = { FIELD(O_RDONLY, O_ACCMODE),
					    FIELD(O_WRONLY, O_ACCMODE),
					    FIELD(O_RDWR, O_ACCMODE),
					    FIELD(O_ACCMODE, O_ACCMODE),
					    {} };

static const struct flag open_flags[] = { FLAG(O_CREAT),     FLAG(O_EXCL),	FLAG(O_NOCTTY),
					  FLAG(O_TRUNC),     FLAG(O_APPEND),	FLAG(O_NONBLOCK),
					  FLAG(O_SYNC),	     FLAG(O_DSYNC),	FLAG(FASYNC),
					  FLAG(O_DIRECT),    FLAG(O_LARGEFILE), FLAG(O_TMPFILE),
					  FLAG(O_DIRECTORY), FLAG(O_NOFOLLOW),	FLAG(O_NOATIME),
					  FLAG(O_CLOEXEC),   FLAG(O_PATH),	{} };

static const struct flag directories[] = { FIELD(AT_FDCWD, U32_MAX), {} };
static const struct flag unlink_flags[] = { FLAG(AT_REMOVEDIR), {} };
static const struct flag access_flags[] = { FLAG(AT_EACCESS), {} };
static const struct flag child_signals[] = { FIELD(SIGCHLD, CSIGNAL), {} };

static const struct flag path_flags[] = { FLAG(AT_SYMLINK_NOFOLLOW), FLAG(AT_SYMLINK_FOLLOW),
					  FLAG(AT_NO_AUTOMOUNT),     FLAG(AT_EMPTY_PATH),
					  FLAG(AT_STATX_FORCE_SYNC), FLAG(AT_STATX_DONT_SYNC),
					  FLAG(AT_RECURSIVE),	     {} };

static const struct flag protections[] = { FIELD(PROT_NONE, U32_MAX),
					   FLAG(PROT_READ),
					   FLAG(PROT_WRITE),
					   FLAG(PROT_EXEC),
					   FLAG(PROT_SEM),
					   FLAG(PROT_BTI),
					   FLAG(PROT_MTE),
					   FLAG(PROT_GROWSDOWN),
					   FLAG(PROT_GROWSUP),
					   {} };

static const struct flag mapping_flags[] = { FIELD(MAP_SHARED, MAP_TYPE),
					     FIELD(MAP_PRIVATE, MAP_TYPE),
					     FIELD(MAP_SHARED_VALIDATE, MAP_TYPE),
					     FLAG(MAP_FIXED),
					     FLAG(MAP_ANONYMOUS),
					     FLAG(MAP_32BIT),
					     FLAG(MAP_GROWSDOWN),
					     FLAG(MAP_DENYWRITE),
					     FLAG(MAP_EXECUTABLE),
					     FLAG(MAP_LOCKED),
					     FLAG(MAP_NORESERVE),
					     FLAG(MAP_POPULATE),
					     FLAG(MAP_NONBLOCK),
					     FLAG(MAP_STACK),
					     FLAG(MAP_HUGETLB),
					     FLAG(MAP_SYNC),
					     FLAG(MAP_FIXED_NOREPLACE),
					     {} };

static const struct flag clone_flags[] = { FLAG(CLONE_VM),
					   FLAG(CLONE_FS),
					   FLAG(CLONE_FILES),
					   FLAG(CLONE_SIGHAND),
					   FLAG(CLONE_PIDFD),
					   FLAG(CLONE_PTRACE),
					   FLAG(CLONE_VFORK),
					   FLAG(CLONE_PARENT),
					   FLAG(CLONE_THREAD),
					   FLAG(CLONE_NEWNS),
					   FLAG(CLONE_SYSVSEM),
					   FLAG(CLONE_SETTLS),
					   FLAG(CLONE_PARENT_SETTID),
					   FLAG(CLONE_CHILD_CLEARTID),
					   FLAG(CLONE_DETACHED),
					   FLAG(CLONE_UNTRACED),
					   FLAG(CLONE_CHILD_SETTID),
					   FLAG(CLONE_NEWCGROUP),
					   FLAG(CLONE_NEWUTS),
					   FLAG(CLONE_NEWIPC),
					   FLAG(CLONE_NEWUSER),
					   FLAG(CLONE_NEWPID),
					   FLAG(CLONE_NEWNET),
					   FLAG(CLONE_NEWTIME),
					   FLAG(CLONE_IO),
					   FLAG(CLONE_CLEAR_SIGHAND),
					   FLAG(CLONE_INTO_CGROUP),
					   {} };

static const struct flag *const sets[KTRAIL_FLAG_SETS] = {
	[KTRAIL_FLAGS_GFP] = gfp_flags,
	[KTRAIL_FLAGS_REQUEST] = request_flags,
	[KTRAIL_FLAGS_FILE_MODE] = file_modes,
	[KTRAIL_FLAGS_ACCESS_MODE] = access_modes,
	[KTRAIL_FLAGS_OPEN] = open_flags,
	[KTRAIL_FLAGS_DIRECTORY] = directories,
	[KTRAIL_FLAGS_PATH] = path_flags,
	[KTRAIL_FLAGS_UNLINK] = unlink_flags,
	[KTRAIL_FLAGS_ACCESS] = access_flags,
	[KTRAIL_FLAGS_PROTECTION] = protections,
	[KTRAIL_FLAGS_MAPPING] = mapping_flags,
	[KTRAIL_FLAGS_CLONE] = clone_flags,
	[KTRAIL_FLAGS_EXIT_SIGNAL] = child_signals,
};

static int put_set(struct sk_buff *reply, enum ktrail_flag_set set)
{
	const struct flag *flag;

	for (flag = sets[set]; flag->name; flag++) {
		struct ktrail_flag given = { flag->value, flag->mask ?: flag->value, set };

		strscpy(given.name, flag->name, sizeof(given.name));
		if (given.mask && nla_put(reply, KTRAIL_A_FLAG, sizeof(given), &given))
			return -EMSGSIZE;
	}
	return 0;
}

int kt_flags_put(struct sk_buff *reply)
{
	int set, err = 0;

	for (set = 0; set < KTRAIL_FLAG_SETS && !err; set++)
		err = put_set(reply, set);
	return err;
}
