// SPDX-License-Identifier: GPL-2.0
/* Finds malloc() and its relatives in the profiled programs and libraries, for uprobes. */
#include "capture/profile/allocators.h"

#include "base/alloc.h"
#include "base/message.h"
#include "capture/profile/thread_list.h"
#include "control/user_sites.h"
#include "elf/locate.h"
#include "elf/symtab.h"
#include "os/process.h"

/* reallocarray() and strdup() call these. */
static const struct member {
	const char *name;
	enum ktrail_role role;
	bool cxx; /* in libstdc++ it calls malloc() or free(), but not in other allocators */
} family[] = {
	{ "malloc", KTRAIL_ROLE_MALLOC },
	{ "valloc", KTRAIL_ROLE_MALLOC },
	{ "pvalloc", KTRAIL_ROLE_MALLOC },
	{ "calloc", KTRAIL_ROLE_CALLOC },
	{ "realloc", KTRAIL_ROLE_REALLOC },
	{ "memalign", KTRAIL_ROLE_MEMALIGN },
	{ "aligned_alloc", KTRAIL_ROLE_MEMALIGN },
	{ "posix_memalign", KTRAIL_ROLE_POSIX_MEMALIGN },
	{ "free", KTRAIL_ROLE_FREE },
	{ "_Znwm", KTRAIL_ROLE_MALLOC, true },
	{ "_Znam", KTRAIL_ROLE_MALLOC, true },
	{ "_ZdlPv", KTRAIL_ROLE_FREE, true },
	{ "_ZdaPv", KTRAIL_ROLE_FREE, true },
	{ "_ZdlPvm", KTRAIL_ROLE_FREE, true },
	{ "_ZdaPvm", KTRAIL_ROLE_FREE, true },
};

static const char *const libraries[] = {
	"libc",	       "ld-musl-x86_64",      "ld-musl-aarch64", "libjemalloc",
	"libtcmalloc", "libtcmalloc_minimal", "libmimalloc",
};

struct search {
	struct user_sites sites;
	struct map seen; /* files */
};

static const struct member *member_of(const struct symbol *symbol)
{
	size_t length = strcspn(symbol->name, "@");

	if (symbol->stub || symbol->indirect)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(family); i++)
		if (!strncmp(family[i].name, symbol->name, length) && !family[i].name[length])
			return &family[i];
	return NULL;
}

static bool defines_malloc(const struct symtab *symtab)
{
	for (size_t i = 0; i < symtab->all.count; i++)
		if (member_of(&symtab->all.items[i]) == &family[0])
			return true;
	return false;
}

static void add_function(struct user_sites *sites, struct binary *binary,
			 const struct symbol *symbol, const struct member *member)
{
	const struct probe_site site = { symbol->range.start, (char *)member->name };
	enum coverage coverage = user_sites_add(sites, binary, &site, member->role);

	if (coverage == COVER_NOTHING)
		msg_warning("%s() in %s cannot be probed safely, so its calls go unseen",
			    member->name, binary->path);
	else if (coverage == COVER_ENTRIES && member->role != KTRAIL_ROLE_FREE)
		msg_warning("the returns of %s() in %s cannot be caught safely, so %s",
			    member->name, binary->path,
			    sites->rule->frees ? "its leaks go unseen" :
						 "its requests count even if they fail");
}

static void add_probes(struct user_sites *sites, struct binary *binary, bool library)
{
	const struct symtab *symtab = symtab_of(binary);
	uint64_t last = 0;

	for (size_t i = 0; i < symtab->all.count; i++) {
		const struct symbol *symbol = &symtab->all.items[i];
		const struct member *member = member_of(symbol);

		if (!member || symbol->range.start == last || (member->cxx && !library) ||
		    (member->role == KTRAIL_ROLE_FREE && !sites->rule->frees))
			continue;
		last = symbol->range.start;
		add_function(sites, binary, symbol, member);
	}
}

/* Takes NULL too, and frees the path. */
static void consider(struct search *search, char *path, bool library)
{
	struct stat status;
	int fd = path ? open_regular(-1, path, 0, &status) : -1;

	if (fd >= 0) {
		uint64_t file = hash_bytes(status.st_dev, &status.st_ino, sizeof(status.st_ino));
		struct binary *binary = binary_new(path, fd);

		/* A library exports these functions, so its debug file has nothing to add. */
		binary->debug.sought = library;
		if (!map_get(&search->seen, file) && binary_load(binary) &&
		    defines_malloc(symtab_of(binary)))
			add_probes(&search->sites, user_sites_adopt(&search->sites, binary),
				   library);
		else
			binary_free(binary);
		map_set(&search->seen, file, 1);
	}
	free(path);
}

static void consider_command(struct search *search, char *const *command)
{
	string_array programs = locate_programs(command);
	char *preloads = xstrdup(getenv("LD_PRELOAD") ?: ""), *rest = preloads, *name;

	for (size_t i = 0; i < programs.count; i++)
		consider(search, programs.items[i], false);
	array_free(&programs);
	while ((name = strsep(&rest, ": ")))
		consider(search, *name ? locate_installed(name) : NULL, true);
	free(preloads);
}

/* A container has a C library of its own. Reading everyone's programs as well would take long. */
static int consider_running(struct search *search, const struct task_filter *task_filter)
{
	struct perf_scope scope = { task_filter };
	struct task_filter names = { .comms = task_filter->comms };
	struct thread_list thread_list;
	uint32_t last = 0;
	int status = thread_list_init(&thread_list, &scope);

	if (!status)
		thread_list_read(&thread_list);
	for (size_t i = 0; i < thread_list.threads.count; i++) {
		struct thread_id id = thread_list.threads.items[i];
		struct proc_stat stat;

		if (id.pid == last || !proc_stat(id.pid, id.tid, &stat) || stat.kernel_thread ||
		    !task_filter_matches_task(&names, &(struct task){ .comm = stat.comm }))
			continue;
		last = id.pid;
		for (size_t j = 0; j < ARRAY_SIZE(libraries); j++)
			consider(search, locate_mapped(libraries[j], id.pid), true);
		if (task_filter_names_tasks(task_filter))
			consider(search, xasprintf("/proc/%u/exe", id.pid), false);
	}
	thread_list_release(&thread_list);
	return status;
}

int allocators_probe(struct profile_plan *plan)
{
	struct search search = { { &plan->rule } };
	int status = 0;

	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++)
		consider(&search, locate_installed(libraries[i]), true);
	if (plan->cmd)
		consider_command(&search, plan->cmd);
	if (!plan->cmd || task_filter_given(&plan->rule.task_filter))
		status = consider_running(&search, &plan->rule.task_filter);
	user_sites_finish(&search.sites);
	map_free(&search.seen);
	if (!status && !plan->rule.probes.count)
		return msg_error("found no malloc() to probe, in the C library or in the program");
	return status;
}
