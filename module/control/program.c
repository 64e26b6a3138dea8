// SPDX-License-Identifier: GPL-2.0
/* Takes in a rule's programs, and turns the names that they are bound to into labels. */
#include <linux/slab.h>
#include <net/genetlink.h>

#include "control/program.h"
#include "core/error.h"
#include "core/program.h"
#include "symbols/label.h"

#define MOST_BYTES (32U << 20)

struct binding {
	struct list_head list;
	const struct kt_program *program;
	bool target;
	u32 size;
	char names[]; /* the module's, then the functions', each ended by a zero */
};

static int charge(struct kt_programs *programs, u32 size, struct netlink_ext_ack *ack)
{
	if (size > MOST_BYTES - programs->size)
		return kt_fail(ack, -E2BIG, "a rule's programs and their names exceed 32 MiB");
	programs->size += size;
	return 0;
}

static int lay_out(struct kt_program *program, const struct ktrail_program *given, u32 size,
		   struct netlink_ext_ack *ack)
{
	u32 steps = 0;
	int part;

	for (part = 0; part < KTRAIL_PARTS; part++) {
		program->parts[part] = program->steps + steps;
		steps += given->counts[part];
	}
	if (steps > KTRAIL_MAX_STEPS)
		return kt_fail(ack, -E2BIG,
			       "a program has over " __stringify(KTRAIL_MAX_STEPS) " steps");
	if (size != steps * sizeof(*program->steps) + given->text_size)
		return kt_fail(ack, -EINVAL, "a program's size is not what its head says");
	if (given->effect >= KTRAIL_EFFECTS)
		return kt_fail(ack, -EINVAL, "a program has an unknown effect");
	program->effect = given->effect;
	program->parts[KTRAIL_PARTS] = program->steps + steps;
	program->text = (const u8 *)(program->steps + steps);
	program->tag = given->tag;
	program->result = given->result;
	memcpy(program->steps, given->steps, size);
	return 0;
}

int kt_programs_add(struct kt_programs *programs, const struct nlattr *attr,
		    struct netlink_ext_ack *ack)
{
	const struct ktrail_program *given;
	struct kt_program *program;
	u32 size;
	int err;

	if (!attr || nla_len(attr) < sizeof(*given))
		return kt_fail(ack, -EINVAL, "a program is cut short");
	if (programs->count == KTRAIL_MAX_PROGRAMS)
		return kt_fail(ack, -E2BIG,
			       "a rule has over " __stringify(KTRAIL_MAX_PROGRAMS) " programs");
	if (!programs->all)
		programs->all = kvcalloc(KTRAIL_MAX_PROGRAMS, sizeof(*programs->all), GFP_KERNEL);
	given = nla_data(attr);
	size = nla_len(attr) - sizeof(*given);
	program = programs->all ? kvzalloc(sizeof(*program) + size, GFP_KERNEL) : NULL;
	if (!program)
		return -ENOMEM;
	err = lay_out(program, given, size, ack);
	err = err ?: kt_program_verify(program, given->text_size, ack);
	err = err ?: charge(programs, size, ack);
	if (err)
		kvfree(program);
	else
		programs->all[programs->count++] = program;
	return err;
}

static void add_name(struct binding *binding, const char *name)
{
	const size_t size = strlen(name) + 1;

	memcpy(binding->names + binding->size, name, size);
	binding->size += size;
}

int kt_programs_bind(struct kt_programs *programs, const struct nlmsghdr *request,
		     struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	const struct nlattr *index = attrs[KTRAIL_A_INDEX], *module = attrs[KTRAIL_A_MODULE], *attr;
	const bool target = !attrs[KTRAIL_A_BENEATH];
	const struct kt_program *program;
	struct binding *binding;
	int left;

	if (!index || nla_get_u32(index) >= programs->count)
		return kt_fail(ack, -EINVAL, "there is no such program to bind");
	program = programs->all[nla_get_u32(index)];
	if (attrs[KTRAIL_A_NAME]) {
		if (charge(programs, sizeof(*binding) + request->nlmsg_len, ack))
			return -E2BIG;
		binding = kvzalloc(struct_size(binding, names, request->nlmsg_len), GFP_KERNEL);
		if (!binding)
			return -ENOMEM;
		binding->program = program;
		binding->target = target;
		add_name(binding, module ? nla_data(module) : "");
		nlmsg_for_each_attr(attr, request, GENL_HDRLEN, left) {
			if (nla_type(attr) == KTRAIL_A_NAME)
				add_name(binding, nla_data(attr));
		}
		list_add_tail(&binding->list, &programs->bindings);
	} else {
		programs->fallback[target] = program;
	}
	programs->has_return_conditions |= target && kt_program_has(program, KTRAIL_PART_RETURN_IF);
	programs->at_entry[target] |= kt_program_has(program, KTRAIL_PART_ENTRY_IF) ||
				      kt_program_has(program, KTRAIL_PART_ENTRY);
	programs->at_return[target] |= program->at_return;
	return 0;
}

static int assign(struct kt_programs *programs, const struct binding *binding, u32 label)
{
	const bool target = binding->target;

	if (label >= programs->labels[target]) {
		const u32 count = roundup_pow_of_two(label + 1);
		const struct kt_program **table = kvcalloc(count, sizeof(*table), GFP_KERNEL);

		if (!table)
			return -ENOMEM;
		if (programs->labels[target])
			memcpy(table, programs->by_label[target],
			       programs->labels[target] * sizeof(*table));
		kvfree(programs->by_label[target]);
		programs->by_label[target] = table;
		programs->labels[target] = count;
	}
	programs->by_label[target][label] = binding->program;
	return 0;
}

static void forget_labels(struct kt_programs *programs)
{
	int target;

	for (target = 0; target < 2; target++) {
		kvfree(programs->by_label[target]);
		programs->by_label[target] = NULL;
		programs->labels[target] = 0;
	}
}

/* A label is the same whenever its module loads, so this need not be done again. */
int kt_programs_start(struct kt_programs *programs)
{
	const struct binding *binding;

	forget_labels(programs);
	list_for_each_entry(binding, &programs->bindings, list) {
		const char *module = binding->names, *name = module;

		while ((name += strlen(name) + 1) < binding->names + binding->size) {
			int label = kt_label_intern(name, module);
			int err = label < 0 ? label : assign(programs, binding, label);

			if (err)
				return err;
		}
		cond_resched();
	}
	return 0;
}

void kt_programs_mark_labels(const struct kt_programs *programs)
{
	u32 target, label;

	for (target = 0; target < 2; target++) {
		for (label = 0; label < programs->labels[target]; label++) {
			if (programs->by_label[target][label])
				kt_label_mark(label);
		}
	}
}

void kt_programs_free(struct kt_programs *programs)
{
	struct binding *binding, *next;

	list_for_each_entry_safe(binding, next, &programs->bindings, list)
		kvfree(binding);
	while (programs->count)
		kvfree(programs->all[--programs->count]);
	kvfree(programs->all);
	forget_labels(programs);
}
