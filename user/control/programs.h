/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a rule's expressions, and sends the module the programs that fetch their values. */
#ifndef CONTROL_PROGRAMS_H
#define CONTROL_PROGRAMS_H

#include "control/rule.h"

/* Each makes the rule's own, unless it has one. No types are loaded until they are needed. */
struct compiler *rule_compiler(struct control *control, struct rule *rule);
void rule_open_interpreter(struct control *control, struct rule *rule);

/* Makes both, with the types in the files that the user has named. Returns 0, or -1 after reporting. */
int programs_open(struct control *control, struct rule *rule);

/* Frees both. */
void programs_release(struct rule *rule);

/*
 * Gives the rule that is being prepared its programs. Returns 0, or -1 after reporting an expression
 * that is wrong or applies nowhere.
 */
int programs_send(struct control *control, struct rule *rule);

/*
 * Gives the running rule new programs for the build of a module that a STATUS reply has named, and
 * lets its @loader go on. What cannot be done is reported, and leaves values stale.
 */
void programs_reload(struct control *control, const struct rule *rule,
		     const struct ktrail_build *build, pid_t loader);

#endif
