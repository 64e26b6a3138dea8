// SPDX-License-Identifier: GPL-2.0
/* Resolves `current`, and the names of global and static variables. */
#include "base/message.h"
#include "values/operand.h"

void scope_depend(const struct scope *scope, const char *module)
{
	const struct ktrail_build *build = *module ? library_build(scope->library, module) : NULL;

	if (build)
		code_depend(scope->code, build);
}

static void evaluate_current(const struct scope *scope, struct operand *operand)
{
	struct typeset *kernel = library_types(scope->library, "");
	struct type task = type_builtin("void");

	if (kernel)
		type_find(kernel, "task_struct", BTF_KIND_STRUCT, &task);
	*operand =
		operand_computed(type_pointer(task), code_leaf(scope->code, KTRAIL_OP_CURRENT, 0));
}

static void find_type(struct library *library, struct variable *variable)
{
	if (variable->type_sought)
		return;
	variable->type_sought = true;
	variable->type = type_builtin("void");
	if (!*variable->module &&
	    (!strcmp(variable->name, "jiffies") || !strcmp(variable->name, "jiffies_64")))
		variable->type = type_builtin("unsigned long");
	else if (!(variable->per_cpu =
			   library_is_per_cpu(library, variable->module, variable->name)))
		library_find_variable(library, variable->module, variable->name, &variable->type);
}

/* The widest integer that fits it. */
static struct type guess_type(const struct variable *variable)
{
	if (!variable->size || variable->size >= sizeof(uint64_t))
		return type_builtin("s64");
	if (variable->size >= sizeof(uint32_t))
		return type_builtin("s32");
	return type_builtin(variable->size >= sizeof(uint16_t) ? "s16" : "s8");
}

static int refuse_per_cpu(const struct scope *scope, const struct term *term)
{
	return problem_set(scope->problem, term->at,
			   "'%s' is a per-CPU variable, and ktrail cannot read those", term->text);
}

static int take_variable(const struct scope *scope, const struct term *term,
			 struct variable *variable, struct operand *operand)
{
	if (variable->count > 1) {
		problem_set(scope->problem, term->at, "%u variables are called '%s'",
			    variable->count, variable->name);
		buffer_puts(&scope->problem->hint,
			    *variable->where ?
				    "cast its address, as in *(int *)0xffffffff82c079c0" :
				    "name its module, as in MODULE::NAME");
		return -1;
	}
	find_type(scope->library, variable);
	if (variable->per_cpu)
		return refuse_per_cpu(scope, term);
	*operand = (struct operand){ variable->type, STORED, .name = variable->name };
	operand->guessed = type_class(variable->type) == TYPE_VOID;
	if (operand->guessed)
		operand->type = guess_type(variable);
	operand->node = *variable->module ?
				code_variable(scope->code, variable->module, variable->name) :
				code_constant(scope->code, variable->address);
	scope_depend(scope, variable->module);
	return 0;
}

/* Where a function's parameters are not known, the user may have meant one of those. */
static void announce(const struct scope *scope, const struct term *term, struct variable *variable)
{
	if (variable->announced || !scope->prototype->guess_reason || scope->nameless ||
	    strchr(term->text, ':') || !strcmp(variable->module, scope->module))
		return;
	variable->announced = true;
	msg_status("taking '%s' for the variable in %s", variable->name,
		   *variable->module ? variable->module : "vmlinux");
}

int evaluate_variable(const struct scope *scope, struct term *term, struct operand *operand)
{
	const struct module_types *module_types = library_module(scope->library, scope->module);

	if (term->is_parameter)
		return NO_VARIABLE;
	if (!strcmp(term->text, "current")) {
		evaluate_current(scope, operand);
		return 0;
	}
	if (term->global.module_types != module_types) {
		term->global.module_types = module_types;
		term->global.variable =
			facts_variable(scope->facts, scope->library, scope->module, term->text);
	}
	if (!term->global.variable)
		return library_is_per_cpu(scope->library, "", term->text) ?
			       refuse_per_cpu(scope, term) :
			       NO_VARIABLE;
	announce(scope, term, term->global.variable);
	return take_variable(scope, term, term->global.variable, operand);
}
