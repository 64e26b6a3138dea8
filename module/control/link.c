// SPDX-License-Identifier: GPL-2.0
/* Gives programs the addresses of modules' variables, and marks those that are for another build. */
#include "control/link.h"
#include "control/program.h"
#include "core/lock.h"
#include "core/rule.h"
#include "symbols/build_id.h"
#include "symbols/variable.h"

/* The programs of one module come one after another, so this remembers the last that was sought. */
struct linker {
	const char *name;
	const struct kt_object *object; /* NULL if it is not loaded */
	struct ktrail_build build;
};

static const struct kt_object *find_loaded(struct linker *linker, const char *name)
{
	const struct kt_object *object;

	if (!strcmp(linker->name, name))
		return linker->object;
	linker->name = name;
	linker->object = NULL;
	kt_for_each_object(object) {
		if (object->module && !strcmp(object->module->name, name))
			linker->object = object;
	}
	if (linker->object)
		kt_module_build(linker->object->module, &linker->build);
	return linker->object;
}

static bool is_same_build(const struct ktrail_build *a, const struct ktrail_build *b)
{
	return !memcmp(a->id, b->id, sizeof(a->id));
}

static void link_variable(struct linker *linker, const struct kt_program *program,
			  struct ktrail_step *step)
{
	const char *module = (const char *)program->text + step->size;
	struct kt_variable variable = {};

	if (find_loaded(linker, module))
		kt_variable_find(&variable, linker->object, module + strlen(module) + 1);
	WRITE_ONCE(step->operand, variable.count == 1 ? variable.address : 0);
}

static void link_program(struct linker *linker, struct kt_program *program)
{
	struct ktrail_step *step;
	bool stale = false;
	u32 i;

	for (i = 0; i < program->build_count; i++)
		stale |= find_loaded(linker, program->builds[i].module) &&
			 !is_same_build(&program->builds[i], &linker->build);
	if (stale != program->stale)
		kt_program_set_stale(program, stale);
	for (step = program->steps; program->has_variables && step < program->parts[KTRAIL_PARTS];
	     step++) {
		if (step->op == KTRAIL_OP_VARIABLE)
			link_variable(linker, program, step);
	}
}

void kt_programs_link(struct kt_programs *programs, u32 first)
{
	struct linker linker = { .name = "" };

	lockdep_assert_held(&kt_lock);
	for (; first < programs->count; first++) {
		link_program(&linker, programs->all[first]);
		if (programs->all[first]->has_variables)
			cond_resched();
	}
}

void kt_link_rules(void)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, kt_rules_known, left)
		kt_programs_link(&rule->programs, 0);
}

bool kt_programs_outdated(const struct kt_programs *programs, const struct ktrail_build *build)
{
	u32 index, i;

	for (index = programs->count; index--;) {
		const struct kt_program *program = programs->all[index];

		for (i = 0; i < program->build_count; i++) {
			if (!strcmp(program->builds[i].module, build->module))
				return !is_same_build(&program->builds[i], build);
		}
	}
	return false;
}
