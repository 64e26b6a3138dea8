// SPDX-License-Identifier: GPL-2.0
/* Compiles a rule's expressions, and sends the module the programs that fetch their values. */
#include "base/alloc.h"
#include "control/programs.h"

#include "base/message.h"
#include "control/resolve.h"
#include "values/plan.h"

#define BATCH_BYTES (32 * 1024)

struct compiler *rule_compiler(struct control *control, struct rule *rule)
{
	rule->addresses.control = control;
	rule->compiler = rule->compiler ?: xcalloc(1, sizeof(*rule->compiler));
	return rule->compiler;
}

static bool find_symbol(void *rule, uint64_t address, struct buffer *text)
{
	return address_cache_find(&((struct rule *)rule)->addresses, address, text);
}

static int take_layout(const struct reply *reply, void *layout)
{
	const struct nlattr *bytes = reply->by_type[KTRAIL_A_LAYOUT];

	if (bytes)
		buffer_add(layout, nla_data(bytes), nla_len(bytes));
	return 0;
}

static void find_layout(void *context, const struct raw_values *raw, struct buffer *layout)
{
	struct rule *rule = context;
	struct control *control = rule->addresses.control;
	struct nl_msg *request = control_request(control, KTRAIL_CMD_LAYOUT);

	request_add_u32(request, KTRAIL_A_INDEX, raw->tag);
	control_call(control, "read the names of values", request, take_layout, layout);
}

void rule_open_interpreter(struct control *control, struct rule *rule)
{
	const struct interpreter_source source = { find_symbol, find_layout, rule };

	rule->addresses.control = control;
	rule->interpreter = rule->interpreter ?: interpreter_new(&source);
}

void programs_release(struct rule *rule)
{
	interpreter_free(rule->interpreter);
	if (rule->compiler)
		compiler_release(rule->compiler);
	free(rule->compiler);
}

static int send_images(const struct plan *plan, struct control *control)
{
	for (size_t next = 0; next < plan->bindings.count;) {
		struct nl_msg *request = control_request(control, KTRAIL_CMD_ADD_PROGRAM);
		const struct binding *bindings = plan->bindings.items;

		do
			request_add(request, KTRAIL_A_PROGRAM, bindings[next].image.data,
				    bindings[next].image.length);
		while (++next < plan->bindings.count &&
		       nlmsg_hdr(request)->nlmsg_len + bindings[next].image.length < BATCH_BYTES);
		if (control_call(control, "add programs", request, NULL, NULL))
			return -1;
	}
	return 0;
}

static struct nl_msg *bind_request(struct control *control, unsigned int variant)
{
	struct nl_msg *request = control_request(control, KTRAIL_CMD_BIND);

	if (variant & VARIANT_BENEATH)
		request_add(request, KTRAIL_A_BENEATH, NULL, 0);
	return request;
}

static int bind_call(struct control *control, struct nl_msg *request)
{
	return control_call(control, "give functions their programs", request, NULL, NULL);
}

/* Binds from function @next on, as many as make one message, and moves @next past them. */
static int bind_some(const struct plan *plan, size_t *next, struct control *control)
{
	const struct bound_function *first = &plan->functions.items[*next], *function = first;
	const struct bound_function *end = plan->functions.items + plan->functions.count;
	const unsigned int variant = plan->bindings.items[first->binding].variant;
	struct nl_msg *request = bind_request(control, variant);

	if (*first->match->module)
		request_add_string(request, KTRAIL_A_MODULE, first->match->module);
	for (; function < end && plan->bindings.items[function->binding].variant == variant &&
	       !strcmp(function->match->module, first->match->module) &&
	       nlmsg_hdr(request)->nlmsg_len < BATCH_BYTES;
	     function++) {
		if (function == first || function->binding != function[-1].binding)
			request_add_u32(request, KTRAIL_A_INDEX, function->binding);
		request_add_string(request, KTRAIL_A_NAME, function->match->name);
	}
	*next += function - first;
	return bind_call(control, request);
}

static int plan_send(const struct plan *plan, struct control *control)
{
	int status = send_images(plan, control);

	for (size_t next = 0; !status && next < plan->functions.count;)
		status = bind_some(plan, &next, control);
	for (size_t i = 0; !status && i < plan->bindings.count; i++) {
		struct nl_msg *request;

		if (!(plan->bindings.items[i].variant & VARIANT_NAMELESS))
			continue;
		request = bind_request(control, plan->bindings.items[i].variant);
		request_add_u32(request, KTRAIL_A_INDEX, i);
		status = bind_call(control, request);
	}
	return status;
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
	if (spec->errors && spec->graph) {
		array_push(&targets, KTRAIL_LOG_TRACEPOINT);
		array_push(&targets, KTRAIL_EXTACK_TRACEPOINT);
	}
	status = targets_resolve(control, targets.items,
				 spec->graph || spec->span ? targets.count : 0, callees);
	array_free(&targets);
	return status;
}

static int send_spec(struct control *control, struct rule *rule, struct parsed_spec *spec)
{
	const string_array *beneath = rule->value_spec.span ? &rule->observed : &rule->callees;
	struct bind_candidates candidates = { &rule->targets, &rule->matches, beneath };
	struct plan plan = { 0 };
	int status;

	bind_candidates_add_unloaded(&candidates, &rule->compiler->library, spec);
	status = resolve_callees(control, spec, beneath, &candidates.callees);
	if (!status)
		status = plan_make(&plan, rule->compiler, spec, &candidates);
	if (!status)
		status = plan_send(&plan, control);
	plan_release(&plan);
	bind_candidates_release(&candidates);
	return status;
}

int programs_send(struct control *control, struct rule *rule)
{
	struct library *library;
	struct parsed_spec spec;
	int status;

	if (!value_spec_given(&rule->value_spec))
		return 0;
	rule_open_interpreter(control, rule);
	library = &rule_compiler(control, rule)->library;
	if (library_add_files(library, &rule->value_spec.type_files))
		return -1;
	library_add_command(library, rule->cmd);
	status = parsed_spec_parse(&spec, &rule->value_spec) ?: send_spec(control, rule, &spec);
	parsed_spec_release(&spec);
	return status;
}
