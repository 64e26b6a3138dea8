// SPDX-License-Identifier: GPL-2.0
/* Targets: what the user typed to choose functions, and which symbols that means. */
#include <linux/glob.h>
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "arch.h"
#include "core/error.h"
#include "core/lock.h"
#include "symbols/index.h"
#include "symbols/object.h"
#include "symbols/target.h"
#include "uapi/ktrail.h"
#include "uapi/ktrail_syscalls.h"

static int split(struct kt_target *target, char *parts, struct netlink_ext_ack *ack)
{
	const size_t prefix = str_has_prefix(parts, KTRAIL_TRACEPOINT_PREFIX);
	char *colon = strchr(parts += prefix, ':');

	target->tracepoint = prefix;
	target->pattern = colon ? colon + 1 : parts;
	if (!*target->pattern || colon == parts || strchr(target->pattern, ':'))
		return kt_fail(ack, -EINVAL,
			       "a target is NAME, MODULE:NAME, sys:NAME or t:[SYSTEM:]NAME");
	if (colon)
		*colon = '\0';
	if (colon && target->tracepoint) {
		target->system = parts;
	} else if (colon) {
		target->syscall = !strcmp(parts, "sys");
		strreplace(parts, '-', '_');
		target->module = target->syscall ? "vmlinux" : parts;
	}
	if (target->syscall)
		target->pattern = ktrail_syscall_function(target->pattern);
	target->glob = strpbrk(target->pattern, "*?[");
	return 0;
}

int kt_target_add(struct list_head *targets, const char *text, struct netlink_ext_ack *ack)
{
	const size_t size = strlen(text) + 1;
	struct kt_target *target;
	int err;

	if (size > KTRAIL_MAX_TARGET_LEN + 1)
		return kt_fail(ack, -E2BIG,
			       "a target is over " __stringify(
				       KTRAIL_MAX_TARGET_LEN) " bytes long");
	target = kzalloc(struct_size(target, text, 2 * size), GFP_KERNEL);
	if (!target)
		return -ENOMEM;
	memcpy(target->text, text, size);
	err = split(target, memcpy(target->text + size, text, size), ack);
	if (err)
		kfree(target);
	else
		list_add_tail(&target->list, targets);
	return err;
}

/* Appends one that covers nothing. */
int kt_target_add_name(struct list_head *targets, const char *text)
{
	const size_t size = strlen(text) + 1;
	struct kt_target *target = kzalloc(struct_size(target, text, size), GFP_KERNEL);

	if (!target)
		return -ENOMEM;
	memcpy(target->text, text, size);
	list_add_tail(&target->list, targets);
	return 0;
}

bool kt_target_is_listed(const struct list_head *targets, const char *text)
{
	const struct kt_target *target;

	list_for_each_entry(target, targets, list) {
		if (!strcmp(target->text, text))
			return true;
	}
	return false;
}

void kt_target_free_all(struct list_head *targets)
{
	struct kt_target *target, *next;

	list_for_each_entry_safe(target, next, targets, list)
		kfree(target);
	INIT_LIST_HEAD(targets);
}

bool kt_target_covers(const struct kt_target *target, const struct kt_object *object)
{
	if (!target->module)
		return target->pattern;
	return glob_match(target->module, object->module ? object->module->name : "vmlinux");
}

static bool exists(const struct kt_symbols *symbols, const char *name)
{
	u32 at;

	for (at = kt_symbols_bucket(symbols, name); at; at = symbols->all[at - 1].next) {
		if (!strcmp(kt_symbol_name(symbols, &symbols->all[at - 1]), name))
			return true;
	}
	return false;
}

/*
 * The system call that the function @name is the entry of, or NULL. One without arguments has no
 * wrapper, only aliases, and the kernel may know it by the name of its body.
 */
