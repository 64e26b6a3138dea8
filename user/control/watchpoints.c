// SPDX-License-Identifier: GPL-2.0
/* Compiles a rule's w: targets, and sends the module their programs. */
#include "control/watchpoints.h"

#include <fnmatch.h>

#include "base/alloc.h"
#include "control/programs.h"
#include "values/watch.h"

#define READS_SUFFIX ":rw"

/* The module of the first variable that the program starts from, or "". */
static const char *module_of(const struct ktrail_program *program)
{
	const struct ktrail_step *end = program->steps;

	for (int part = 0; part < KTRAIL_PARTS; part++)
		end += program->counts[part];
	for (const struct ktrail_step *step = program->steps; step < end; step++)
		if (step->op == KTRAIL_OP_VARIABLE)
			return (const char *)end + program->builds * sizeof(struct ktrail_build) +
			       step->size;
	return "";
}

/* The address's program gets @index, and the next is bound to the watchpoint's name. */
static int send_programs(struct control *control, const char *name,
			 const struct watch_programs *programs, uint32_t *index)
{
	struct nl_msg *request = control_request(control, KTRAIL_CMD_ADD_PROGRAM);

	request_add(request, KTRAIL_A_PROGRAM, programs->address.data, programs->address.length);
	request_add(request, KTRAIL_A_PROGRAM, programs->values.data, programs->values.length);
	if (control_call(control, "add a watchpoint", request, reply_take_index, index))
		return -1;
	request = control_request(control, KTRAIL_CMD_BIND);
	request_add_u32(request, KTRAIL_A_INDEX, *index + 1);
	request_add_string(request, KTRAIL_A_NAME, name);
	return control_call(control, "add a watchpoint", request, NULL, NULL);
}

static int add(struct control *control, struct rule *rule, const char *target)
{
	const bool reads = !fnmatch("*" READS_SUFFIX, target, 0);
	const char *start = target + strlen(TARGET_WATCH_PREFIX);
	char *source = xstrndup(
		start, strlen(start) - (reads ? MIN(strlen(start), strlen(READS_SUFFIX)) : 0));
	struct kernel_probe probe = { target };
	struct watch_programs programs = { 0 };
	int status = watch_compile(rule->compiler, source, &programs) ?:
			     send_programs(control, target, &programs, &probe.given.program);

	if (!status) {
		probe.module = xstrdup(module_of((const void *)programs.address.data));
		probe.symbol = xstrdup("");
		probe.name = xstrdup(target);
		probe.given.size = programs.size;
		probe.given.type = reads ? KTRAIL_PROBE_ACCESSES : KTRAIL_PROBE_WRITES;
		array_push(&rule->kernel_probes, probe);
	}
	watch_programs_release(&programs);
	free(source);
	return status;
}

int watchpoints_prepare(struct control *control, struct rule *rule)
{
	for (size_t i = 0; i < rule->probe_targets.count; i++)
		if (target_is_watch(rule->probe_targets.items[i]) &&
		    (programs_open(control, rule) ||
		     add(control, rule, rule->probe_targets.items[i])))
			return -1;
	return 0;
}
