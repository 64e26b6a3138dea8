// SPDX-License-Identifier: GPL-2.0
/* Sends requests to the module over generic netlink, and parses its replies. */
#include "control/control.h"

#include <errno.h>
#include <fcntl.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <unistd.h>

#include "base/message.h"
#include "control/checks.h"
#include "control/load.h"
#include "os/kernel.h"

#define TARGET_BYTES (32 * 1024)
#define MESSAGE_BYTES (40 * 1024)

/* Another ktrail may be in the middle of loading the module. */
#define FAMILY_TRIES 100
#define FAMILY_PAUSE_US 20000

static struct nla_policy policy[KTRAIL_A_MAX + 1] = {
	[KTRAIL_A_ABI] = { .type = NLA_U32 },	     [KTRAIL_A_VERSION] = { .type = NLA_STRING },
	[KTRAIL_A_TARGET] = { .type = NLA_STRING },  [KTRAIL_A_COMMENT] = { .type = NLA_STRING },
	[KTRAIL_A_RING_SIZE] = { .type = NLA_U32 },  [KTRAIL_A_FUNCTIONS] = { .type = NLA_U32 },
	[KTRAIL_A_NOW] = { .type = NLA_U64 },	     [KTRAIL_A_INDEX] = { .type = NLA_U32 },
	[KTRAIL_A_NAME] = { .type = NLA_STRING },    [KTRAIL_A_MODULE] = { .type = NLA_STRING },
	[KTRAIL_A_PID] = { .type = NLA_U32 },	     [KTRAIL_A_TABLE_SIZE] = { .type = NLA_U32 },
	[KTRAIL_A_LOG_NOW] = { .type = NLA_U64 },    [KTRAIL_A_COST_INSIDE] = { .type = NLA_U32 },
	[KTRAIL_A_COST_WHOLE] = { .type = NLA_U32 },
};

struct exchange {
	struct control *control;
	reply_handler *handler;
	void *context;
	bool done;
	bool failed;
};

uint32_t reply_u32(const struct reply *reply, int type)
{
	return reply->by_type[type] ? nla_get_u32(reply->by_type[type]) : 0;
}

int reply_take_index(const struct reply *reply, void *index)
{
	*(uint32_t *)index = reply_u32(reply, KTRAIL_A_INDEX);
	return 0;
}

uint64_t reply_u64(const struct reply *reply, int type)
{
	return reply->by_type[type] ? nla_get_u64(reply->by_type[type]) : 0;
}

const char *reply_string(const struct reply *reply, int type)
{
	return reply->by_type[type] ? nla_get_string(reply->by_type[type]) : "";
}

static int handle(struct nlattr *all, int length, reply_handler *handler, void *context)
{
	struct reply reply = { .all = all, .length = length };

	if (nla_parse(reply.by_type, KTRAIL_A_MAX, all, length, policy))
		return msg_error("the module sent a damaged reply");
	return handler(&reply, context);
}

int reply_each(const struct reply *reply, int type, reply_handler *handler, void *context)
{
	struct nlattr *nest;
	int left;

	nla_for_each_attr(nest, reply->all, reply->length, left)
		if (nla_type(nest) == type &&
		    handle(nla_data(nest), nla_len(nest), handler, context))
			return -1;
	return 0;
}

static bool is_dump(enum ktrail_command command)
{
	return command == KTRAIL_CMD_RESOLVE || command == KTRAIL_CMD_LABELS ||
	       command == KTRAIL_CMD_STACK_NODES || command == KTRAIL_CMD_HOOKS ||
	       command == KTRAIL_CMD_HOLDERS;
}

struct nl_msg *control_request(struct control *control, enum ktrail_command command)
{
	struct nl_msg *request = nlmsg_alloc_size(MESSAGE_BYTES);

	if (!request || !genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, control->family, 0,
				     is_dump(command) ? NLM_F_DUMP : 0, command, KTRAIL_ABI))
		die("out of memory");
	if ((command >= KTRAIL_CMD_PREPARE && command <= KTRAIL_CMD_STACK_NODES) ||
	    command == KTRAIL_CMD_ADD_PROGRAM || command == KTRAIL_CMD_BIND ||
	    command == KTRAIL_CMD_ADD_UPROBE || command == KTRAIL_CMD_ADD_PROBE ||
	    command == KTRAIL_CMD_RESUME)
		request_add_u32(request, KTRAIL_A_FD, control->device);
	return request;
}

