// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family: its policies, and the requests that change something. */
#include <linux/file.h>

#include "control/client.h"
#include "control/cost.h"
#include "control/device.h"
#include "control/flush.h"
#include "control/link.h"
#include "control/netlink.h"
#include "control/program.h"
#include "control/reload.h"
#include "control/rule.h"
#include "control/session.h"
#include "control/standing.h"
#include "control/tracing.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/lock.h"
#include "core/reader.h"
#include "core/rule.h"
#include "core/session.h"
#include "probes/probe.h"
#include "symbols/flags.h"
#include "symbols/index.h"
#include "symbols/layout.h"
#include "symbols/target.h"
#include "symbols/variable.h"
#include "uprobes/uprobe.h"

int kt_netlink_check_access(const struct sk_buff *request, struct netlink_ext_ack *ack)
{
	/* GENL_ADMIN_PERM would ask for CAP_NET_ADMIN, which is not enough to see the kernel. */
	if (!netlink_capable(request, CAP_SYS_ADMIN))
		return kt_fail(ack, -EPERM,
			       "tracing needs root (CAP_SYS_ADMIN) on the host itself");
	/* Every time: lockdown can be raised while the module is loaded. */
	if (kt_locked_down())
		return kt_fail(ack, -EPERM, "the kernel is locked down for confidentiality");
	return 0;
}

struct file *kt_netlink_fget(const struct nlattr *fd, struct netlink_ext_ack *ack)
{
	struct file *file = fd ? kt_device_fget(nla_get_u32(fd)) : NULL;

	return file ?: ERR_PTR(kt_fail(ack, -EBADF, "the request names no open /dev/ktrail"));
}

/* The policy has checked each one. On failure, @targets holds those before the bad one. */
int kt_netlink_parse_targets(const struct nlmsghdr *request, struct list_head *targets,
			     struct netlink_ext_ack *ack)
{
	const struct nlattr *attr;
	int left, err = 0;

	nlmsg_for_each_attr(attr, request, GENL_HDRLEN, left) {
		if (!err && nla_type(attr) == KTRAIL_A_TARGET)
			err = kt_target_add(targets, nla_data(attr), ack);
	}
	return err;
}

static int do_hello(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	return nla_put_u32(reply, KTRAIL_A_ABI, KTRAIL_ABI) ?:
		       nla_put_string(reply, KTRAIL_A_VERSION, KTRAIL_VERSION);
}

static int do_prepare(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	struct kt_rule *draft = kt_rule_new(info->attrs, info->extack);

	if (IS_ERR(draft))
		return PTR_ERR(draft);
	kt_rule_free(client->draft);
	client->draft = draft;
	return 0;
}

static int do_add_targets(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	LIST_HEAD(targets);
	int err;

	err = kt_netlink_parse_targets(info->nlhdr, &targets, info->extack);
	err = err ?: kt_rule_add_targets(client->draft, &targets, info->attrs, info->extack);
	kt_target_free_all(&targets);
	return err;
}

static struct kt_programs *programs_of(struct kt_client *client, struct netlink_ext_ack *ack)
{
	struct kt_rule *rule = client->draft ?: client->rule;

	if (!rule)
		return ERR_PTR(kt_fail(ack, -EINVAL, "there is no draft: send PREPARE first"));
	rule->programs.started = rule == client->rule;
	return &rule->programs;
}

static int do_add_program(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	struct kt_programs *programs = programs_of(client, info->extack);
	const struct nlattr *attr;
	int left, err = 0;
	u32 first;

	if (IS_ERR(programs))
		return PTR_ERR(programs);
	first = programs->count;
	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		if (!err && nla_type(attr) == KTRAIL_A_PROGRAM)
			err = kt_programs_add(programs, nla_data(attr), nla_len(attr),
					      info->extack);
	}
	if (programs->started)
		kt_programs_link(programs, first);
	return err ?: nla_put_u32(reply, KTRAIL_A_INDEX, first);
}

static int do_bind(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	struct kt_programs *programs = programs_of(client, info->extack);

	if (IS_ERR(programs))
		return PTR_ERR(programs);
	return kt_programs_bind(programs, info->nlhdr, info->attrs, info->extack);
}

static int do_resume(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	const struct nlattr *module = info->attrs[KTRAIL_A_MODULE];

	if (client->rule && module)
		kt_reload_resume(&client->rule->programs, nla_data(module));
	return 0;
}

