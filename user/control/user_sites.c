// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses the instructions to probe for a rule's user functions.
 *
 * A function is probed at its entry and wherever it, or code that it jumps to, returns. Where it
 * jumps through a pointer or into a library, the instructions after its callers' calls are probed
 * too. Only if it has no known caller is it followed into the library, since every use of what it
 * jumps to there, which may be free(), is then slowed.
 */
#include "control/user_sites.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "elf/golang.h"
#include "elf/locate.h"

struct callers {
	struct user_sites *sites;
	struct binary *binary;
	struct map callees; /* functions' numbers, by the addresses through which they are called */
};

uint32_t user_sites_process(const struct user_sites *sites)
{
	const struct task_filter *task_filter = &sites->rule->task_filter;

	return task_filter->pids.count ? task_filter->pids.items[0] :
	       task_filter->tids.count ? task_filter->tids.items[0] :
					 0;
}

struct binary *user_sites_adopt(struct user_sites *sites, struct binary *binary)
{
	for (size_t i = 0; i < sites->files.count; i++) {
		struct binary *known = sites->files.items[i];

		if (known->status.st_dev == binary->status.st_dev &&
		    known->status.st_ino == binary->status.st_ino) {
			binary_free(binary);
			return known;
		}
	}
	array_push(&sites->files, binary);
	array_push(&sites->rule->user_files,
		   (struct user_file){ xstrdup(binary->path),
				       fcntl(binary->fd, F_DUPFD_CLOEXEC, 0) });
	return binary;
}

/* Takes NULL too, and frees the path. Returns NULL unless it is a program or library. */
static struct binary *open_file(struct user_sites *sites, char *path)
{
	struct stat status;
	int fd = path ? open_regular(-1, path, 0, &status) : -1;
	struct binary *binary = fd < 0 ? NULL : binary_new(path, fd);

	free(path);
	if (binary && binary_load(binary) && binary->segments.count)
		return user_sites_adopt(sites, binary);
	if (binary)
		binary_free(binary);
	return NULL;
}

static uint32_t number_of(const struct user_sites *sites, const struct binary *binary)
{
	uint32_t file = 0;

	while (sites->files.items[file] != binary)
		file++;
	return file;
}

static uint64_t key_of(const struct user_sites *sites, struct code_address code)
{
	return (uint64_t)number_of(sites, code.binary) << 48 ^ code.address;
}

/* The place has been decoded, so it is in the file. */
static struct user_probe *probe_at(struct user_sites *sites, struct code_address code)
{
	struct rule *rule = sites->rule;

	if (!map_get(&sites->probe_at, key_of(sites, code))) {
		struct user_probe probe = { number_of(sites, code.binary),
					    golang_built(code.binary->elf) ? KTRAIL_SITE_GO : 0 };

		binary_offset(code.binary, code.address, &probe.offset);
		array_push(&rule->probes, probe);
		map_set(&sites->probe_at, key_of(sites, code), rule->probes.count);
	}
	return &rule->probes.items[map_get(&sites->probe_at, key_of(sites, code)) - 1];
}

static void add_exits(struct user_sites *sites, const struct exits *exits)
{
	static const uint32_t flags[] = {
		[EXIT_RETURN] = KTRAIL_SITE_RETURN,
		[EXIT_LOOP] = KTRAIL_SITE_LOOP,
		[EXIT_FILL] = KTRAIL_SITE_RETURN | KTRAIL_SITE_FILL,
	};

	for (size_t i = 0; i < exits->all.count; i++) {
		const struct exit *exit = &exits->all.items[i];

		if (exit->kind == EXIT_JUMP)
			array_push(&sites->jumps, *exit);
		else
			probe_at(sites, exit->at)->site |= flags[exit->kind];
	}
}

static enum coverage coverage_of(const struct rule *rule, const struct exits *exits,
				 const struct probe_site *function, enum ktrail_role role)
{
	if (!exits->entry || (function->label && exits->entry_only))
		return COVER_NOTHING;
	if (!exits->entry_only && !rule->entry_only && role != KTRAIL_ROLE_FREE)
		return COVER_CALLS;
	/* With no return, nothing is known to lie beneath it. */
	return role == KTRAIL_ROLE_EXCLUDED ? COVER_NOTHING : COVER_ENTRIES;
}

enum coverage user_sites_add(struct user_sites *sites, struct binary *binary,
			     const struct probe_site *function, enum ktrail_role role)
{
	struct user_function added = { { binary, function->address } };
	uint32_t known = map_get(&sites->function_at, key_of(sites, added.start));
	struct exits exits = { .stop_at_fills = sites->rule->profile };

	if (known)
		return sites->functions.items[known - 1].excluded ?
			       COVER_CALLS :
			       sites->functions.items[known - 1].coverage;
	exits_find(&exits, added.start);
	added.coverage = coverage_of(sites->rule, &exits, function, role);
	added.excluded = role == KTRAIL_ROLE_EXCLUDED;
	if (added.coverage != COVER_NOTHING) {
		struct user_probe *entry =
			probe_at(sites, (struct code_address){ binary, exits.entry });

		free(entry->name);
		entry->name = xstrdup(function->name);
		entry->role = role;
		entry->site |= added.coverage == COVER_ENTRIES ? KTRAIL_SITE_ENTRY_ONLY : 0;
	}
	if (added.coverage == COVER_CALLS) {
		add_exits(sites, &exits);
		added.partial = exits.partial;
	}
	array_push(&sites->functions, added);
	map_set(&sites->function_at, key_of(sites, added.start), sites->functions.count);
	array_free(&exits.all);
	return added.coverage;
}

