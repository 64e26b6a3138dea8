// SPDX-License-Identifier: GPL-2.0
/* Compiles a rule's expressions, and sends the module the programs that fetch their values. */
#include "control/programs.h"

#include <errno.h>

#include "base/alloc.h"
#include "base/message.h"
#include "control/resolve.h"
#include "values/plan.h"

#define BATCH_BYTES (32 * 1024)

static int take_flags(const struct reply *reply, void *flags)
{
	struct nlattr *attribute;
	int left;

	nla_for_each_attr(attribute, reply->all, reply->length, left) {
		struct ktrail_flag flag = { 0 };

		nla_memcpy(&flag, attribute, sizeof(flag) - 1);
		if (nla_type(attribute) == KTRAIL_A_FLAG && flag.set < KTRAIL_FLAG_SETS)
			array_push((flag_array *)flags, flag);
	}
	return 0;
}

static void find_flags(void *control, flag_array *flags)
{
	control_call(control, "read the names of flags", control_request(control, KTRAIL_CMD_FLAGS),
		     take_flags, flags);
}

static int take_variable(const struct reply *reply, void *context)
{
	struct variable *variable = context;

	variable->count = reply_u64(reply, KTRAIL_A_COUNT);
	variable->address = reply_u64(reply, KTRAIL_A_ADDRESS);
	variable->size = reply_u32(reply, KTRAIL_A_INDEX);
	if (variable->count)
		variable->module = xstrdup(reply_string(reply, KTRAIL_A_MODULE));
	return 0;
}

/* The module refuses only a name that is too long to be any variable's. */
static void find_variable(void *control, struct variable *variable)
{
	struct nl_msg *request = control_request(control, KTRAIL_CMD_VARIABLE);

	request_add_string(request, KTRAIL_A_NAME, variable->name);
	if (*variable->where)
		request_add_string(request, KTRAIL_A_MODULE, variable->where);
	control_try(control, request, take_variable, variable);
}

struct compiler *rule_compiler(struct control *control, struct rule *rule)
{
	rule->compiler = rule->compiler ?: xcalloc(1, sizeof(*rule->compiler));
	rule->compiler->facts.source = (struct fact_source){ find_flags, find_variable, control };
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

/*
 * The hook= parameter records results with no layout. The kernel's own types are sure to be those
 * of the call; a module may have been rebuilt since.
 */
static void find_result_layout(struct compiler *compiler, const struct func *func,
			       struct buffer *layout)
{
	struct parsed_spec spec = { .errors = true };
	const void *bytes;
	size_t size;

