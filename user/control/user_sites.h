/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the instructions to probe for a rule's user functions. */
#ifndef CONTROL_USER_SITES_H
#define CONTROL_USER_SITES_H

#include "control/rule.h"
#include "symbols/probes/exits.h"
#include "symbols/probes/probe.h"

enum coverage {
	COVER_NOTHING,
	COVER_ENTRIES,
	COVER_CALLS,
};

struct user_function {
	struct code_address start;
	enum coverage coverage;
	bool excluded;
	bool partial; /* as in struct exits */
	bool called; /* directly, from a place where its return is probed */
};

/* Start with { rule }. */
struct user_sites {
	struct rule *rule;
	ARRAY(struct binary *) files; /* as the rule numbers them */
	ARRAY(struct user_function) functions;
	ARRAY(struct exit) jumps;
	struct map function_at;
	struct map probe_at;
};

/* The process whose files are meant, or 0. */
uint32_t user_sites_process(const struct user_sites *sites);

/* Takes over a loaded binary, and returns the one that stands for its file from now on. */
struct binary *user_sites_adopt(struct user_sites *sites, struct binary *binary);

/* A function that has been added before keeps its name and role. */
enum coverage user_sites_add(struct user_sites *sites, struct binary *binary,
			     const struct probe_site *function, enum ktrail_role role);

/* Adds the probes that depend on all functions together, and frees all but the rule. */
void user_sites_finish(struct user_sites *sites);

#endif
