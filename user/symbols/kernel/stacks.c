// SPDX-License-Identifier: GPL-2.0
/* Names kernel stacks from /proc/kallsyms, for the profiles that need no module. */
#include "symbols/kernel/stacks.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/units.h"
#include "elf/demangle.h"
#include "os/checks.h"
#include "os/kallsyms.h"
#include "os/procfs.h"

/* kallsyms gives no sizes, and nothing marks the end of a BPF program or an ftrace trampoline. */
#define LOOSE_CODE_SIZE 4096
#define MODULES_CHECK_NS (200 * NS_PER_MS)
#define PROC_STACK_DEPTH 64

/* "NAME SIZE USERS DEPENDENCIES STATE ADDRESS". Returns the next line, or NULL at the end. */
static const char *next_module(const char *line, uint64_t *name_hash, struct addr_range *range)
{
	char name[64];
	uint64_t size;

	if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &size, &range->start) != 3)
		return NULL;
	range->end = range->start + size;
	*name_hash = hash_string(0, name);
	line = strchrnul(line, '\n');
	return line + !!*line;
}

static uint64_t hash_modules(const char *modules)
{
	uint64_t hash = 0, name;
	struct addr_range range;

	while ((modules = next_module(modules, &name, &range)))
		hash = hash_bytes(hash ^ name, &range, sizeof(range));
	return hash;
}

static void add_symbol(struct kernel_names *names, const struct kallsym *found)
{
	const size_t length = symbol_hot_length(found->name);
	const struct kernel_symbol symbol = {
		.range = { found->address,
			   kallsyms_is_code(found->type) ? UINT64_MAX : found->address },
		.name = found->name,
		.module = found->module,
		.cold = found->name[length],
	};

	found->name[length] = '\0';
	array_push(&names->symbols, symbol);
}

/* Of aliases, the kernel itself prints the first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	return addr_range_compare(a, b) ?: (a->name > b->name) - (a->name < b->name);
}

static uint64_t module_end(const char *modules, const struct kernel_symbol *symbol)
{
	uint64_t wanted = hash_string(0, symbol->module), name;
	struct addr_range range;

	while ((modules = next_module(modules, &name, &range)))
		if (name == wanted && symbol->range.start >= range.start &&
		    symbol->range.start < range.end)
			return range.end;
	return symbol->range.start + LOOSE_CODE_SIZE;
}

static bool ends_text(const char *name)
{
	return name[0] == '_' && (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

/* A function ends at the next symbol, or with the text that it is part of. */
static void bound_symbols(struct kernel_names *names, const char *modules)
{
	struct kernel_symbol *symbols = names->symbols.items;
	size_t count = 0;

	for (size_t i = 0; i < names->symbols.count; i++) {
		if (!count || symbols[i].range.start != symbols[count - 1].range.start)
			symbols[count++] = symbols[i];
		if (ends_text(symbols[i].name))
			symbols[count - 1].range.end = symbols[i].range.start;
	}
	names->symbols.count = count;
	for (size_t i = 0; i < count; i++) {
		struct kernel_symbol *symbol = &symbols[i],
				     *next = i + 1 < count ? symbol + 1 : NULL;

		if (next)
			symbol->range.end = MIN(symbol->range.end, next->range.start);
		if (!next || strcmp(symbol->module, next->module) || !strcmp(symbol->module, "bpf"))
			symbol->range.end = MIN(symbol->range.end, module_end(modules, symbol));
	}
}

void kernel_names_parse(struct kernel_names *names, struct buffer *kallsyms, const char *modules)
{
	char *rest = buffer_string(kallsyms), *line;
	struct kallsym symbol;

	buffer_free(&names->text);
	names->text = *kallsyms;
	*kallsyms = (struct buffer){ 0 };
	names->symbols.count = 0;
	while ((line = strsep(&rest, "\n")))
		if (kallsyms_parse(line, &symbol) && symbol.address)
			add_symbol(names, &symbol);
	array_sort(&names->symbols, compare_symbols);
	bound_symbols(names, modules);
	names->modules_hash = hash_modules(modules);
	names->modules_checked = monotonic_ns();
}

/* Reads the symbols at first, and again if other modules are loaded now. */
static void refresh(struct kernel_names *names)
{
	struct buffer modules = { 0 }, kallsyms = { 0 };

	if (names->text.data && monotonic_ns() - names->modules_checked < MODULES_CHECK_NS)
		return;
	procfs_read_whole("/proc/modules", &modules);
	names->modules_checked = monotonic_ns();
	if (!names->text.data || hash_modules(buffer_string(&modules)) != names->modules_hash) {
		procfs_read_whole(KALLSYMS_PATH, &kallsyms);
		kernel_names_parse(names, &kallsyms, buffer_string(&modules));
	}
	buffer_free(&modules);
}

static uint32_t add_func(struct kernel_names *names, const char *name, const char *module)
{
	return catalog_add_func(names->catalog, &(struct func){ name, module, SPACE_KERNEL });
}

static uint32_t finish_stack(struct kernel_names *names, bool cut)
{
	struct stack stack = { names->frames.items, names->frames.count, cut };

	if (!stack.count)
		return 0;
	stack.cut |= catalog_func(names->catalog, array_last(&names->frames)->func)->space ==
		     SPACE_MARK;
	return catalog_add_stack(names->catalog, &stack);
}

uint32_t kernel_stack(struct kernel_names *names, const uint64_t *addresses, size_t count, bool cut)
{
	bool exact = true;

	names->frames.count = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t address = addresses[i] - !exact;
		struct kernel_symbol *symbol = addr_range_find(&names->symbols, address);

		if (!symbol || *symbol->module) {
			refresh(names);
			symbol = addr_range_find(&names->symbols, address);
		}
		if (symbol && !symbol->func)
			symbol->func = add_func(names, symbol->name, symbol->module);
		if (symbol)
			kernel_sources_add(
				&names->sources, names->catalog,
				&(struct kernel_frame){
					{ symbol->func, addresses[i] - symbol->range.start },
					symbol->cold,
					exact },
				&names->frames);
		else
			array_push(&names->frames,
				   (struct frame){ add_func(names, "[unknown]", "") });
		exact = symbol && kernel_is_entry(symbol->name);
	}
	return finish_stack(names, cut);
}

/* Lines such as "[<0>] ext4_bread+0x1c/0x80 [ext4]". */
uint32_t kernel_stack_from_text(struct kernel_names *names, char *text)
{
	char name[512], *line;
	size_t depth = 0;

	names->frames.count = 0;
	while ((line = strsep(&text, "\n"))) {
		struct kernel_frame raw = { 0 };
		char module[64] = "";
		unsigned int offset = 0;
		int fields = sscanf(line, "%*s %511[^+]+%x/%*x [%63[^] ]", name, &offset, module);

		if (fields < 1)
			continue;
		raw.cold = name[symbol_hot_length(name)];
		name[symbol_hot_length(name)] = '\0';
		raw.frame =
			(struct frame){ add_func(names, fields > 1 ? name : "[unknown]", module),
					offset };
		kernel_sources_add(&names->sources, names->catalog, &raw, &names->frames);
		depth++;
	}
	return finish_stack(names, depth >= PROC_STACK_DEPTH);
}

void kernel_remarks(const struct kernel_names *names, struct buffer *remarks)
{
	if (names->text.data && !names->symbols.count)
		buffer_puts(remarks, KPTR_FINDING "; " KPTR_REMEDY "\n");
}

void kernel_names_release(struct kernel_names *names)
{
	buffer_free(&names->text);
	array_free(&names->symbols);
	array_free(&names->frames);
	kernel_sources_release(&names->sources);
}