static int do_variable(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	const struct nlattr *name = info->attrs[KTRAIL_A_NAME];
	const struct nlattr *module = info->attrs[KTRAIL_A_MODULE];
	struct kt_variable found = {};
	const struct kt_object *object;

	kt_for_each_object(object) {
		const char *its = object->module ? object->module->name : "vmlinux";

		if (name && (module ? !strcmp(nla_data(module), its) : !!object->module))
			kt_variable_find(&found, object, nla_data(name));
	}
	if (found.count &&
	    (nla_put_u64_64bit(reply, KTRAIL_A_ADDRESS, found.address, KTRAIL_A_PAD) ||
	     nla_put_u32(reply, KTRAIL_A_INDEX, found.size) ||
	     (found.object->module &&
	      nla_put_string(reply, KTRAIL_A_MODULE, found.object->module->name))))
		return -EMSGSIZE;
	return nla_put_u64_64bit(reply, KTRAIL_A_COUNT, found.count, KTRAIL_A_PAD);
}

static int do_flags(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	return kt_flags_put(reply);
}

static int do_add_uprobe(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	return kt_uprobes_add(client->draft, info->attrs, info->extack);
}

static int do_add_probe(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	return kt_probes_add(client->draft, info->attrs, info->extack);
}

static int do_locate(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	const struct nlattr *address = info->attrs[KTRAIL_A_ADDRESS];
	static struct kt_location location; /* under kt_lock */

	if (!address || !kt_symbols_locate(nla_get_u64(address), &location))
		return 0;
	return nla_put_string(reply, KTRAIL_A_NAME, location.name)	   ?:
		       nla_put_u32(reply, KTRAIL_A_INDEX, location.offset) ?:
		       *location.module ? nla_put_string(reply, KTRAIL_A_MODULE, location.module) :
					  0;
}

static int do_layout(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	const struct nlattr *tag = info->attrs[KTRAIL_A_INDEX];
	const struct kt_layout *layout = tag ? kt_layout_find(nla_get_u32(tag)) : NULL;

	return layout ? nla_put(reply, KTRAIL_A_LAYOUT, layout->size, layout->bytes) : 0;
}

static int do_start(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	const bool standing = info->attrs[KTRAIL_A_STANDING];
	struct kt_sizes sizes = { standing ? KTRAIL_DEFAULT_STANDING_RING_SIZE :
					     KTRAIL_DEFAULT_RING_SIZE };
	int functions;

	if (info->attrs[KTRAIL_A_RING_SIZE])
		sizes.ring = nla_get_u32(info->attrs[KTRAIL_A_RING_SIZE]);
	if (info->attrs[KTRAIL_A_TABLE_SIZE])
		sizes.table = nla_get_u32(info->attrs[KTRAIL_A_TABLE_SIZE]);
	functions = kt_client_start(client, standing, sizes, info->extack);
	if (functions < 0)
		return functions;
	return nla_put_u32(reply, KTRAIL_A_FUNCTIONS, functions) ?:
		       nla_put_u32(reply, KTRAIL_A_UNFOLLOWED,
				   standing ? 0 : client->rule->unfollowed);
}

static int do_stop(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	kt_client_stop(client);
	return 0;
}

static int do_attach(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	return kt_client_attach(client, info->extack);
}

static int do_exclude(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	const struct nlattr *pids = info->attrs[KTRAIL_A_PIDS];

	kt_reader_set_consumers(client->reader, pids ? nla_data(pids) : NULL,
				pids ? nla_len(pids) / sizeof(u32) : 0);
	return 0;
}

static int put_clocks(struct sk_buff *reply, struct kt_cost cost)
{
	u64 now, log_now;

	kt_clock_poll();
	local_irq_disable();
	log_now = cpu_clock(smp_processor_id());
	now = kt_clock();
	local_irq_enable();
	return nla_put_u64_64bit(reply, KTRAIL_A_NOW, now, KTRAIL_A_PAD) ||
			       nla_put_u64_64bit(reply, KTRAIL_A_LOG_NOW, log_now, KTRAIL_A_PAD) ||
			       nla_put_u32(reply, KTRAIL_A_COST_INSIDE, cost.inside) ||
			       nla_put_u32(reply, KTRAIL_A_COST_WHOLE, cost.whole) ?
		       -EMSGSIZE :
		       0;
}

