// SPDX-License-Identifier: GPL-2.0
/* Finds the source line and the inlined calls of an address, from DWARF. */
#include "elf/source.h"

#include <dwarf.h>
#include <string.h>

#include "base/alloc.h"
#include "elf/addr_range.h"

#define MAX_NESTING 64

/*
 * libdw's own searches need .debug_aranges, which Clang and Go leave out, and walk a whole unit for
 * each address. Hence these indexes.
 */
struct unit_range {
	struct addr_range range;
	Dwarf_Die die;
	uint32_t unit;
};

typedef ARRAY(struct unit_range) range_array;

struct unit {
	bool indexed;
	range_array functions;
};

struct source {
	range_array ranges; /* of the units */
	ARRAY(struct unit) units;
	const char *missing_split; /* the name of a .dwo file that was needed and not found */
};

static void add_ranges(range_array *ranges, Dwarf_Die *die, uint32_t unit)
{
	Dwarf_Addr base, start, end;

	/* Code that the linker dropped is left at address 0. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start && start < end)
			array_push(ranges, (struct unit_range){ { start, end }, *die, unit });
}

static struct source *index_units(Dwarf *dwarf)
{
	struct source *source = xcalloc(1, sizeof(*source));
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		if (die.addr)
			add_ranges(&source->ranges, &die, source->units.count);
		array_push(&source->units, (struct unit){ 0 });
	}
	array_sort(&source->ranges, addr_range_compare);
	return source;
}

static struct unit_range *find_unit(struct source **source, Dwarf *dwarf, uint64_t address)
{
	if (!*source)
		*source = index_units(dwarf);
	return addr_range_find(&(*source)->ranges, address);
}

static void index_functions(range_array *functions, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			add_ranges(functions, &die, 0);
			/* fall through */
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
		case DW_TAG_lexical_block:
			index_functions(functions, &die, depth + 1);
			break;
		default:
			break;
		}
	} while (!dwarf_siblingof(&die, &die));
}

static struct unit_range *find_function(struct source *source, struct unit_range *range,
					uint64_t address)
{
	struct unit *unit = &source->units.items[range->unit];
	Dwarf_Die split = { 0 };
	Dwarf_Attribute name;

	if (!unit->indexed) {
		dwarf_cu_info(range->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
		if (!split.addr && (dwarf_attr(&range->die, DW_AT_dwo_name, &name) ||
				    dwarf_attr(&range->die, DW_AT_GNU_dwo_name, &name)))
			source->missing_split = dwarf_formstring(&name);
		index_functions(&unit->functions, split.addr ? &split : &range->die, 0);
		array_sort(&unit->functions, addr_range_compare);
		unit->indexed = true;
	}
	return addr_range_find(&unit->functions, address);
}

/* Moves to the block or inlined call within @scope that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die die;

	if (dwarf_child(scope, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&die, address) > 0) {
			*scope = die;
			return true;
		}
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static const char *name_of(Dwarf_Die *die)
{
	static const int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name =
			dwarf_formstring(dwarf_attr_integrate(die, names[i], &attribute));

		/* In C a linkage name is an internal alias, such as glibc's __GI_abort. */
		if (name && (names[i] == DW_AT_name || (name[0] == '_' && name[1] != '_')))
			return name;
	}
	return NULL;
}

const char *source_decl_file(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

static void find_call(Dwarf_Die *unit, Dwarf_Die *call, struct source_level *caller)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;

	*caller = (struct source_level){ 0 };
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number))
		caller->line = number;
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		caller->file = dwarf_filesrc(files, number, NULL, NULL);
}

static void find_line(Dwarf_Die *unit, uint64_t address, struct source_level *level)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	int number;

	*level = (struct source_level){ 0 };
	if (line && !dwarf_lineno(line, &number)) {
		level->file = dwarf_linesrc(line, NULL, NULL);
		level->line = number;
	}
}

size_t source_find(struct binary *binary, uint64_t address,
		   struct source_level levels[SOURCE_MAX_LEVELS])
{
	size_t count = source_find_in(&binary->source, binary_dwarf(binary), address, levels);

	if (binary->source->missing_split && !binary->debug.problem)
		binary->debug.problem = xasprintf(
			"%s was not found; build it with an absolute folder's name, or without -gsplit-dwarf",
			binary->source->missing_split);
	return count;
}

size_t source_find_in(struct source **source, Dwarf *dwarf, uint64_t address,
		      struct source_level levels[SOURCE_MAX_LEVELS])
{
	Dwarf_Die calls[SOURCE_MAX_LEVELS - 1], scope;
	struct unit_range *unit, *function;
	size_t count = 0;

	unit = find_unit(source, dwarf, address);
	if (!unit)
		return 0;
	find_line(&unit->die, address, &levels[0]);
	function = find_function(*source, unit, address);
	if (!function)
		return 1;
	for (scope = function->die; count < ARRAY_SIZE(calls) && descend(&scope, address);)
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = scope;
	for (size_t i = 0; i < count; i++) {
		levels[i].name = name_of(&calls[count - 1 - i]);
		find_call(&unit->die, &calls[count - 1 - i], &levels[i + 1]);
	}
	levels[count].name = name_of(&function->die);
	/* GCC splits functions and inlines the parts back, which makes no call. */
	if (count && levels[count].name &&
	    !strcmp(levels[count].name, levels[count - 1].name ?: ""))
		return count;
	return count + 1;
}

bool source_function(struct source **source, Dwarf *dwarf, uint64_t address, Dwarf_Die *unit,
		     Dwarf_Die *function)
{
	struct unit_range *range = find_unit(source, dwarf, address);
	const struct unit_range *found = range ? find_function(*source, range, address) : NULL;

	if (found) {
		*unit = range->die;
		*function = found->die;
	}
	return found;
}

void source_free(struct source *source)
{
	if (!source)
		return;
	for (size_t i = 0; i < source->units.count; i++)
		array_free(&source->units.items[i].functions);
	array_free(&source->units);
	array_free(&source->ranges);
	free(source);
}