static uint64_t hash_name(const char *name)
{
	return hash_bytes(0, name, strcspn(name, "@"));
}

/* The numbers of the partial functions, by each name under which they can be imported. */
static void name_partial(const struct user_sites *sites, struct map *by_name)
{
	for (size_t file = 0; file < sites->files.count; file++) {
		struct binary *binary = sites->files.items[file];
		const struct symtab *symtab = symtab_of(binary);

		for (size_t i = 0; i < symtab->all.count; i++) {
			const struct symbol *symbol = &symtab->all.items[i];
			struct code_address code = { binary, symbol->range.start };
			uint32_t number = map_get(&sites->function_at, key_of(sites, code));

			if (number && symbol->exported &&
			    sites->functions.items[number - 1].partial)
				map_set(by_name, hash_name(symbol->name), number);
		}
	}
}

static void add_return_to(void *context, uint64_t callee, uint64_t address)
{
	struct callers *callers = context;
	struct user_sites *sites = callers->sites;

	sites->functions.items[map_get(&callers->callees, callee) - 1].called = true;
	probe_at(sites, (struct code_address){ callers->binary, address })->site |=
		KTRAIL_SITE_RETURNED;
}

static void probe_callers_in(struct user_sites *sites, struct binary *binary,
			     const struct map *by_name)
{
	const struct symtab *symtab = symtab_of(binary);
	struct callers callers = { sites, binary };

	for (size_t i = 0; i < sites->functions.count; i++)
		if (sites->functions.items[i].partial &&
		    sites->functions.items[i].start.binary == binary)
			map_set(&callers.callees, sites->functions.items[i].start.address, i + 1);
	for (size_t i = 0; i < symtab->all.count; i++) {
		const struct symbol *symbol = &symtab->all.items[i];

		if (symbol->stub && map_get(by_name, hash_name(symbol->name)))
			map_set(&callers.callees, symbol->range.start,
				map_get(by_name, hash_name(symbol->name)));
	}
	if (callers.callees.count)
		disassembly_find_returns_to(binary, &callers.callees, add_return_to, &callers);
	map_free(&callers.callees);
}

static void open_programs(struct user_sites *sites)
{
	const struct task_filter *task_filter = &sites->rule->task_filter;
	string_array programs = locate_programs(sites->rule->cmd);

	for (size_t i = 0; i < programs.count; i++)
		open_file(sites, programs.items[i]);
	array_free(&programs);
	for (size_t i = 0; i < task_filter->pids.count + task_filter->tids.count; i++)
		open_file(sites,
			  xasprintf("/proc/%u/exe",
				    i < task_filter->pids.count ?
					    task_filter->pids.items[i] :
					    task_filter->tids.items[i - task_filter->pids.count]));
}

static void probe_callers(struct user_sites *sites)
{
	struct map by_name = { 0 };

	name_partial(sites, &by_name);
	if (by_name.count)
		open_programs(sites);
	for (size_t i = 0; i < sites->files.count; i++)
		probe_callers_in(sites, sites->files.items[i], &by_name);
	map_free(&by_name);
}

static bool find_export(struct binary *binary, const char *name, struct code_address *found)
{
	const struct symtab *symtab = binary ? symtab_of(binary) : NULL;
	const size_t length = strcspn(name, "@");

	for (size_t i = 0; symtab && i < symtab->all.count; i++) {
		const struct symbol *symbol = &symtab->all.items[i];

		if (symbol->exported && !symbol->outdated && !strncmp(symbol->name, name, length) &&
		    strcspn(symbol->name, "@") == length &&
		    probe_address(binary, symbol, &found->address)) {
			found->binary = binary;
			return true;
		}
	}
	return false;
}

/* A wrong guess costs only the duration: a return ends no call that it is not the return of. */
static bool resolve_import(void *context, struct binary *binary, const char *name,
			   struct code_address *found)
{
	const uint32_t pid = user_sites_process(context);
	const char *library;

	if (find_export(binary, name, found))
		return true;
	for (size_t i = 0; (library = binary_needed(binary, i)); i++) {
		char *path = (pid ? locate_mapped(library, pid) : NULL) ?:
									  locate_installed(library);

		if (find_export(open_file(context, path), name, found))
			return true;
	}
	return false;
}

static void follow_into_libraries(struct user_sites *sites)
{
	struct exits exits = { .resolve = resolve_import, .context = sites };

	for (size_t i = 0; i < sites->functions.count; i++) {
		const struct user_function *function = &sites->functions.items[i];

		if (function->partial && !function->called) {
			exits_find(&exits, function->start);
			add_exits(sites, &exits);
		}
	}
	array_free(&exits.all);
}

void user_sites_finish(struct user_sites *sites)
{
	if (!sites->rule->profile) {
		probe_callers(sites);
		follow_into_libraries(sites);
	}
	for (size_t i = 0; i < sites->jumps.count; i++) {
		const struct exit *jump = &sites->jumps.items[i];
		uint32_t number = map_get(&sites->function_at, key_of(sites, jump->target));

		if (number && sites->functions.items[number - 1].coverage != COVER_NOTHING)
			probe_at(sites, jump->at)->site |= KTRAIL_SITE_TAIL;
	}
	for (size_t i = 0; i < sites->files.count; i++)
		binary_free(sites->files.items[i]);
	array_free(&sites->files);
	array_free(&sites->functions);
	array_free(&sites->jumps);
	map_free(&sites->function_at);
	map_free(&sites->probe_at);
}