static int do_status(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	struct kt_session *session = client->session;
	struct nlattr *cpus;
	unsigned int cpu;
	u32 *words;

	if (!session)
		return kt_fail(info->extack, -ENXIO, "this file has no session yet");
	kt_flush_session(session, false);
	if (client->rule && client->rule->kind->poll)
		client->rule->kind->poll(client->rule);
	if (client->rule && kt_reload_describe(&client->rule->programs, reply))
		return -EMSGSIZE;
	cpus = nla_reserve(reply, KTRAIL_A_CPUS, BITS_TO_U32(nr_cpu_ids) * sizeof(*words));
	if (!cpus)
		return -EMSGSIZE;
	words = memset(nla_data(cpus), 0, nla_len(cpus));
	for_each_possible_cpu(cpu) {
		if (READ_ONCE(per_cpu_ptr(session->rings, cpu)->page))
			words[cpu / 32] |= BIT(cpu % 32);
	}
	return nla_put_u32(reply, KTRAIL_A_RING_SIZE, session->ring_size)	    ?:
		       nla_put_u32(reply, KTRAIL_A_TABLE_SIZE, session->table_size) ?:
		       put_clocks(reply, kt_cost_of(client->rule));
}

static int do_unhook(struct kt_client *client, struct genl_info *info, struct sk_buff *reply)
{
	const struct nlattr *attr;
	LIST_HEAD(targets);
	int left, err = 0;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		if (err || nla_type(attr) != KTRAIL_A_TARGET)
			continue;
		if (kt_standing_has(nla_data(attr)))
			err = kt_target_add_name(&targets, nla_data(attr));
		else
			err = kt_fail(info->extack, -ENOENT, "that is not a standing hook");
		cond_resched();
	}
	err = err ?: kt_standing_remove(&targets, info->extack);
	kt_target_free_all(&targets);
	return err;
}

static const struct request {
	/* Runs under kt_lock. @reply is sent only if something was put in it. */
	int (*run)(struct kt_client *client, struct genl_info *info, struct sk_buff *reply);
	bool needs_client;
	bool needs_draft;
	u32 more_room; /* for a long reply */
} requests[__KTRAIL_CMD_MAX] = {
	[KTRAIL_CMD_HELLO] = { do_hello, false },
	[KTRAIL_CMD_PREPARE] = { do_prepare, true },
	[KTRAIL_CMD_ADD_TARGETS] = { do_add_targets, true, true },
	[KTRAIL_CMD_ADD_PROGRAM] = { do_add_program, true },
	[KTRAIL_CMD_BIND] = { do_bind, true },
	[KTRAIL_CMD_RESUME] = { do_resume, true },
	[KTRAIL_CMD_VARIABLE] = { do_variable, false },
	[KTRAIL_CMD_FLAGS] = { do_flags, .more_room = KT_FLAGS_ROOM },
	[KTRAIL_CMD_ADD_UPROBE] = { do_add_uprobe, true, true },
	[KTRAIL_CMD_ADD_PROBE] = { do_add_probe, true, true },
	[KTRAIL_CMD_LOCATE] = { do_locate, false },
	[KTRAIL_CMD_LAYOUT] = { do_layout, .more_room = KTRAIL_MAX_LAYOUT },
	[KTRAIL_CMD_START] = { do_start, true },
	[KTRAIL_CMD_STOP] = { do_stop, true },
	[KTRAIL_CMD_ATTACH] = { do_attach, true },
	[KTRAIL_CMD_EXCLUDE] = { do_exclude, true },
	[KTRAIL_CMD_STATUS] = { do_status, true },
	[KTRAIL_CMD_UNHOOK] = { do_unhook, false },
};

