// SPDX-License-Identifier: GPL-2.0
/* Says why a target cannot be hooked, and what may have been meant. */
#include "control/explain.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/suggest.h"
#include "control/resolve.h"
#include "os/kernel.h"
#include "os/modules.h"

static const char *syscall_name(const char *symbol)
{
	const char *found = strstr(symbol, "sys_");

	return found ? found + strlen("sys_") : symbol;
}

static const match_array *candidates(struct explainer *explainer, bool syscalls)
{
	match_array *pool = syscalls ? &explainer->syscalls : &explainer->functions;
	char *everything = syscalls ? "sys:*" : "*";

	if (!pool->count)
		targets_resolve(explainer->control, &everything, 1, pool);
	return pool;
}

/* Prints near names, from the kernel and all modules or from the syscalls. */
static void suggest(struct explainer *explainer, const char *target)
{
	bool syscall = target_is_syscall(target);
	const match_array *pool = candidates(explainer, syscall);
	struct suggestions near = { .typed = target_pattern(target) };

	for (size_t i = 0; i < pool->count; i++) {
		const char *name = pool->items[i].name;

		if (pool->items[i].hookable)
			suggest_consider(&near, syscall ? syscall_name(name) : name);
	}
	suggest_print(&near, syscall ? "sys:" : "");
}

static bool is_syscall(struct explainer *explainer, const char *name)
{
	const match_array *pool = candidates(explainer, true);

	for (size_t i = 0; i < pool->count; i++)
		if (!strcmp(syscall_name(pool->items[i].name), name))
			return true;
	return false;
}

static bool is_program(const char *name)
{
	char *folders = xstrdup(getenv("PATH") ?: ""), *rest = folders, *folder;
	bool found = false;

	while (!found && (folder = strsep(&rest, ":"))) {
		char *path = xasprintf("%s/%s", folder, name);

		found = *folder && !access(path, X_OK);
		free(path);
	}
	free(folders);
	return found;
}

/* People write "read" or "sys_read" for the syscall, and forget the "--" before a command. */
static bool hint_at_another_kind(struct explainer *explainer, const char *name)
{
	bool syscall = is_syscall(explainer, syscall_name(name));
	bool program = explainer->takes_command && is_program(name);

	if (syscall)
		msg_hint("for the syscall, write sys:%s", syscall_name(name));
	if (program)
		msg_hint("to trace the program %s while it runs, put '--' before it", name);
	return syscall || program;
}

static void explain_unknown(struct explainer *explainer, const char *target)
{
	const char *pattern = target_pattern(target);

	if (target_is_syscall(target)) {
		msg_error("there is no syscall '%s'", pattern);
		suggest(explainer, target);
		msg_hint("ktrail list 'sys:*' shows them all");
		return;
	}
	if (pattern == target)
		msg_error("no function '%s' in the kernel or its loaded modules", target);
	else
		msg_error("no function '%s' in %.*s", pattern, (int)(pattern - target - 1), target);
	if (pattern == target && hint_at_another_kind(explainer, target))
		return;
	suggest(explainer, target);
	msg_hint("if it is spelt right, it is a macro or was inlined everywhere: hook a caller");
	msg_hint("an inlined function is a target only where its debug data is installed");
	if (pattern == target)
		msg_hint("for a module that is not loaded yet, write MODULE:%s", target);
}

static void explain_absent_module(const char *target)
{
	char *module = target_module(target);

	if (modules_built_in(module)) {
		msg_error("'%s': %s is built into this kernel, not a module", target, module);
		msg_hint("leave out '%s:', and name its functions", module);
	} else if (module_installed(module)) {
		msg_error("'%s': module %s is not loaded", target, module);
		msg_hint("load it with 'modprobe %s' to list its functions", module);
	} else {
		msg_error("'%s': no module %s is loaded or installed", target, module);
	}
	free(module);
}

static void suggest_tracepoints(struct explainer *explainer, const char *name)
{
	struct suggestions near = { .typed = name };
	char *everything = KTRAIL_TRACEPOINT_PREFIX "*";
	match_array all = { 0 };

	targets_resolve(explainer->control, &everything, 1, &all);
	for (size_t i = 0; i < all.count; i++)
		suggest_consider(&near, target_pattern(all.items[i].name));
	suggest_print(&near, KTRAIL_TRACEPOINT_PREFIX);
	match_array_free(&all);
}

static void explain_tracepoint(struct explainer *explainer, const char *target)
{
	const char *name = target_pattern(target);

	msg_error("no tracepoint matches '%s'", target);
	if (!strncmp(name, "sys_enter_", strlen("sys_enter_")) ||
	    !strncmp(name, "sys_exit_", strlen("sys_exit_")))
		msg_hint("tracefs makes those events itself; for the syscall, write sys:%s",
			 strchr(name + strlen("sys_"), '_') + 1);
	else if (tracepoint_exists(explainer->control, NULL, name))
		msg_hint("it is in another system; t:%s finds it in any", name);
	else if (!target_is_glob(name))
		suggest_tracepoints(explainer, name);
	msg_hint("ktrail list 't:*' shows them all");
}

/* People write a tracepoint as perf and tracefs do. */
static bool explain_as_tracepoint(struct explainer *explainer, const char *target)
{
	char *system = target_module(target);
	bool is = !target_is_syscall(target) &&
		  tracepoint_exists(explainer->control, system, target_pattern(target));

	if (is) {
		msg_error("'%s' is a tracepoint, not a function", target);
		msg_hint("write t:%s", target);
	}
	free(system);
	return is;
}

static bool names_own_module(const char *target)
{
	return !strncmp(target, KTRAIL_MODULE ":", strlen(KTRAIL_MODULE ":"));
}

void explain(struct explainer *explainer, const char *target, const struct finding *finding)
{
	if (finding->own || names_own_module(target)) {
		msg_error("'%s' is part of ktrail, which never traces itself", target);
	} else if (finding->absent_module) {
		explain_absent_module(target);
	} else if (target_is_tracepoint(target)) {
		explain_tracepoint(explainer, target);
	} else if (!finding->count && !finding->function &&
		   explain_as_tracepoint(explainer, target)) {
		return;
	} else if (target_is_glob(target) && finding->count) {
		msg_error("'%s' matches only functions that cannot be hooked (notrace)", target);
	} else if (target_is_glob(target)) {
		msg_error("no function matches '%s'", target);
		msg_hint("a glob must match the whole name, as in '*read*'");
	} else if (finding->count) {
		msg_error("'%s' exists but cannot be hooked: it has no ftrace hook site", target);
		msg_hint(
			"it is notrace, noinstr, init code or assembly: hook a caller or a callee");
	} else if (finding->function) {
		msg_error("'%s' exists but cannot be hooked under that name", target);
		msg_hint("it is notrace or init code, or an alias that kernel.kptr_restrict hides");
	} else if (finding->symbol) {
		msg_error("'%s' is data, not a function", target);
	} else {
		explain_unknown(explainer, target);
	}
}

void explainer_release(struct explainer *explainer)
{
	match_array_free(&explainer->functions);
	match_array_free(&explainer->syscalls);
}
