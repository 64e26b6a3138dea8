// SPDX-License-Identifier: GPL-2.0
/* Takes in a rule's programs, and turns the names that they are bound to into labels. */
#include <linux/slab.h>
#include <net/genetlink.h>

#include "control/program.h"
#include "core/error.h"
#include "core/program.h"
#include "symbols/label.h"
#include "symbols/layout.h"
#include "trace/hooks.h"

#define MOST_BYTES (64U << 20)

/* A BIND request. */
struct binding {
	struct list_head list;
	char module[MODULE_NAME_LEN + 1];
	bool target;
	int size;
	struct nlattr attrs[];
};

static int charge(struct kt_programs *programs, u32 size, struct netlink_ext_ack *ack)
{
	if (size > MOST_BYTES - programs->size)
		return kt_fail(ack, -E2BIG, "a rule's programs and their names exceed 64 MiB");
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
	program->result = given->result;
	memcpy(program->steps, given->steps, size);
	return 0;
}

/* The array doubles whenever it is full. */
static int make_room(struct kt_programs *programs)
{
	struct kt_program **all;

	if (programs->count & (programs->count - 1))
		return 0;
	all = kvmalloc_array(2 * programs->count ?: 1, sizeof(*all), GFP_KERNEL);
	if (!all)
		return -ENOMEM;
	if (programs->count)
		memcpy(all, programs->all, programs->count * sizeof(*all));
	kvfree(programs->all);
	programs->all = all;
	return 0;
}

static int take_layout(struct kt_program *program, const void *bytes, u32 size,
		       struct netlink_ext_ack *ack)
{
	struct kt_layout *layout = size ? kt_layout_get(bytes, size, ack) : NULL;

	if (IS_ERR_OR_NULL(layout))
		return PTR_ERR_OR_ZERO(layout);
	program->layout = layout;
	program->tag = layout->tag;
	return 0;
}

static void free_program(struct kt_program *program)
{
	kt_layout_put(program->layout);
	kvfree(program);
}

int kt_programs_add(struct kt_programs *programs, const struct ktrail_program *given, u32 size,
		    struct netlink_ext_ack *ack)
{
	struct kt_program *program;
	int err;

	if (size < sizeof(*given) || size - sizeof(*given) < given->layout_size)
		return kt_fail(ack, -EINVAL, "a program is cut short");
	if (given->layout_size > KTRAIL_MAX_LAYOUT)
		return kt_fail(ack, -E2BIG,
			       "a layout has over " __stringify(KTRAIL_MAX_LAYOUT) " bytes");
	if (programs->count == KTRAIL_MAX_PROGRAMS)
		return kt_fail(ack, -E2BIG,
			       "a rule has over " __stringify(KTRAIL_MAX_PROGRAMS) " programs");
	size -= sizeof(*given) + given->layout_size;
	program = make_room(programs) ? NULL : kvzalloc(sizeof(*program) + size, GFP_KERNEL);
	if (!program)
		return -ENOMEM;
	err = lay_out(program, given, size, ack);
	err = err ?: kt_program_verify(program, given->text_size, ack);
	err = err ?: take_layout(program, (const u8 *)given->steps + size, given->layout_size, ack);
	err = err ?: charge(programs, size, ack);
	if (err)
		free_program(program);
	else
		programs->all[programs->count++] = program;
	return err;
}

static void note_use(struct kt_programs *programs, const struct kt_program *program, bool target)
{
	programs->has_return_conditions |= target && kt_program_has(program, KTRAIL_PART_RETURN_IF);
	programs->at_entry[target] |= kt_program_has(program, KTRAIL_PART_ENTRY_IF) ||
				      kt_program_has(program, KTRAIL_PART_ENTRY);
	programs->at_return[target] |= program->at_return;
}

static bool has_sound_indexes(const struct kt_programs *programs, const struct nlmsghdr *request)
{
	const struct nlattr *attr;
	bool any = false;
	int left;

	nlmsg_for_each_attr(attr, request, GENL_HDRLEN, left) {
		if (nla_type(attr) == KTRAIL_A_INDEX ? nla_get_u32(attr) >= programs->count :
						       nla_type(attr) == KTRAIL_A_NAME && !any)
			return false;
		any |= nla_type(attr) == KTRAIL_A_INDEX;
	}
	return any;
}

int kt_programs_bind(struct kt_programs *programs, const struct nlmsghdr *request,
		     struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	const int size = nlmsg_attrlen(request, GENL_HDRLEN);
	const bool target = !attrs[KTRAIL_A_BENEATH];
	const struct kt_program *program = NULL;
	const struct nlattr *attr;
	struct binding *binding;
	int left;

	if (!has_sound_indexes(programs, request))
		return kt_fail(ack, -EINVAL, "there is no such program to bind");
	if (attrs[KTRAIL_A_NAME]) {
		if (charge(programs, sizeof(*binding) + size, ack))
			return -E2BIG;
		binding = kvzalloc(sizeof(*binding) + size, GFP_KERNEL);
		if (!binding)
			return -ENOMEM;
		if (attrs[KTRAIL_A_MODULE])
			strscpy(binding->module, nla_data(attrs[KTRAIL_A_MODULE]),
				sizeof(binding->module));
		binding->target = target;
		binding->size = size;
		memcpy(binding->attrs, nlmsg_attrdata(request, GENL_HDRLEN), size);
		list_add_tail(&binding->list, &programs->bindings);
	} else {
		programs->fallback[target] = programs->all[nla_get_u32(attrs[KTRAIL_A_INDEX])];
	}
	/* A message takes the slow path anyway, so its values need not keep a graph off the fast one. */
	nlmsg_for_each_attr(attr, request, GENL_HDRLEN, left) {
		if (nla_type(attr) == KTRAIL_A_INDEX)
			program = programs->all[nla_get_u32(attr)];
		if (nla_type(attr) == KTRAIL_A_NAME ?
			    target || !kt_hooks_is_message(nla_data(attr)) :
			    nla_type(attr) == KTRAIL_A_INDEX && !attrs[KTRAIL_A_NAME])
			note_use(programs, program, target);
	}
	return 0;
}

static int assign(struct kt_programs *programs, const struct kt_program *program, bool target,
		  u32 label)
{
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
	programs->by_label[target][label] = program;
	return 0;
}

static int apply(struct kt_programs *programs, const struct binding *binding)
{
	const struct kt_program *program = NULL;
	const struct nlattr *attr;
	int left, label, err = 0;

	nla_for_each_attr(attr, binding->attrs, binding->size, left) {
		if (nla_type(attr) == KTRAIL_A_INDEX)
			program = programs->all[nla_get_u32(attr)];
		if (err || nla_type(attr) != KTRAIL_A_NAME)
			continue;
		label = kt_label_intern(nla_data(attr), binding->module);
		err = label < 0 ? label : assign(programs, program, binding->target, label);
	}
	return err;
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
	u32 i;

	forget_labels(programs);
	list_for_each_entry(binding, &programs->bindings, list) {
		int err = apply(programs, binding);

		if (err)
			return err;
		cond_resched();
	}
	for (i = 0; i < programs->count; i++) {
		if (programs->all[i]->layout)
			programs->all[i]->layout->started = true;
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
		free_program(programs->all[--programs->count]);
	kvfree(programs->all);
	forget_labels(programs);
}