static int answer(const struct request *request, struct kt_client *client, struct genl_info *info)
{
	struct sk_buff *reply = genlmsg_new(NLMSG_DEFAULT_SIZE + request->more_room, GFP_KERNEL);
	void *header;
	int err;

	if (!reply)
		return -ENOMEM;
	header = genlmsg_put_reply(reply, info, &kt_family, 0, info->genlhdr->cmd);
	err = header ? mutex_lock_killable(&kt_lock) : -EMSGSIZE;
	if (!err) {
		if (request->needs_draft && (!client || !client->draft))
			err = kt_fail(info->extack, -EINVAL,
				      "there is no draft: send PREPARE first");
		else
			err = request->run(client, info, reply);
		mutex_unlock(&kt_lock);
	}
	if (err || skb_tail_pointer(reply) == header) {
		nlmsg_free(reply);
		return err;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int dispatch(struct sk_buff *skb, struct genl_info *info)
{
	const struct request *request = &requests[info->genlhdr->cmd];
	int err = kt_netlink_check_access(skb, info->extack);
	struct file *file;

	if (err || !request->needs_client)
		return err ?: answer(request, NULL, info);
	file = kt_netlink_fget(info->attrs[KTRAIL_A_FD], info->extack);
	if (IS_ERR(file))
		return PTR_ERR(file);
	err = answer(request, file->private_data, info);
	fput(file);
	return err;
}

#define POLICY(name) static const struct nla_policy name[KTRAIL_A_MAX + 1]
#define ACCEPT_FD [KTRAIL_A_FD] = { .type = NLA_U32 }
#define ACCEPT_TARGETS [KTRAIL_A_TARGET] = { .type = NLA_NUL_STRING }
#define ACCEPT_MODULE [KTRAIL_A_MODULE] = { .type = NLA_NUL_STRING, .len = MODULE_NAME_LEN }
#define ACCEPT_NAME [KTRAIL_A_NAME] = { .type = NLA_NUL_STRING, .len = KTRAIL_MAX_TARGET_LEN }
#define IDS                                                             \
	{                                                               \
		.type = NLA_BINARY, .len = KTRAIL_MAX_IDS * sizeof(u32) \
	}

POLICY(nothing) = {};
POLICY(fd_only) = { ACCEPT_FD };
POLICY(targets_only) = { ACCEPT_TARGETS };
POLICY(fd_and_targets) = {
	ACCEPT_FD,
	ACCEPT_TARGETS,
	[KTRAIL_A_EXCLUDED] = { .type = NLA_FLAG },
	[KTRAIL_A_OBSERVED] = { .type = NLA_FLAG },
	[KTRAIL_A_BENEATH] = { .type = NLA_FLAG },
};
POLICY(fd_and_program) = { ACCEPT_FD, [KTRAIL_A_PROGRAM] = { .type = NLA_BINARY } };
POLICY(address_only) = { [KTRAIL_A_ADDRESS] = { .type = NLA_U64 } };
POLICY(index_only) = { [KTRAIL_A_INDEX] = { .type = NLA_U32 } };
POLICY(fd_and_module) = { ACCEPT_FD, ACCEPT_MODULE };
POLICY(name_and_module) = { ACCEPT_NAME, ACCEPT_MODULE };
POLICY(fd_and_pids) = { ACCEPT_FD, [KTRAIL_A_PIDS] = IDS };
POLICY(id_range) = {
	ACCEPT_FD,
	[KTRAIL_A_INDEX] = { .type = NLA_U32 },
	[KTRAIL_A_COUNT] = { .type = NLA_U64 },
};
POLICY(bind_options) = {
	ACCEPT_FD,   [KTRAIL_A_INDEX] = { .type = NLA_U32 },	ACCEPT_MODULE,
	ACCEPT_NAME, [KTRAIL_A_BENEATH] = { .type = NLA_FLAG },
};
POLICY(uprobe_options) = {
	ACCEPT_FD,
	[KTRAIL_A_FILE_FD] = { .type = NLA_U32 },
	[KTRAIL_A_ADDRESS] = { .type = NLA_U64 },
	ACCEPT_NAME,
	[KTRAIL_A_MODULE] = { .type = NLA_NUL_STRING, .len = NAME_MAX },
	[KTRAIL_A_ROLE] = NLA_POLICY_MAX(NLA_U32, KTRAIL_ROLE_FREE),
	[KTRAIL_A_SITE] = NLA_POLICY_MASK(NLA_U32, KTRAIL_SITE_ALL),
};
POLICY(probe_options) = {
	ACCEPT_FD,
	[KTRAIL_A_PROBE] = NLA_POLICY_EXACT_LEN(sizeof(struct ktrail_probe)),
	[KTRAIL_A_TARGET] = { .type = NLA_NUL_STRING, .len = KTRAIL_MAX_TARGET_LEN },
	ACCEPT_NAME,
	ACCEPT_MODULE,
	[KTRAIL_A_SYMBOL] = { .type = NLA_NUL_STRING, .len = KTRAIL_MAX_TARGET_LEN },
};
POLICY(start_options) = {
	ACCEPT_FD,
	[KTRAIL_A_TABLE_SIZE] = { .type = NLA_U32 },
	[KTRAIL_A_STANDING] = { .type = NLA_FLAG },
	[KTRAIL_A_RING_SIZE] = { .type = NLA_U32 },
};
POLICY(rule_options) = {
	ACCEPT_FD,
	[KTRAIL_A_STACKS] = NLA_POLICY_MAX(NLA_U32, KTRAIL_STACKS_ALL),
	[KTRAIL_A_PIDS] = IDS,
	[KTRAIL_A_TIDS] = IDS,
	[KTRAIL_A_COMMS] = { .type = NLA_BINARY, .len = KTRAIL_MAX_IDS * KTRAIL_COMM_LEN },
	[KTRAIL_A_CGROUP_FD] = { .type = NLA_U32 },
	[KTRAIL_A_CPUS] = { .type = NLA_BINARY },
	[KTRAIL_A_EXEC_PID] = { .type = NLA_U32 },
	[KTRAIL_A_CHILDREN] = { .type = NLA_FLAG },
	[KTRAIL_A_COUNT] = { .type = NLA_U64 },
	[KTRAIL_A_DURATION] = { .type = NLA_U64 },
	[KTRAIL_A_COMMENT] = { .type = NLA_NUL_STRING, .len = KTRAIL_MAX_COMMENT_LEN },
	[KTRAIL_A_GRAPH] = { .type = NLA_FLAG },
	[KTRAIL_A_DEPTH] = NLA_POLICY_MIN(NLA_U32, 1),
	[KTRAIL_A_NO_INTERRUPTS] = { .type = NLA_FLAG },
	[KTRAIL_A_SLOWER_THAN] = { .type = NLA_U64 },
	[KTRAIL_A_ERRORS] = { .type = NLA_FLAG },
	[KTRAIL_A_ENTRY_ONLY] = { .type = NLA_FLAG },
	[KTRAIL_A_SUM_BY] = NLA_POLICY_MASK(NLA_U32, KTRAIL_BY_ALL),
	[KTRAIL_A_USER_STACKS] = NLA_POLICY_MAX(NLA_U32, KTRAIL_USER_STACKS_BYTES),
	[KTRAIL_A_USER_BYTES] = { .type = NLA_U32 },
	[KTRAIL_A_PROFILE] = NLA_POLICY_MAX(NLA_U32, KTRAIL_PROFILE_COUNT),
	[KTRAIL_A_FREES] = { .type = NLA_FLAG },
	[KTRAIL_A_STATES] = { .type = NLA_U32 },
	[KTRAIL_A_THREADS] = NLA_POLICY_MAX(NLA_U32, KTRAIL_THREADS_KERNEL),
	[KTRAIL_A_FOLLOW] = NLA_POLICY_MAX(NLA_U32, KTRAIL_FOLLOW_SPANS),
	[KTRAIL_A_PACKET_FILTER] = { .type = NLA_BINARY },
};

#define OP(name, accepted) .cmd = KTRAIL_CMD_##name, .policy = accepted, .maxattr = KTRAIL_A_MAX
#define DUMP .start = kt_dump_start, .dumpit = kt_dump_continue, .done = kt_dump_done

static const struct genl_ops operations[] = {
	{ OP(HELLO, nothing), .doit = dispatch },
	{ OP(RESOLVE, targets_only), DUMP },
	{ OP(PREPARE, rule_options), .doit = dispatch },
	{ OP(ADD_TARGETS, fd_and_targets), .doit = dispatch },
	{ OP(START, start_options), .doit = dispatch },
	{ OP(STOP, fd_only), .doit = dispatch },
	{ OP(ATTACH, fd_only), .doit = dispatch },
	{ OP(EXCLUDE, fd_and_pids), .doit = dispatch },
	{ OP(STATUS, fd_only), .doit = dispatch },
	{ OP(LABELS, id_range), DUMP },
	{ OP(STACK_NODES, id_range), DUMP },
	{ OP(HOOKS, nothing), DUMP },
	{ OP(UNHOOK, targets_only), .doit = dispatch },
	{ OP(HOLDERS, nothing), DUMP },
	{ OP(ADD_PROGRAM, fd_and_program), .doit = dispatch },
	{ OP(BIND, bind_options), .doit = dispatch },
	{ OP(ADD_UPROBE, uprobe_options), .doit = dispatch },
	{ OP(ADD_PROBE, probe_options), .doit = dispatch },
	{ OP(LOCATE, address_only), .doit = dispatch },
	{ OP(LAYOUT, index_only), .doit = dispatch },
	{ OP(RESUME, fd_and_module), .doit = dispatch },
	{ OP(VARIABLE, name_and_module), .doit = dispatch },
	{ OP(FLAGS, nothing), .doit = dispatch },
};

struct genl_family kt_family __ro_after_init = {
	.name = KTRAIL_FAMILY,
	.version = KTRAIL_ABI,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};

int __init kt_netlink_init(void)
{
	return genl_register_family(&kt_family);
}

void kt_netlink_exit(void)
{
	genl_unregister_family(&kt_family);
}