void request_add(struct nl_msg *request, int type, const void *data, size_t length)
{
	if (nla_put(request, type, length, data))
		die("a request to the module is too long");
}

void request_add_u32(struct nl_msg *request, int type, uint32_t value)
{
	request_add(request, type, &value, sizeof(value));
}

void request_add_u64(struct nl_msg *request, int type, uint64_t value)
{
	request_add(request, type, &value, sizeof(value));
}

void request_add_string(struct nl_msg *request, int type, const char *text)
{
	request_add(request, type, text, strlen(text) + 1);
}

size_t request_add_targets(struct nl_msg *request, char *const *targets, size_t count)
{
	size_t added = 0;

	while (added < count && nlmsg_hdr(request)->nlmsg_len < TARGET_BYTES)
		request_add_string(request, KTRAIL_A_TARGET, targets[added++]);
	return added;
}

/* Ends the exchange. The extended ack follows @skip bytes of the message's payload. */
static int conclude(struct exchange *exchange, struct nlmsghdr *header, int error, int skip)
{
	struct control *control = exchange->control;
	struct nlattr *words = NULL;

	exchange->done = true;
	if (!error || exchange->failed)
		return NL_STOP;
	exchange->failed = true;
	control->error = -error;
	if (header->nlmsg_flags & NLM_F_ACK_TLVS)
		words = nlmsg_find_attr(header, skip, NLMSGERR_ATTR_MSG);
	if (words)
		nla_strlcpy(control->reason, words, sizeof(control->reason));
	return NL_STOP;
}

static int on_error(struct sockaddr_nl *from UNUSED, struct nlmsgerr *error, void *exchange)
{
	/* NETLINK_CAP_ACK keeps the request out of the answer. */
	return conclude(exchange, (void *)((char *)error - NLMSG_HDRLEN), error->error,
			sizeof(*error));
}

static int on_ack(struct nl_msg *message, void *exchange)
{
	return conclude(exchange, nlmsg_hdr(message), 0, 0);
}

static int on_finish(struct nl_msg *message, void *exchange)
{
	struct nlmsghdr *header = nlmsg_hdr(message);
	int error = 0;

	if (nlmsg_datalen(header) >= (int)sizeof(error))
		memcpy(&error, nlmsg_data(header), sizeof(error));
	return conclude(exchange, header, MIN(error, 0), sizeof(error));
}

/* After a handler has failed, the rest is still read, so that the socket stays usable. */
static int on_reply(struct nl_msg *message, void *data)
{
	struct genlmsghdr *header = nlmsg_data(nlmsg_hdr(message));
	struct exchange *exchange = data;

	if (exchange->handler && !exchange->failed)
		exchange->failed = handle(genlmsg_attrdata(header, 0), genlmsg_attrlen(header, 0),
					  exchange->handler, exchange->context);
	return NL_OK;
}

int control_try(struct control *control, struct nl_msg *request, reply_handler *handler,
		void *context)
{
	struct exchange exchange = { .control = control, .handler = handler, .context = context };
	struct nl_cb *callbacks = nl_cb_alloc(NL_CB_DEFAULT);
	int status;

	if (!callbacks)
		die("out of memory");
	nl_cb_set(callbacks, NL_CB_VALID, NL_CB_CUSTOM, on_reply, &exchange);
	nl_cb_set(callbacks, NL_CB_ACK, NL_CB_CUSTOM, on_ack, &exchange);
	nl_cb_set(callbacks, NL_CB_FINISH, NL_CB_CUSTOM, on_finish, &exchange);
	nl_cb_err(callbacks, NL_CB_CUSTOM, on_error, &exchange);
	control->error = 0;
	control->reason[0] = '\0';

	status = nl_send_auto(control->socket, request);
	while (status >= 0 && !exchange.done)
		status = nl_recvmsgs(control->socket, callbacks);
	if (!exchange.done) {
		control->error = EIO;
		snprintf(control->reason, sizeof(control->reason), "netlink: %s",
			 nl_geterror(status));
	}
	nl_cb_put(callbacks);
	nlmsg_free(request);
	return exchange.done && !exchange.failed ? 0 : -1;
}

