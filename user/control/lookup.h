/* SPDX-License-Identifier: GPL-2.0 */
/* Checks that each target can be hooked, and explains the ones that cannot. */
#ifndef CONTROL_LOOKUP_H
#define CONTROL_LOOKUP_H

#include "control/debug_data.h"

enum lookup_purpose {
	LOOKUP_TO_HOOK, /* accepts modules that are not loaded, and remarks on what a name covers */
	LOOKUP_TO_LIST,
};

/*
 * Replaces each alias among the targets by the name that the module knows, and appends what they
 * match. Returns 0, or -1 after reporting the targets that match nothing hookable.
 */
int lookup_targets(struct control *control, string_array *targets, enum lookup_purpose purpose,
		   match_array *matches);

/*
 * The same, to hook. Targets in modules that are not loaded are checked against those modules' files.
 * A name that is only inlined gives @rule probes, unless that is NULL.
 */
int lookup_for_rule(struct control *control, string_array *targets, struct debug_data *files,
		    struct rule *rule, match_array *matches);

#endif
