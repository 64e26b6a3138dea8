/* SPDX-License-Identifier: GPL-2.0 */
/* Readers, and the processes that consume their output: tracing those would feed on itself. */
#ifndef KT_CORE_READER_H
#define KT_CORE_READER_H

#include <linux/sched.h>

#include "uapi/ktrail.h"

struct kt_reader {
	pid_t process;
	int session; /* the id of the one it reads, or -1 */
	unsigned int consumer_count;
	pid_t consumers[KTRAIL_MAX_IDS];
};

/* Whether @session leaves the task out. */
bool kt_reader_is(unsigned int session, const struct task_struct *task);

/* Under kt_lock. */
struct kt_reader *kt_reader_add(void);
void kt_reader_remove(struct kt_reader *reader);
void kt_reader_set_session(struct kt_reader *reader, int session);
void kt_reader_set_consumers(struct kt_reader *reader, const u32 *pids, unsigned int count);

#endif