int control_report(const struct control *control, const char *action)
{
	if (!control->error || (control->error == EPERM && check_require(check_lockdown)) ||
	    (control->error == EBUSY && strstr(control->reason, "ftrace") &&
	     check_require(check_ftrace)))
		return -1;
	msg_error("cannot %s: %s", action,
		  *control->reason ? control->reason : strerror(control->error));
	if (control->error == EPERM && !*control->reason)
		msg_hint("ktrail needs CAP_SYS_ADMIN outside any user namespace");
	return -1;
}

int control_call(struct control *control, const char *action, struct nl_msg *request,
		 reply_handler *handler, void *context)
{
	if (control_try(control, request, handler, context))
		return control_report(control, action);
	return 0;
}

static int open_socket(struct control *control)
{
	const int on = 1;
	int status, fd;

	control->socket = nl_socket_alloc();
	if (!control->socket)
		die("out of memory");
	status = genl_connect(control->socket);
	if (!status)
		status = nl_socket_set_buffer_size(control->socket, 2 * MESSAGE_BYTES,
						   2 * MESSAGE_BYTES);
	if (status)
		return msg_error("cannot open a netlink socket: %s", nl_geterror(status));
	nl_socket_set_msg_buf_size(control->socket, MESSAGE_BYTES);
	fd = nl_socket_get_fd(control->socket);
	if (setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)))
		return msg_errno("cannot set up the netlink socket");
	return 0;
}

static int find_family(struct control *control)
{
	for (int tries = 0; tries < FAMILY_TRIES; tries++) {
		control->family = genl_ctrl_resolve(control->socket, KTRAIL_FAMILY);
		if (control->family >= 0)
			return 0;
		if (!module_starting(KTRAIL_MODULE))
			break;
		usleep(FAMILY_PAUSE_US);
	}
	msg_error("the ktrail module is loaded but does not answer");
	msg_hint("run ktrail in the host's network namespace, or reload the module: rmmod ktrail");
	return -1;
}

static int take_identity(const struct reply *reply, void *context)
{
	struct module_identity *identity = context;

	identity->abi = reply_u32(reply, KTRAIL_A_ABI);
	snprintf(identity->version, sizeof(identity->version), "%s",
		 reply_string(reply, KTRAIL_A_VERSION));
	return 0;
}

bool control_identify(struct module_identity *identity)
{
	struct control control = { .device = -1, .family = -1 };
	bool answered;

	if (!open_socket(&control))
		control.family = genl_ctrl_resolve(control.socket, KTRAIL_FAMILY);
	answered = control.family >= 0 &&
		   !control_try(&control, control_request(&control, KTRAIL_CMD_HELLO),
				take_identity, identity);
	control_close(&control);
	return answered;
}

static int greet(struct control *control)
{
	struct module_identity identity = { 0 };
	struct diagnosis diagnosis = { 0 };

	if (control_call(control, "reach the module", control_request(control, KTRAIL_CMD_HELLO),
			 take_identity, &identity))
		return -1;
	diagnose_loaded_version(&diagnosis, identity.version, identity.abi);
	return diagnosis_report(&diagnosis);
}

int control_connect(struct control *control, bool load)
{
	*control = (struct control){ .device = -1 };
	if (check_require(check_privileges)) {
		check_hint(check_container);
		return -1;
	}
	if (!module_loaded(KTRAIL_MODULE)) {
		if (!load)
			return CONTROL_NOT_LOADED;
		if (module_load())
			return -1;
	}
	if (open_socket(control) || find_family(control))
		return -1;
	return greet(control);
}

int control_open_device(struct control *control)
{
	control->device = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (control->device >= 0)
		return 0;
	if (errno == ENOENT && check_require(check_device))
		return -1;
	if (errno == EUSERS)
		return msg_error(DEVICE_PATH " is open %d times, which is the limit; end a ktrail",
				 KTRAIL_MAX_FILES);
	msg_errno("cannot open " DEVICE_PATH);
	if (errno == EPERM || errno == EACCES)
		msg_hint("ktrail needs root; a container, --privileged or --device " DEVICE_PATH);
	return -1;
}

void control_close(struct control *control)
{
	if (control->device >= 0)
		close(control->device);
	nl_socket_free(control->socket);
	*control = (struct control){ .device = -1 };
}
