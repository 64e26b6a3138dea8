// SPDX-License-Identifier: GPL-2.0
/* Unwinds and names user stacks, and adds them to the catalog. */
#include "symbols/symbols.h"

#include "base/alloc.h"
#include "base/units.h"
#include "symbols/unwind.h"

/* A smaller share of cut stacks is only counted. */
#define CUT_PERCENT_TO_WARN 5

struct symbols {
	struct catalog *catalog;
	struct tracker *tracker;
	struct address_infos infos;
	struct unwinder unwinder;
	ARRAY(struct frame) frames;
	struct map generated; /* functions, by the address of their name */

	uint64_t stacks;
	uint64_t cut;
	uint64_t cut_chains; /* of those, by frame pointers alone */
	uint64_t unnamed; /* stacks with generated code that has no name */
	const struct binary *unread; /* the first file that stacks needed and did not get */
};

struct symbols *symbols_open(struct catalog *catalog, const struct symbols_options *options,
			     const struct perf_scope *scope)
{
	struct tracker *tracker = tracker_open(scope, options->debug_dir);
	struct symbols *symbols;

	if (!tracker)
		return NULL;
	symbols = xmalloc(sizeof(*symbols));
	*symbols = (struct symbols){
		.catalog = catalog,
		.tracker = tracker,
		.infos = { catalog, options->no_inline },
		.unwinder = { tracker, &symbols->infos },
	};
	return symbols;
}

void symbols_close(struct symbols *symbols)
{
	if (!symbols)
		return;
	tracker_close(symbols->tracker);
	address_infos_release(&symbols->infos);
	array_free(&symbols->unwinder.steps);
	array_free(&symbols->frames);
	map_free(&symbols->generated);
	free(symbols);
}

void symbols_sync(struct symbols *symbols)
{
	tracker_sync(symbols->tracker);
}

void symbols_forget_exited(struct symbols *symbols)
{
	tracker_forget_exited(symbols->tracker);
}

void symbols_rescan(struct symbols *symbols, uint32_t pid, uint64_t time)
{
	images_scan(tracker_lock(symbols->tracker), pid, time);
	tracker_unlock(symbols->tracker);
}

static void add_frame(struct symbols *symbols, const char *name, enum space space)
{
	struct func func = { name, "", space };

	array_push(&symbols->frames, (struct frame){ catalog_add_func(symbols->catalog, &func) });
}

static void add_generated(struct symbols *symbols, const struct step *step)
{
	const char *name = step->generated.name;
	uint32_t func = map_get(&symbols->generated, (uintptr_t)name);

	if (!func) {
		func = catalog_add_func(symbols->catalog, &(struct func){ name, "", SPACE_JIT });
		map_set(&symbols->generated, (uintptr_t)name, func);
	}
	array_push(&symbols->frames,
		   (struct frame){ func, step->address - step->generated.range.start });
}

static bool is_on_disk(const char *path)
{
	return path[0] == '/' && strncmp(path, "/memfd:", 7) && strcmp(path, "/dev/zero");
}

static void add_address_info(struct symbols *symbols, const struct step *step)
{
	struct address_info *info = step->info;
	bool returns = step->returns;

	/* A signal handler returns to the start of code that never called it. */
	if (returns && info->rule.signal) {
		info = address_info_at(&symbols->infos, info->binary, info->offset + 1);
		returns = false;
	}
	address_info_name(&symbols->infos, info);
	for (uint32_t i = 0; i < info->frame_count; i++)
		array_push(&symbols->frames, info->frames[i]);
	if (info->function)
		array_last(&symbols->frames)->offset += returns;
	if (!symbols->unread && info->binary->lost && is_on_disk(info->binary->path))
		symbols->unread = info->binary;
}

static void add_user_frames(struct symbols *symbols, uint32_t skip)
{
	for (size_t i = skip; i < symbols->unwinder.steps.count; i++) {
		const struct step *step = &symbols->unwinder.steps.items[i];

		if (step->generated.name)
			add_generated(symbols, step);
		else if (step->info)
			add_address_info(symbols, step);
		else
			add_frame(symbols, step->mapped ? "[generated code]" : "[unknown]",
				  step->mapped ? SPACE_JIT : SPACE_USER);
	}
}

/* Whether the task has given up the memory that its registers point into. */
static bool between_programs(const struct symbols *symbols, const struct stack *kernel)
{
	for (uint32_t i = 0; i < kernel->count; i++) {
		const char *name = catalog_func(symbols->catalog, kernel->frames[i].func)->name;

		if (!strcmp(name, "do_exit") || !strcmp(name, "bprm_execve") ||
		    !strcmp(name, "load_elf_binary"))
			return true;
	}
	return false;
}

