// SPDX-License-Identifier: GPL-2.0
/* The requests whose answers take several messages. Each goes on where its last message ended. */
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "control/client.h"
#include "control/netlink.h"
#include "core/error.h"
#include "core/lock.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/shadow.h"
#include "core/stack.h"
#include "probes/probe.h"
#include "symbols/index.h"
#include "symbols/label.h"
#include "symbols/object.h"
#include "symbols/stack_names.h"
#include "symbols/target.h"

struct dump {
	u8 command;
	bool finished;
	struct file *file; /* keeps the session, and so the meaning of its ids */
	struct list_head targets; /* those still to resolve */
	u32 index; /* of the next target, label, node, rule or shadow */
	u64 object; /* the serial of the one that @cursor is in */
	u32 cursor;
	u32 end; /* of the ids of labels or nodes that are wanted */
};

/* Ends the nested attribute, or takes it out again if part of it did not fit. */
static int close_nest(struct sk_buff *message, struct nlattr *nest, bool failed)
{
	if (failed) {
		nla_nest_cancel(message, nest);
		return -EMSGSIZE;
	}
	nla_nest_end(message, nest);
	return 0;
}

static int put_function(struct sk_buff *message, int type, u32 index, const char *name,
			const char *module, bool hookable)
{
	struct nlattr *nest = nla_nest_start(message, type);

	return close_nest(message, nest,
			  !nest || nla_put_u32(message, KTRAIL_A_INDEX, index) ||
				  nla_put_string(message, KTRAIL_A_NAME, name) ||
				  (*module && nla_put_string(message, KTRAIL_A_MODULE, module)) ||
				  (hookable && nla_put_flag(message, KTRAIL_A_HOOKABLE)));
}

static int fill_object(struct sk_buff *message, struct dump *dump, const struct kt_target *target,
		       struct kt_object *object)
{
	int err = kt_object_index(object);
	const struct kt_symbol *symbol;
	u32 cursor;

	if (object->serial != dump->object)
		dump->cursor = 0;
	dump->object = object->serial;
	for (cursor = dump->cursor; !err && (symbol = kt_target_next(target, object, &cursor));) {
		err = put_function(message, KTRAIL_A_MATCH, dump->index,
				   kt_symbol_name(&object->symbols, symbol),
				   kt_object_module(object), symbol->site);
		if (!err)
			dump->cursor = cursor;
	}
	return err;
}

