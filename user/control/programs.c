// SPDX-License-Identifier: GPL-2.0
/* Compiles a rule's expressions, and sends the module the programs that fetch their values. */
#include "control/programs.h"

#include "base/message.h"
#include "control/resolve.h"
#include "values/plan.h"

#define BIND_BYTES (32 * 1024)

int value_spec_add(struct nl_msg *request, const struct value_spec *value_spec)
{
	struct buffer packed = { 0 };
	int status = 0;

	if (!value_spec_given(value_spec))
		return 0;
	value_spec_pack(value_spec, &packed);
	if (packed.length <= KTRAIL_MAX_VALUE_SPEC_LEN)
		request_add(request, KTRAIL_A_VALUE_SPEC, packed.data, packed.length);
	else
		status = msg_error("the expressions and --types take %zu bytes; the most is %d",
				   packed.length, KTRAIL_MAX_VALUE_SPEC_LEN);
	buffer_free(&packed);
	return status;
}

/* Binds from function @next on, as many as make one message, and moves @next past them. */
static int bind_some(const struct binding *binding, uint32_t index, size_t *next,
		     struct control *control)
{
	struct nl_msg *request = control_request(control, KTRAIL_CMD_BIND);
	const struct match *const *functions = binding->functions.items;
	const char *module = binding->fallback ? "" : functions[*next]->module;

	request_add_u32(request, KTRAIL_A_INDEX, index);
	if (binding->beneath)
		request_add(request, KTRAIL_A_BENEATH, NULL, 0);
	if (*module)
		request_add_string(request, KTRAIL_A_MODULE, module);
	while (*next < binding->functions.count && !strcmp(functions[*next]->module, module) &&
	       nlmsg_hdr(request)->nlmsg_len < BIND_BYTES)
		request_add_string(request, KTRAIL_A_NAME, functions[(*next)++]->name);
	return control_call(control, "give functions their programs", request, NULL, NULL);
}

static int plan_send(const struct plan *plan, struct control *control)
{
	for (size_t i = 0; i < plan->bindings.count; i++) {
		const struct binding *binding = &plan->bindings.items[i];
		struct nl_msg *request = control_request(control, KTRAIL_CMD_ADD_PROGRAM);
		size_t next = 0;

		request_add(request, KTRAIL_A_PROGRAM, binding->image.data, binding->image.length);
		if (control_call(control, "add a program", request, NULL, NULL))
			return -1;
		do {
			if (bind_some(binding, i, &next, control))
				return -1;
		} while (next < binding->functions.count);
	}
	return 0;
}

/* Finds the functions beneath a graph's targets that may get a program. */
static int resolve_callees(struct control *control, const struct parsed_spec *spec,
			   const string_array *only, match_array *callees)
{
	ARRAY(char *) targets = { 0 };
	int status;

	for (size_t i = 0; i < spec->requests.count; i++)
		if (spec->requests.items[i].expression.target)
			array_push(&targets, spec->requests.items[i].expression.target);
	if (spec->args || spec->errors || spec->span) {
		targets.count = 0;
		for (size_t i = 0; i < only->count; i++)
			array_push(&targets, only->items[i]);
		if (!only->count)
			array_push(&targets, "*");
	}
	status = targets_resolve(control, targets.items,
				 spec->graph || spec->span ? targets.count : 0, callees);
	array_free(&targets);
	return status;
}

int programs_send(struct control *control, const struct rule *rule)
{
	struct compiler *compiler = interpreter_compiler(rule->interpreter);
	const string_array *beneath = rule->value_spec.span ? &rule->observed : &rule->callees;
	struct bind_candidates candidates = { &rule->targets, &rule->matches, beneath };
	struct plan plan = { 0 };
	struct parsed_spec *spec;
	int status;

	if (!value_spec_given(&rule->value_spec))
		return 0;
	spec = interpreter_add(rule->interpreter, &rule->value_spec);
	if (!spec || library_add_files(&compiler->library, &rule->value_spec.type_files))
		return -1;
	library_add_command(&compiler->library, rule->cmd);
	bind_candidates_add_unloaded(&candidates, &compiler->library, spec);
	status = resolve_callees(control, spec, beneath, &candidates.callees);
	if (!status)
		status = plan_make(&plan, compiler, spec, &candidates);
	if (!status)
		status = plan_send(&plan, control);
	plan_release(&plan);
	bind_candidates_release(&candidates);
	return status;
}
