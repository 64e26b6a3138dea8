// SPDX-License-Identifier: GPL-2.0
/* Takes in a rule's programs, and turns the names that they are bound to into labels. */
#include <linux/slab.h>
#include <net/genetlink.h>

#include "control/link.h"
#include "control/program.h"
#include "control/reload.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/program.h"
#include "core/shadow.h"
#include "symbols/label.h"
#include "symbols/layout.h"
#include "trace/fetch.h"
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
	if (given->builds > KTRAIL_MAX_BUILDS)
		return kt_fail(ack, -E2BIG,
			       "a program has over " __stringify(KTRAIL_MAX_BUILDS) " builds");
	if (size != steps * sizeof(*program->steps) + given->builds * sizeof(*program->builds) +
			    given->text_size)
		return kt_fail(ack, -EINVAL, "a program's size is not what its head says");
	if (given->effect >= KTRAIL_EFFECTS)
		return kt_fail(ack, -EINVAL, "a program has an unknown effect");
	program->effect = given->effect;
	program->parts[KTRAIL_PARTS] = program->steps + steps;
	program->build_count = given->builds;
	program->builds = (const void *)(program->steps + steps);
	program->text = (const u8 *)(program->builds + given->builds);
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

static u8 parts_of(const struct kt_program *program)
{
	u8 parts = 0;
	int part;

	for (part = 0; part < KTRAIL_PARTS; part++)
		parts |= kt_program_has(program, part) << part;
	return parts;
}

static void note_use(struct kt_programs *programs, const struct kt_program *program, bool target)
{
	programs->parts[target] |= parts_of(program);
	programs->has_return_conditions |= target && kt_program_has(program, KTRAIL_PART_RETURN_IF);
	programs->at_entry[target] |= kt_program_has(program, KTRAIL_PART_ENTRY_IF) ||
				      kt_program_has(program, KTRAIL_PART_ENTRY);
	programs->at_return[target] |= program->at_return;
}

int kt_programs_add_result(struct kt_programs *programs)
{
	static const struct ktrail_step steps[] = { { KTRAIL_OP_RESULT }, { KTRAIL_OP_WORD } };
	struct ktrail_program *given = kzalloc(sizeof(*given) + sizeof(steps), GFP_KERNEL);
	int err;

	if (!given)
		return -ENOMEM;
	given->result = KTRAIL_RESULT_UNKNOWN;
	given->counts[KTRAIL_PART_RETURN] = ARRAY_SIZE(steps);
	memcpy(given->steps, steps, sizeof(steps));
	err = kt_programs_add(programs, given, sizeof(*given) + sizeof(steps), NULL);
	kfree(given);
	if (err)
		return err;
	programs->fallback[true] = programs->all[programs->count - 1];
	note_use(programs, programs->fallback[true], true);
	return 0;
}

/* The hot path may be reading the table: it must see the longer one before it sees its length. */
static int reach(struct kt_programs *programs, bool target, u32 label)
{
	const struct kt_program **old = programs->by_label[target], **table;
	u32 count;

	if (label < programs->labels[target])
		return 0;
	count = roundup_pow_of_two(label + 1);
	table = kvcalloc(count, sizeof(*table), GFP_KERNEL);
	if (!table)
		return -ENOMEM;
	if (old)
		memcpy(table, old, programs->labels[target] * sizeof(*table));
	/* Pairs with the address dependency in kt_programs_find(). */
	smp_store_release(&programs->by_label[target], table);
	if (programs->started)
		kt_cpu_sync();
	WRITE_ONCE(programs->labels[target], count);
	kvfree(old);
	return 0;
}

static bool is_in_flight(u32 label)
{
	const struct kt_shadow *shadow;
	unsigned int cursor = 0, depth;

	while ((shadow = kt_shadow_next(&cursor))) {
		for (depth = READ_ONCE(shadow->depth); depth--;) {
			if (READ_ONCE(shadow->labels[depth]) == label)
				return true;
		}
	}
	return false;
}

/*
 * A rule has chosen its paths by the parts that its programs had at the start. And a call that
 * entered under one program may return under the next, which must find as many saved words.
 */
