/* SPDX-License-Identifier: GPL-2.0 */
/* Says why a target cannot be hooked, and what may have been meant. */
#ifndef CONTROL_EXPLAIN_H
#define CONTROL_EXPLAIN_H

#include "model/target.h"

/* What is known about one target. */
struct finding {
	size_t first; /* among the matches */
	size_t count;
	size_t hookable;
	bool absent_module;
	/* From kallsyms, if the module found nothing: */
	bool symbol;
	bool function;
	bool own;
};

struct explainer {
	struct control *control;
	bool takes_command; /* so a program's name may be one that lacks its "--" */

	match_array functions; /* all of them, once a suggestion is needed */
	match_array syscalls;
};

void explain(struct explainer *explainer, const char *target, const struct finding *finding);
void explainer_release(struct explainer *explainer);

#endif
