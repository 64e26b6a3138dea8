/* SPDX-License-Identifier: GPL-2.0 */
/* The options of ktrail profile. */
#ifndef COMMANDS_PROFILE_OPTIONS_H
#define COMMANDS_PROFILE_OPTIONS_H

#include "commands/command.h"
#include "profile/plan.h"

struct profile_settings {
	struct profile_plan plan;
	const char *output;
	bool call_graph;
};

extern const struct option_group profile_groups[];

#endif