static const char *syscall_of(const struct kt_symbols *symbols, const char *name)
{
	static const char *const prefixes[] = { KT_ARCH_SYSCALL_PREFIXES };
	char wrapper[64];
	size_t i, skip;

	if (name[0] != '_')
		return NULL;
	for (i = 0; i < ARRAY_SIZE(prefixes); i++) {
		skip = str_has_prefix(name, prefixes[i]);
		if (skip)
			return name + skip;
	}
	skip = str_has_prefix(name, "__do_sys_");
	if (!skip || strchr(name, '.'))
		return NULL;
	snprintf(wrapper, sizeof(wrapper), "%s%s", prefixes[0], name + skip);
	return exists(symbols, wrapper) ? NULL : name + skip;
}

/* A tracepoint does not know its system, but its event in tracefs does. */
static bool is_in_system(const char *system, const char *name)
{
	struct trace_event_file *file = trace_get_event_file(NULL, system, name);

	if (!IS_ERR(file))
		trace_put_event_file(file);
	return !IS_ERR(file);
}

static bool matches(const struct kt_target *target, const struct kt_symbols *symbols,
		    const char *name)
{
	static char stem[KSYM_NAME_LEN]; /* under kt_lock */
	const char *dot;

	if (target->tracepoint) {
		name += strlen(KTRAIL_TRACEPOINT_PREFIX);
		return glob_match(target->pattern, name) &&
		       (!target->system || is_in_system(target->system, name));
	}
	if (target->syscall) {
		name = syscall_of(symbols, name);
		return name && glob_match(target->pattern, name);
	}
	if (glob_match(target->pattern, name))
		return true;
	dot = strchr(name, '.');
	if (!dot || target->exact)
		return false;
	strscpy(stem, name, min_t(size_t, dot - name + 1, sizeof(stem)));
	return glob_match(target->pattern, stem);
}

struct kt_symbol *kt_target_next(const struct kt_target *target, const struct kt_object *object,
				 u32 *cursor)
{
	const struct kt_symbols *symbols = &object->symbols;
	const bool scan = target->glob || target->syscall || target->tracepoint;

	lockdep_assert_held(&kt_lock);
	for (;;) {
		struct kt_symbol *symbol;
		u32 at;

		if (scan)
			at = *cursor < symbols->count ? *cursor + 1 : 0;
		else if (*cursor)
			at = symbols->all[*cursor - 1].next;
		else
			at = kt_symbols_bucket(symbols, target->pattern);
		if (!at)
			return NULL;
		*cursor = at;
		symbol = &symbols->all[at - 1];
		if (symbol->tracepoint == target->tracepoint &&
		    matches(target, symbols, kt_symbol_name(symbols, symbol)))
			return symbol;
	}
}

static unsigned int count_in(const struct kt_target *target, const struct kt_object *object,
			     bool hookable)
{
	const struct kt_symbol *symbol;
	unsigned int count = 0;
	u32 cursor = 0;

	if (!object->symbols.buckets || !kt_target_covers(target, object))
		return 0;
	while ((symbol = kt_target_next(target, object, &cursor)))
		count += symbol->site || !hookable;
	return count;
}

unsigned int kt_target_count(const struct kt_target *target)
{
	const struct kt_object *object;
	unsigned int count = 0;

	kt_for_each_object(object)
		count += count_in(target, object, true);
	return count;
}

const struct kt_object *kt_target_home(const struct kt_target *target)
{
	const struct kt_object *object;

	kt_for_each_object(object) {
		if (count_in(target, object, true))
			return object;
	}
	return NULL;
}

int kt_target_check(const struct kt_target *target, struct netlink_ext_ack *ack)
{
	bool loaded = false, named = false;
	struct kt_object *object;

	kt_for_each_object(object) {
		if (!kt_target_covers(target, object))
			continue;
		if (kt_object_index(object))
			return -ENOMEM;
		loaded = true;
	}
	if (!loaded || kt_target_home(target))
		return 0;
	kt_for_each_object(object)
		named |= count_in(target, object, false);
	if (named)
		return kt_fail(
			ack, -EINVAL,
			"the function has no hook site (notrace); `ktrail list` shows what can be hooked");
	return kt_fail(
		ack, -EINVAL,
		"no such function (misspelt, or inlined everywhere); `ktrail list` shows what can be hooked");
}