	if (*func->module)
		return;
	compile(compiler, &spec, &(struct subject){ "", func->name, 0, VARIANT_BENEATH });
	bytes = compiler_layout(compiler, &size);
	if (!compiler->layout.fields[true].count ||
	    (compiler->layout.fields[true].items->words == 1 &&
	     !compiler->layout.fields[true].items->traits))
		buffer_add(layout, bytes, size);
}

static void find_layout(void *context, const struct raw_values *raw, struct buffer *layout)
{
	struct rule *rule = context;
	struct control *control = rule->addresses.control;
	struct nl_msg *request;

	if (!raw->tag) {
		find_result_layout(rule_compiler(control, rule), raw->func, layout);
		return;
	}
	request = control_request(control, KTRAIL_CMD_LAYOUT);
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

/* The module numbers them from @base on. */
static int send_images(const struct plan *plan, struct control *control, uint32_t *base)
{
	for (size_t next = 0; next < plan->bindings.count;) {
		struct nl_msg *request = control_request(control, KTRAIL_CMD_ADD_PROGRAM);
		const struct binding *bindings = plan->bindings.items;
		reply_handler *handler = next ? NULL : reply_take_index;

		do
			request_add(request, KTRAIL_A_PROGRAM, bindings[next].image.data,
				    bindings[next].image.length);
		while (++next < plan->bindings.count &&
		       nlmsg_hdr(request)->nlmsg_len + bindings[next].image.length < BATCH_BYTES);
		if (control_call(control, "add programs", request, handler, base))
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

/* That some functions must keep their stale programs is no reason to leave the rest so. */
static int bind_call(struct control *control, struct nl_msg *request)
{
	if (!control_try(control, request, NULL, NULL))
		return 0;
	if (control->error != EBUSY)
		return control_report(control, "give functions their programs");
	msg_warning("%s; start it again for their values", control->reason);
	return 0;
}

/* Binds from function @next on, as many as make one message, and moves @next past them. */
static int bind_some(const struct plan *plan, uint32_t base, size_t *next, struct control *control)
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
			request_add_u32(request, KTRAIL_A_INDEX, base + function->binding);
		request_add_string(request, KTRAIL_A_NAME, function->match->name);
	}
	*next += function - first;
	return bind_call(control, request);
}

static int plan_send(const struct plan *plan, struct control *control)
{
	uint32_t base = 0;
	int status = send_images(plan, control, &base);

	for (size_t next = 0; !status && next < plan->functions.count;)
		status = bind_some(plan, base, &next, control);
	for (size_t i = 0; !status && i < plan->bindings.count; i++) {
		struct nl_msg *request;

		if (!(plan->bindings.items[i].variant & VARIANT_NAMELESS))
			continue;
		request = bind_request(control, plan->bindings.items[i].variant);
		request_add_u32(request, KTRAIL_A_INDEX, base + i);
		status = bind_call(control, request);
	}
	return status;
}

/* Finds the functions beneath a graph's targets that may get a program, if need be all in @every. */
static int resolve_callees(struct control *control, const struct parsed_spec *spec, char *every,
			   struct bind_candidates *candidates)
{
	const string_array *only = candidates->only;
	const bool all = spec->args || spec->errors || spec->span;
	ARRAY(char *) targets = { 0 };
	int status;

	for (size_t i = 0; (!all || candidates->reloaded) && i < spec->requests.count; i++)
		if (spec->requests.items[i].expression.target)
			array_push(&targets, spec->requests.items[i].expression.target);
	for (size_t i = 0; all && i < only->count; i++)
		array_push(&targets, only->items[i]);
	if (all && !only->count)
		array_push(&targets, every);
	if (spec->errors && spec->graph) {
		array_push(&targets, KTRAIL_LOG_TRACEPOINT);
		array_push(&targets, KTRAIL_EXTACK_TRACEPOINT);
	}
	status = targets_resolve(control, targets.items,
				 spec->graph || spec->span ? targets.count : 0,
				 &candidates->callees);
	array_free(&targets);
	return status;
}

/* With @reloaded, only for what that module's new build affects. */
static int send_spec(struct control *control, const struct rule *rule, const match_array *matches,
		     const char *reloaded)
{
	const string_array *beneath = rule->value_spec.span ? &rule->observed : &rule->callees;
	struct bind_candidates candidates = { &rule->targets, matches, beneath,
					      .reloaded = reloaded };
	char *every = xasprintf("%s%s*", reloaded ?: "", reloaded ? ":" : "");
	struct plan plan = { 0 };
	struct parsed_spec spec;
	int status = parsed_spec_parse(&spec, &rule->value_spec);

	if (!status && !reloaded)
		bind_candidates_add_unloaded(&candidates, &rule->compiler->library, &spec);
	status = status ?: resolve_callees(control, &spec, every, &candidates);
	status = status ?: plan_make(&plan, rule->compiler, &spec, &candidates);
	status = status ?: plan_send(&plan, control);
	plan_release(&plan);
	bind_candidates_release(&candidates);
	parsed_spec_release(&spec);
	free(every);
	return status;
}

int programs_open(struct control *control, struct rule *rule)
{
	struct library *library = &rule_compiler(control, rule)->library;

	if (rule->has_type_files)
		return 0;
	rule->has_type_files = true;
	rule_open_interpreter(control, rule);
	if (library_add_files(library, &rule->value_spec.type_files))
		return -1;
	library_add_command(library, rule->cmd);
	return 0;
}

int programs_send(struct control *control, struct rule *rule)
{
	if (!value_spec_given(&rule->value_spec))
		return 0;
	return programs_open(control, rule) ?: send_spec(control, rule, &rule->matches, NULL);
}

void programs_reload(struct control *control, const struct rule *rule,
		     const struct ktrail_build *build, pid_t loader)
{
	match_array matches = { 0 };
	struct nl_msg *request;

	facts_forget_modules(&rule->compiler->facts);
	if (!library_reload(&rule->compiler->library, build, loader))
		msg_warning("another build of %s is being loaded, and its types cannot be found",
			    build->module);
	else if (value_spec_given(&rule->value_spec) &&
		 !targets_resolve(control, rule->targets.items, rule->targets.count, &matches))
		send_spec(control, rule, &matches, build->module);
	match_array_free(&matches);
	request = control_request(control, KTRAIL_CMD_RESUME);
	request_add_string(request, KTRAIL_A_MODULE, build->module);
	control_call(control, "let a module load", request, NULL, NULL);
}