static bool may_replace(const struct kt_programs *programs, const struct binding *binding,
			const struct kt_program *program, u32 label)
{
	const struct kt_program *old = kt_programs_find(programs, label, binding->target);

	if (parts_of(program) & ~programs->parts[binding->target])
		return false;
	return kt_saved_size(program) == kt_saved_size(old) ||
	       (label && kt_reload_is_waiting(programs, binding->module) && !is_in_flight(label));
}

/* With no @name, it is for the functions that have no other. */
static int assign(struct kt_programs *programs, const struct binding *binding,
		  const struct kt_program *program, const char *name)
{
	const int label = name ? kt_label_intern(name, binding->module) : 0;
	const bool target = binding->target;
	int err = label <= 0 ? label : reach(programs, target, label);
	const struct kt_program **slot;

	if (err)
		return err;
	if (programs->started && !may_replace(programs, binding, program, label))
		return -EBUSY;
	if (program->layout)
		program->layout->started = true;
	slot = label ? &programs->by_label[target][label] : &programs->fallback[target];
	/* Pairs with the address dependency in whichever CPU runs it. */
	smp_store_release(slot, program);
	return 0;
}

static int apply(struct kt_programs *programs, const struct binding *binding)
{
	const struct kt_program *program = NULL;
	const struct nlattr *attr;
	bool named = false;
	int left, err = 0;

	nla_for_each_attr(attr, binding->attrs, binding->size, left) {
		if (nla_type(attr) == KTRAIL_A_INDEX)
			program = programs->all[nla_get_u32(attr)];
		if (nla_type(attr) == KTRAIL_A_NAME && (!err || err == -EBUSY))
			err = assign(programs, binding, program, nla_data(attr)) ?: err;
		named |= nla_type(attr) == KTRAIL_A_NAME;
	}
	return named ? err : assign(programs, binding, program, NULL);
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

/* A message takes the slow path anyway, so its values need not keep a graph off the fast one. */
static void note_uses(struct kt_programs *programs, const struct binding *binding)
{
	const struct kt_program *program = NULL;
	const struct nlattr *attr;
	bool named = false;
	int left;

	nla_for_each_attr(attr, binding->attrs, binding->size, left) {
		if (nla_type(attr) == KTRAIL_A_INDEX)
			program = programs->all[nla_get_u32(attr)];
		if (nla_type(attr) != KTRAIL_A_NAME)
			continue;
		named = true;
		if (binding->target || !kt_hooks_is_message(nla_data(attr)))
			note_use(programs, program, binding->target);
	}
	if (!named)
		note_use(programs, program, binding->target);
}

static int keep(struct kt_programs *programs, struct binding *binding, struct netlink_ext_ack *ack)
{
	if (charge(programs, sizeof(*binding) + binding->size, ack))
		return -E2BIG;
	note_uses(programs, binding);
	list_add_tail(&binding->list, &programs->bindings);
	return 0;
}

int kt_programs_bind(struct kt_programs *programs, const struct nlmsghdr *request,
		     struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	const int size = nlmsg_attrlen(request, GENL_HDRLEN);
	struct binding *binding;
	int err;

	if (!has_sound_indexes(programs, request))
		return kt_fail(ack, -EINVAL, "there is no such program to bind");
	binding = kvzalloc(sizeof(*binding) + size, GFP_KERNEL);
	if (!binding)
		return -ENOMEM;
	if (attrs[KTRAIL_A_MODULE])
		strscpy(binding->module, nla_data(attrs[KTRAIL_A_MODULE]), sizeof(binding->module));
	binding->target = !attrs[KTRAIL_A_BENEATH];
	binding->size = size;
	memcpy(binding->attrs, nlmsg_attrdata(request, GENL_HDRLEN), size);
	err = programs->started ? apply(programs, binding) : keep(programs, binding, ack);
	if (err || programs->started)
		kvfree(binding);
	if (err == -EBUSY)
		return kt_fail(ack, err,
			       "some functions have changed too much for a running trace");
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

	forget_labels(programs);
	list_for_each_entry(binding, &programs->bindings, list) {
		int err = apply(programs, binding);

		if (err)
			return err;
		cond_resched();
	}
	kt_programs_link(programs, 0);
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

	if (programs->count)
		kt_reload_resume(programs, NULL);
	list_for_each_entry_safe(binding, next, &programs->bindings, list)
		kvfree(binding);
	while (programs->count)
		free_program(programs->all[--programs->count]);
	kvfree(programs->all);
	forget_labels(programs);
}
