// SPDX-License-Identifier: GPL-2.0
/* Parses targets of the form u:BINARY:SYMBOL, and sends their uprobes to the module. */
#include "control/user_target.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "control/user_sites.h"
#include "symbols/probes/probe.h"

#define NAMES_SHOWN 4

/* Some of a target's functions, for a message. */
struct sample {
	size_t count;
	struct buffer names;
};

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

static void add_to(struct sample *sample, const char *name)
{
	if (sample->count++ < NAMES_SHOWN)
		buffer_printf(&sample->names, "%s%s", sample->names.length ? ", " : "", name);
	else if (sample->count == NAMES_SHOWN + 1)
		buffer_puts(&sample->names, ", ...");
}

static int explain(const char *target, size_t all, struct sample *entry_only,
		   struct sample *left_out)
{
	if (left_out->count == all)
		return msg_error("'%s': a uprobe cannot safely go on the first instruction of %s",
				 target, buffer_string(&left_out->names));
	if (left_out->count)
		msg_status("'%s': leaving out %s function%s that a uprobe cannot safely go on (%s)",
			   target, format_count(left_out->count).text, plural(left_out->count),
			   buffer_string(&left_out->names));
	if (entry_only->count)
		msg_status("'%s': only entries, with no duration, of %s function%s whose returns "
			   "cannot be caught safely (%s)",
			   target, format_count(entry_only->count).text, plural(entry_only->count),
			   buffer_string(&entry_only->names));
	return 0;
}

static int add_functions(struct user_sites *sites, const char *target, struct probe_sites *found,
			 enum ktrail_role role)
{
	struct binary *binary = user_sites_adopt(sites, found->binary);
	struct sample entry_only = { 0 }, left_out = { 0 };
	int status = 0;

	found->binary = NULL;
	for (size_t i = 0; i < found->sites.count; i++) {
		const struct probe_site *site = &found->sites.items[i];
		enum coverage coverage = user_sites_add(sites, binary, site, role);

		if (coverage == COVER_NOTHING)
			add_to(&left_out, site->name);
		else if (coverage == COVER_ENTRIES && !sites->rule->entry_only)
			add_to(&entry_only, site->name);
	}
	if (role == KTRAIL_ROLE_CALL)
		status = explain(target, found->sites.count, &entry_only, &left_out);
	buffer_free(&entry_only.names);
	buffer_free(&left_out.names);
	return status;
}

static int resolve(struct user_sites *sites, const char *target, enum ktrail_role role)
{
	const char *symbol = symbol_of(target), *start = target + strlen(KTRAIL_USER_PREFIX);
	char *binary = xstrndup(start, symbol - 1 - start);
	struct probe_sites found;
	int status = probe_find(&found, binary, symbol, user_sites_process(sites), false);

	if (!status && found.sites.count > KTRAIL_MAX_UPROBES)
		status = msg_error("'%s' matches %zu functions, and the limit is %d; narrow it",
				   target, found.sites.count, KTRAIL_MAX_UPROBES);
	if (!status)
		status = add_functions(sites, target, &found, role);
	probe_sites_release(&found);
	free(binary);
	return status;
}

static bool records_any(const struct rule *rule)
{
	for (size_t i = 0; i < rule->probes.count; i++)
		if (rule->probes.items[i].name && rule->probes.items[i].role == KTRAIL_ROLE_CALL)
			return true;
	return rule->targets.count;
}

int user_targets_resolve(struct rule *rule)
{
	struct user_sites sites = { rule };
	int status = 0;

	/* Whichever comes first gives a function its role. */
	for (size_t i = 0; !status && i < rule->user_exclusions.count; i++)
		status = resolve(&sites, rule->user_exclusions.items[i], KTRAIL_ROLE_EXCLUDED);
	for (size_t i = 0; !status && i < rule->user_targets.count; i++)
		status = resolve(&sites, rule->user_targets.items[i], KTRAIL_ROLE_CALL);
	user_sites_finish(&sites);
	if (!status && rule->user_targets.count && !records_any(rule))
		return msg_error("--exclude leaves none of the functions that the targets name");
	return status;
}

static int send_probe(struct control *control, const struct user_probe *probe,
		      const struct user_file *file)
{
	struct nl_msg *request = control_request(control, KTRAIL_CMD_ADD_UPROBE);

	request_add_u32(request, KTRAIL_A_FILE_FD, file->fd);
	request_add_u64(request, KTRAIL_A_ADDRESS, probe->offset);
	request_add_u32(request, KTRAIL_A_SITE, probe->site);
	if (probe->name) {
		char *name = xstrndup(probe->name, KTRAIL_MAX_TARGET_LEN);

		request_add_string(request, KTRAIL_A_NAME, name);
		request_add_string(request, KTRAIL_A_MODULE, basename(file->path));
		request_add_u32(request, KTRAIL_A_ROLE, probe->role);
		free(name);
	}
	return control_call(control, "add a user function", request, NULL, NULL);
}

int user_probes_send(struct control *control, const struct rule *rule)
{
	for (size_t i = 0; i < rule->probes.count; i++) {
		const struct user_probe *probe = &rule->probes.items[i];

		if (send_probe(control, probe, &rule->user_files.items[probe->file]))
			return -1;
	}
	return 0;
}
