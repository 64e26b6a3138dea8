// SPDX-License-Identifier: GPL-2.0
/* A client: what belongs to one open file of the device, and goes when that is closed. */
#include <linux/slab.h>

#include "control/client.h"
#include "control/flush.h"
#include "control/reclaim.h"
#include "control/rule.h"
#include "control/session.h"
#include "control/standing.h"
#include "core/error.h"
#include "core/reader.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/shadow.h"
#include "trace/slow_path.h"
#include "uprobes/uprobe.h"

struct kt_client *kt_client_new(void)
{
	struct kt_client *client = kzalloc(sizeof(*client), GFP_KERNEL);

	if (!client)
		return ERR_PTR(-ENOMEM);
	client->reader = kt_reader_add();
	if (!client->reader) {
		kfree(client);
		return ERR_PTR(-EUSERS);
	}
	return client;
}

void kt_client_free(struct kt_client *client)
{
	kt_client_stop(client);
	if (client->session) {
		kt_session_put(client->session);
		kt_reclaim();
	}
	kt_rule_free(client->draft);
	kt_reader_remove(client->reader);
	kfree(client);
}

static int check_no_session(const struct kt_client *client, struct netlink_ext_ack *ack)
{
	if (client->session)
		return kt_fail(ack, -EALREADY, "this file already has a session; open another");
	return 0;
}

static void set_session(struct kt_client *client, struct kt_session *session)
{
	/* Pairs with the address dependencies of mmap() and poll(). */
	smp_store_release(&client->session, session);
}

static struct kt_rule *start_own(struct kt_client *client, struct kt_sizes sizes,
				 struct netlink_ext_ack *ack)
{
	int err = check_no_session(client, ack);
	struct kt_session *session = err ? ERR_PTR(err) : kt_session_new(false, sizes, ack);

	if (IS_ERR(session))
		return ERR_CAST(session);
	kt_reader_set_session(client->reader, session->id);
	err = kt_rule_start(client->draft, session, ack);
	if (err) {
		kt_reader_set_session(client->reader, -1);
		kt_session_put(session);
		return ERR_PTR(err);
	}
	set_session(client, session);
	client->rule = client->draft;
	return client->rule;
}

int kt_client_start(struct kt_client *client, bool standing, struct kt_sizes sizes,
		    struct netlink_ext_ack *ack)
{
	const struct kt_rule *draft = client->draft;
	struct kt_rule *rule;

	if (!draft || !(draft->target_count || draft->uprobe_count || !draft->kind->on_entry))
		return kt_fail(ack, -EINVAL,
			       "nothing to start: send PREPARE and ADD_TARGETS first");
	if (standing && (draft->kind != &kt_calls_kind || draft->user_stacks))
		return kt_fail(ack, -EINVAL, "standing hooks record only kernel calls and stacks");
	sizes.table = draft->kind->has_tables ? sizes.table ?: KTRAIL_DEFAULT_TABLE_SIZE : 0;
	sizes.user_bytes = draft->user_bytes;
	if (standing)
		rule = kt_standing_add(client->draft, sizes.ring, ack);
	else
		rule = start_own(client, sizes, ack);
	if (IS_ERR(rule))
		return PTR_ERR(rule);
	client->draft = NULL;
	return kt_rule_count_functions(rule) + kt_uprobes_functions(rule);
}

void kt_client_stop(struct kt_client *client)
{
	if (!client->rule)
		return;
	kt_shadow_await_exits(client->session->id);
	if (client->rule->kind->before_halt)
		client->rule->kind->before_halt(client->rule);
	/* Unhooking is slow, and calls that returned meanwhile would lack their callees. */
	kt_rule_halt(client->rule->bit);
	if (client->rule->kind->after_halt)
		client->rule->kind->after_halt(client->rule);
	kt_flush_session(client->session, true);
	kt_session_stop(client->session);
	kt_rule_stop(client->rule->bit);
	kt_rule_free(client->rule);
	client->rule = NULL;
	kt_reader_set_session(client->reader, -1);
}

int kt_client_attach(struct kt_client *client, struct netlink_ext_ack *ack)
{
	int err = check_no_session(client, ack);

	if (err)
		return err;
	if (!kt_standing)
		return kt_fail(ack, -ENOENT, "there are no standing hooks");
	kt_standing->users++;
	kt_reader_set_session(client->reader, KT_STANDING_SESSION);
	set_session(client, kt_standing);
	return 0;
}