static int fill_matches(struct sk_buff *message, struct dump *dump)
{
	struct kt_target *target, *next;
	struct kt_object *object;

	list_for_each_entry_safe(target, next, &dump->targets, list) {
		kt_for_each_object(object) {
			int err = 0;

			if (object->serial >= dump->object && kt_target_covers(target, object))
				err = fill_object(message, dump, target, object);
			if (err)
				return err;
		}
		list_del(&target->list);
		kfree(target);
		dump->index++;
		dump->object = 0;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

static int fill_labels(struct sk_buff *message, struct dump *dump)
{
	const struct kt_label *label;

	for (; (label = kt_label_next(dump->index)) && label->id < dump->end;
	     dump->index = label->id + 1) {
		if (put_function(message, KTRAIL_A_LABEL, label->id, label->name, label->module,
				 false))
			return -EMSGSIZE;
	}
	return 0;
}

static int fill_nodes(struct sk_buff *message, struct dump *dump)
{
	const struct kt_client *client = dump->file->private_data;
	const struct kt_stacks *stacks = client->session->stacks;
	struct ktrail_stack_node nodes[32];

	for (;;) {
		u32 count = 0, id = dump->index;
		int err = 0;

		for (; !err && count < ARRAY_SIZE(nodes) &&
		       (id = kt_stacks_next_id(stacks, id, dump->end));
		     id++)
			err = kt_stack_describe(kt_stack_node_by_id(stacks, id), &nodes[count++]);
		if (err || !count)
			return err;
		if (nla_put(message, KTRAIL_A_STACK_NODES, count * sizeof(*nodes), nodes))
			return -EMSGSIZE;
		dump->index = nodes[count - 1].id + 1;
	}
}

static int put_hook(struct sk_buff *message, const struct kt_rule *rule,
		    const struct kt_target *target)
{
	struct nlattr *nest = nla_nest_start(message, KTRAIL_A_HOOK);

	return close_nest(message, nest,
			  !nest || nla_put_string(message, KTRAIL_A_TARGET, target->text) ||
				  nla_put_u32(message, KTRAIL_A_FUNCTIONS,
					      kt_target_count(target) +
						      kt_probes_count(rule, target->text)) ||
				  (*rule->comment &&
				   nla_put_string(message, KTRAIL_A_COMMENT, rule->comment)));
}

static int fill_hooks(struct sk_buff *message, struct dump *dump)
{
	for (; dump->index < KTRAIL_MAX_RULES; dump->index++, dump->cursor = 0) {
		const struct kt_rule *rule = kt_rules[dump->index];
		const struct kt_target *target;
		u32 position = 0;

		if (!(kt_rules_standing & BIT(dump->index)))
			continue;
		list_for_each_entry(target, &rule->targets, list) {
			if (position++ < dump->cursor)
				continue;
			if (put_hook(message, rule, target))
				return -EMSGSIZE;
			dump->cursor++;
		}
	}
	return 0;
}

static int put_holder(struct sk_buff *message, pid_t global_tid)
{
	struct nlattr *nest = nla_nest_start(message, KTRAIL_A_HOLDER);
	char comm[TASK_COMM_LEN] = "";
	struct task_struct *task;
	pid_t tid = 0;

	rcu_read_lock();
	task = global_tid ? pid_task(find_pid_ns(global_tid, &init_pid_ns), PIDTYPE_PID) :
			    &init_task;
	if (task) {
		tid = task_pid_vnr(task);
		get_task_comm(comm, task);
	}
	rcu_read_unlock();
	return close_nest(message, nest,
			  !nest || nla_put_u32(message, KTRAIL_A_PID, tid) ||
				  nla_put_string(message, KTRAIL_A_NAME, comm));
}

static int fill_holders(struct sk_buff *message, struct dump *dump)
{
	unsigned int cursor = dump->index;
	const struct kt_shadow *shadow;

	for (; (shadow = kt_shadow_next(&cursor)); dump->index = cursor) {
		const u32 key = READ_ONCE(shadow->key);

		if (READ_ONCE(shadow->pins) && put_holder(message, key & KT_KEY_IDLE ? 0 : key))
			return -EMSGSIZE;
	}
	return 0;
}

/* Each runs under kt_lock, and returns 0 at the end or -EMSGSIZE when the message is full. */
static int (*const fillers[__KTRAIL_CMD_MAX])(struct sk_buff *message, struct dump *dump) = {
	[KTRAIL_CMD_RESOLVE] = fill_matches,   [KTRAIL_CMD_LABELS] = fill_labels,
	[KTRAIL_CMD_STACK_NODES] = fill_nodes, [KTRAIL_CMD_HOOKS] = fill_hooks,
	[KTRAIL_CMD_HOLDERS] = fill_holders,
};

static int open_session(struct dump *dump, struct netlink_callback *callback)
{
	const struct nlattr *index = nlmsg_find_attr(callback->nlh, GENL_HDRLEN, KTRAIL_A_INDEX);
	const struct nlattr *fd = nlmsg_find_attr(callback->nlh, GENL_HDRLEN, KTRAIL_A_FD);
	const struct nlattr *count = nlmsg_find_attr(callback->nlh, GENL_HDRLEN, KTRAIL_A_COUNT);
	struct file *file = kt_netlink_fget(fd, callback->extack);
	const struct kt_client *client;

	if (IS_ERR(file))
		return PTR_ERR(file);
	dump->file = file;
	dump->index = max(index ? nla_get_u32(index) : 0, 1U);
	dump->end = dump->index +
		    min_t(u64, count ? nla_get_u64(count) : U32_MAX, U32_MAX - dump->index);
	client = file->private_data;
	if (!READ_ONCE(client->session))
		return kt_fail(callback->extack, -ENXIO, "this file has no session yet");
	return 0;
}

/* In the sender's context, which the rest of the dump need not be. */
int kt_dump_start(struct netlink_callback *callback)
{
	const struct genlmsghdr *header = nlmsg_data(callback->nlh);
	int err = kt_netlink_check_access(callback->skb, callback->extack);
	struct dump *dump;

	if (err)
		return err;
	dump = kzalloc(sizeof(*dump), GFP_KERNEL);
	if (!dump)
		return -ENOMEM;
	callback->args[0] = (long)dump;
	dump->command = header->cmd;
	INIT_LIST_HEAD(&dump->targets);
	if (dump->command == KTRAIL_CMD_LABELS || dump->command == KTRAIL_CMD_STACK_NODES)
		err = open_session(dump, callback);
	else
		err = kt_netlink_parse_targets(callback->nlh, &dump->targets, callback->extack);
	if (err)
		kt_dump_done(callback);
	return err;
}

int kt_dump_continue(struct sk_buff *message, struct netlink_callback *callback)
{
	struct dump *dump = (struct dump *)callback->args[0];
	void *header;
	int err;

	if (dump->finished)
		return 0;
	header = genlmsg_put(message, NETLINK_CB(callback->skb).portid, callback->nlh->nlmsg_seq,
			     &kt_family, NLM_F_MULTI, dump->command);
	if (!header)
		return -EMSGSIZE;
	mutex_lock(&kt_lock);
	err = fillers[dump->command](message, dump);
	mutex_unlock(&kt_lock);
	dump->finished = !err;
	if ((err && err != -EMSGSIZE) || skb_tail_pointer(message) == header) {
		genlmsg_cancel(message, header);
		return err;
	}
	genlmsg_end(message, header);
	return message->len;
}

int kt_dump_done(struct netlink_callback *callback)
{
	struct dump *dump = (struct dump *)callback->args[0];

	if (dump->file)
		fput(dump->file);
	kt_target_free_all(&dump->targets);
	kfree(dump);
	return 0;
}
