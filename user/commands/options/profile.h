/* SPDX-License-Identifier: GPL-2.0 */
/* The options of ktrail profile. */
#ifndef COMMANDS_OPTIONS_PROFILE_H
#define COMMANDS_OPTIONS_PROFILE_H

#include "capture/profile/plan.h"
#include "commands/options/option.h"

struct profile_settings {
	struct profile_plan plan;
	const char *output;
	bool call_graph;
};

extern const struct option_group profile_groups[];

#endif
