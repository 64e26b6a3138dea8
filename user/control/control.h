/* SPDX-License-Identifier: GPL-2.0 */
/* Sends requests to the module over generic netlink, and parses its replies. */
#ifndef CONTROL_CONTROL_H
#define CONTROL_CONTROL_H

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <stdbool.h>

#include "ktrail.h"

#define CONTROL_NOT_LOADED 1
#define DEVICE_PATH "/dev/" KTRAIL_DEVICE

struct control {
	struct nl_sock *socket;
	int family;
	int device; /* /dev/ktrail, or -1 */

	/* Why the last request failed; 0 if a handler did, and has reported it. */
	int error;
	char reason[256];
};

/* A message's attributes by type, each of a checked size, and all of them in order. */
struct reply {
	struct nlattr *by_type[KTRAIL_A_MAX + 1];
	struct nlattr *all;
	int length;
};

/* Returns 0, or -1 after reporting the error. */
typedef int reply_handler(const struct reply *reply, void *context);

/*
 * Checks privileges and the module's ABI. Returns 0, or -1 after reporting the error, or, unless
 * it may @load the module, CONTROL_NOT_LOADED. control_close() is safe after any of them.
 */
int control_connect(struct control *control, bool load);
int control_open_device(struct control *control);
void control_close(struct control *control);

struct module_identity {
	char version[64];
	uint32_t abi;
};

/* Asks the loaded module on a connection of its own. False, and no message, if it will not say. */
bool control_identify(struct module_identity *identity);

/* A request, with KTRAIL_A_FD if the command takes it. Adding to it cannot fail. */
struct nl_msg *control_request(struct control *control, enum ktrail_command command);
void request_add(struct nl_msg *request, int type, const void *data, size_t length);
void request_add_u32(struct nl_msg *request, int type, uint32_t value);
void request_add_u64(struct nl_msg *request, int type, uint64_t value);
void request_add_string(struct nl_msg *request, int type, const char *text);

/* Adds as many of the targets as make one good-sized message, and returns how many that is. */
size_t request_add_targets(struct nl_msg *request, char *const *targets, size_t count);

/* Sends and frees the request, and passes each reply to the handler, if any. Returns 0 or -1. */
int control_try(struct control *control, struct nl_msg *request, reply_handler *handler,
		void *context);

/* Reports that failure as "cannot ACTION: why". Returns -1. */
int control_report(const struct control *control, const char *action);

/* Both of the above. */
int control_call(struct control *control, const char *action, struct nl_msg *request,
		 reply_handler *handler, void *context);

/* Passes the content of each nested attribute of that type to the handler. */
int reply_each(const struct reply *reply, int type, reply_handler *handler, void *context);

/* 0 and "" where the attribute is absent. */
uint32_t reply_u32(const struct reply *reply, int type);
uint64_t reply_u64(const struct reply *reply, int type);
const char *reply_string(const struct reply *reply, int type);

/* A handler that stores the reply's index in a uint32_t. */
int reply_take_index(const struct reply *reply, void *index);

#endif
