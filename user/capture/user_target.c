// SPDX-License-Identifier: GPL-2.0
/* Targets of the form u:BINARY:SYMBOL. */
#include "capture/user_target.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "symbols/locate.h"
#include "symbols/probe.h"

/* What throws an exception, ends a thread, or takes a backtrace. */
static const char *const unwinders[] = { "_Unwind_RaiseException", "_Unwind_ForcedUnwind",
					 "_Unwind_Backtrace" };

bool target_is_user(const char *text)
{
	return !strncmp(text, KTRAIL_USER_PREFIX, strlen(KTRAIL_USER_PREFIX));
}

static const char *symbol_of(const char *text)
{
	const char *binary = text + strlen(KTRAIL_USER_PREFIX), *colon = strchr(binary, ':');

	return colon && colon != binary && colon[1] ? colon + 1 : NULL;
}

int user_target_parse(string_array *targets, const char *text)
{
	if (!symbol_of(text))
		return msg_error(
			"'%.100s' is not a target: write u:BINARY:SYMBOL, as in u:libc:fopen",
			text);
	array_push(targets, xstrdup(text));
	return 0;
}

static bool has_probe(const struct rule *rule, const char *path, uint64_t offset, bool unwinder)
{
	for (size_t i = 0; i < rule->probes.count; i++) {
		const struct user_probe *probe = &rule->probes.items[i];

		if (probe->offset == offset && (probe->role == KTRAIL_ROLE_UNWIND) == unwinder &&
		    !strcmp(probe->path, path))
			return true;
	}
	return false;
}

static void add_probe(struct rule *rule, const struct probe_sites *found,
		      const struct probe_site *site, enum ktrail_role role)
{
	if (!has_probe(rule, found->path, site->offset, role == KTRAIL_ROLE_UNWIND))
		array_push(&rule->probes,
			   (struct user_probe){ xstrdup(found->path), xstrdup(found->module),
						xstrdup(site->name), site->offset, role });
}

static uint32_t traced_process(const struct rule *rule)
{
	return rule->whom.pids.count ? rule->whom.pids.items[0] :
	       rule->whom.tids.count ? rule->whom.tids.items[0] :
				       0;
}

static int guard_unwinders(struct rule *rule, const char *binary, uint32_t pid)
{
	int status = 0;

	for (size_t i = 0; !status && i < ARRAY_SIZE(unwinders); i++) {
		struct probe_sites found;

		status = probe_find(&found, binary, unwinders[i], pid, true);
		for (size_t j = 0; !status && j < found.sites.count; j++)
			add_probe(rule, &found, &found.sites.items[j], KTRAIL_ROLE_UNWIND);
		probe_sites_release(&found);
	}
	return status;
}

static void explain_entry_only(const char *target, const struct probe_sites *found, size_t count)
{
	if (found->go)
		msg_status("'%s': Go moves its stacks, so only entries are recorded", target);
	else if (count)
		msg_status(
			"'%s': of %zu function%s that cannot take a return probe, only entries are recorded",
			target, count, plural(count));
}

/* Returns whether it needs return probes, or -1. */
static int resolve(struct rule *rule, const char *target)
{
	const char *symbol = symbol_of(target), *start = target + strlen(KTRAIL_USER_PREFIX);
	char *binary = xstrndup(start, symbol - 1 - start);
	struct probe_sites found;
	size_t entry_only = 0;
	int status = probe_find(&found, binary, symbol, traced_process(rule), false);

	if (!status && found.sites.count > KTRAIL_MAX_UPROBES)
		status = msg_error("'%s' matches %zu functions, and the limit is %d; narrow it",
				   target, found.sites.count, KTRAIL_MAX_UPROBES);
	for (size_t i = 0; !status && i < found.sites.count; i++) {
		const struct probe_site *site = &found.sites.items[i];

		entry_only += site->entry_only;
		add_probe(rule, &found, site,
			  site->entry_only || rule->entry_only ? KTRAIL_ROLE_ENTRY_ONLY :
								 KTRAIL_ROLE_CALL);
	}
	if (!status && !rule->entry_only) {
		explain_entry_only(target, &found, entry_only);
		if (entry_only < found.sites.count)
			status = guard_unwinders(rule, binary, traced_process(rule)) ?: 1;
	}
	probe_sites_release(&found);
	free(binary);
	return status;
}

static bool is_elf(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	unsigned char head[EI_NIDENT];
	bool elf = fd >= 0 && read(fd, head, sizeof(head)) == sizeof(head) &&
		   !memcmp(head, ELFMAG, SELFMAG) && head[EI_CLASS] == ELFCLASS64;

	if (fd >= 0)
		close(fd);
	return elf;
}

static int guard_if_present(struct rule *rule, const char *name)
{
	char *path = strchr(name, '/') ? xstrdup(name) : NULL;
	int status;

	if (!path && traced_process(rule))
		path = locate_mapped(name, traced_process(rule));
	if (!path)
		path = locate_installed(name);
	status = path && is_elf(path) ? guard_unwinders(rule, path, 0) : 0;
	free(path);
	return status;
}

int user_targets_resolve(struct rule *rule)
{
	char program[32];
	int returns = 0;

	for (size_t i = 0; returns >= 0 && i < rule->user_targets.count; i++)
		returns |= resolve(rule, rule->user_targets.items[i]);
	if (returns <= 0)
		return returns < 0 ? -1 : 0;
	/* A program may also have an unwinder of its own, linked in. */
	snprintf(program, sizeof(program), "/proc/%u/exe", traced_process(rule));
	return guard_if_present(rule, "libgcc_s")	   ?:
		       guard_if_present(rule, "libunwind") ?:
		       guard_if_present(rule, rule->cmd ? rule->cmd[0] : program);
}

static int send_probe(struct control *control, const struct user_probe *probe)
{
	int status, fd = open(probe->path, O_RDONLY | O_CLOEXEC);
	char *name = xstrndup(probe->name, KTRAIL_MAX_TARGET_LEN);
	struct nl_msg *request;

	if (fd < 0) {
		free(name);
		return msg_errno("cannot open '%s'", probe->path);
	}
	request = control_request(control, KTRAIL_CMD_ADD_UPROBE);
	request_add_u32(request, KTRAIL_A_FILE_FD, fd);
	request_add_u64(request, KTRAIL_A_ADDRESS, probe->offset);
	request_add_string(request, KTRAIL_A_NAME, name);
	request_add_string(request, KTRAIL_A_MODULE, probe->module);
	request_add_u32(request, KTRAIL_A_ROLE, probe->role);
	status = control_call(control, "add a user function", request, NULL, NULL);
	close(fd);
	free(name);
	return status;
}

int user_probes_send(struct control *control, const struct rule *rule)
{
	for (size_t i = 0; i < rule->probes.count; i++)
		if (send_probe(control, &rule->probes.items[i]))
			return -1;
	return 0;
}