static bool has_unnamed_code(const struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->unwinder.steps.count; i++) {
		const struct step *step = &symbols->unwinder.steps.items[i];

		if (step->mapped && !step->info && !step->generated.name)
			return true;
	}
	return false;
}

void symbols_count(struct symbols *symbols, bool cut, uint64_t count)
{
	symbols->stacks += count;
	symbols->cut += cut ? count : 0;
}

uint32_t symbols_stack(struct symbols *symbols, uint32_t pid, uint64_t time, uint32_t kernel_id,
		       const struct user_stack *user, uint64_t count)
{
	const struct stack *kernel = kernel_id ? catalog_stack(symbols->catalog, kernel_id) :
						 &(struct stack){ 0 };
	struct stack stack;

	symbols->unwinder.steps.count = 0;
	if (!user || (!user->registers && !user->count))
		return kernel_id;
	stack.cut = !unwind(&symbols->unwinder, pid, time, user);
	if (stack.cut && symbols->unwinder.steps.count == 1 && between_programs(symbols, kernel))
		return kernel_id;
	symbols_count(symbols, stack.cut, count);
	symbols->cut_chains += stack.cut && !user->registers ? count : 0;
	symbols->unnamed += has_unnamed_code(symbols) ? count : 0;

	symbols->frames.count = 0;
	for (uint32_t i = 0; i < kernel->count; i++)
		array_push(&symbols->frames, kernel->frames[i]);
	if (kernel->cut)
		add_frame(symbols, "[cut]", SPACE_MARK);
	add_user_frames(symbols, user->skip);
	stack.frames = symbols->frames.items;
	stack.count = symbols->frames.count;
	return stack.count || stack.cut ? catalog_add_stack(symbols->catalog, &stack) : 0;
}

uint64_t *symbols_defer(struct symbols *symbols, uint32_t *count)
{
	const struct step *steps = symbols->unwinder.steps.items;
	uint64_t *addresses;

	if (!has_unnamed_code(symbols))
		return NULL;
	symbols->unnamed--;
	*count = symbols->unwinder.steps.count;
	addresses = xcalloc(*count, sizeof(*addresses));
	for (uint32_t i = 0; i < *count; i++)
		addresses[i] = steps[i].address + (i && !steps[i].returns);
	return addresses;
}

uint32_t symbols_retry(struct symbols *symbols, uint32_t pid, uint64_t time, uint32_t kernel,
		       const struct user_stack *user)
{
	uint32_t stack = symbols_stack(symbols, pid, time, kernel, user, 0);

	symbols->unnamed += has_unnamed_code(symbols);
	return stack;
}

uint32_t symbols_task(struct symbols *symbols, uint32_t pid, uint32_t tid, uint64_t time)
{
	struct comm comm = tracker_comm(symbols->tracker, pid, tid, time);

	return catalog_add_task(symbols->catalog, &(struct task){ tid, pid, tid, comm.text });
}

uint32_t symbols_parent(struct symbols *symbols, uint32_t pid, uint64_t time)
{
	const struct image *image = images_find(tracker_lock(symbols->tracker), pid, time);

	while (!image->parent && image->earlier)
		image = image->earlier;
	tracker_unlock(symbols->tracker);
	return image->parent ? image->parent->pid : 0;
}

uint64_t symbols_cut_stacks(const struct symbols *symbols)
{
	return symbols->cut;
}

void symbols_remarks(struct symbols *symbols, struct buffer *remarks)
{
	if (symbols->cut && symbols->cut * 100 >= symbols->stacks * CUT_PERCENT_TO_WARN)
		buffer_printf(
			remarks, "%.0f%% of user stacks are cut short (%s of %s): %s\n",
			100.0 * symbols->cut / symbols->stacks, format_count(symbols->cut).text,
			format_count(symbols->stacks).text,
			symbols->cut_chains * 2 > symbols->cut ?
				"some code has no frame pointers; try --unwind dwarf" :
				"they are deeper than --stack-size, or some code has no unwind data");
	if (symbols->unnamed * 2 > symbols->stacks)
		buffer_printf(
			remarks,
			"%.0f%% of user stacks have generated code with no names: run Java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, Node with --perf-basic-prof, or Python with -X perf\n",
			100.0 * symbols->unnamed / symbols->stacks);
	if (symbols->unread)
		buffer_printf(remarks,
			      "%s was gone, changed or unreadable, so its frames have no names\n",
			      symbols->unread->path);
	if (symbols->infos.unreadable)
		buffer_printf(remarks, "inlined frames of %s are missing or have no names: %s\n",
			      symbols->infos.unreadable->path,
			      symbols->infos.unreadable->debug.problem);
	tracker_remarks(symbols->tracker, remarks);
}
