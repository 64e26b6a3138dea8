// SPDX-License-Identifier: GPL-2.0
/*
 * What BTF leaves out and DWARF has: the types of variables, and the parameters of the compiler's
 * copies of functions. A kernel's DWARF is large, so only the units that are asked about are read.
 */
#include <dwarf.h>

#include "base/alloc.h"
#include "base/map.h"
#include "elf/debug_search.h"
#include "elf/file.h"
#include "elf/kernel_dwarf.h"
#include "types/convention.h"

struct debug_data {
	struct kernel_dwarf file;
	struct typeset *kernel;
	ARRAY(struct typeset *) units;
	struct map by_offset; /* of the unit */
	struct map copies; /* from the hash of a name to the index of its symbol */
};

static void find_debug_file(struct debug_search *search, const char *module)
{
	debug_search_build_id(search);
	if (*module)
		debug_search_module(search, module);
	else
		debug_search_kernel(search);
}

static void open_dwarf(struct library *library, const char *module, struct kernel_dwarf *opened)
{
	const struct objfile *file = library_file(library, module);
	struct debug_search search = { .root = -1, .needs_dwarf = true };
	struct buffer notes = { 0 };

	if (file && elf_section(file->elf, ".debug_info")) {
		kernel_dwarf_open(opened, module, file->path);
		return;
	}
	search.id = file ? build_id_of(file->elf) : build_id_running(module, &notes);
	if (search.id.size)
		find_debug_file(&search, module);
	if (search.found.path)
		kernel_dwarf_open(opened, module, search.found.path);
	found_file_release(&search.found);
	buffer_free(&notes);
}

/* NULL if there is no DWARF. */
static struct debug_data *debug_data_of(struct library *library, const char *module)
{
	struct module_types *module_types = library_module(library, module);

	if (!module_types->debug) {
		module_types->debug = xcalloc(1, sizeof(*module_types->debug));
		open_dwarf(library, module, &module_types->debug->file);
		if (module_types->debug->file.dwarf)
			module_types->debug->kernel = library_types(library, "");
	}
	return module_types->debug->file.dwarf ? module_types->debug : NULL;
}

void debug_data_free(struct debug_data *debug)
{
	if (!debug)
		return;
	for (size_t i = 0; i < debug->units.count; i++)
		typeset_free(debug->units.items[i]);
	array_free(&debug->units);
	map_free(&debug->by_offset);
	map_free(&debug->copies);
	kernel_dwarf_close(&debug->file);
	free(debug);
}

/* Finds what that unit declares under the name. */
static bool find_declared(struct debug_data *debug, Dwarf_Die *unit, const char *name, int kind,
			  struct type *type)
{
	uint32_t index = map_get(&debug->by_offset, dwarf_dieoffset(unit)), id;
	struct typeset *set;

	if (!index) {
		array_push(&debug->units, typeset_new(dwarf_unit_to_btf(unit), debug->kernel));
		index = debug->units.count;
		map_set(&debug->by_offset, dwarf_dieoffset(unit), index);
	}
	set = debug->units.items[index - 1];
	id = set ? typeset_find(set, name, kind, 0) : 0;
	if (id)
		*type = (struct type){ set, typeset_type(set, id)->type };
	return id;
}

static bool defines_variable(Dwarf_Die *unit, const char *name)
{
	Dwarf_Die child;

	for (int end = dwarf_child(unit, &child); !end; end = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_variable && dwarf_hasattr(&child, DW_AT_location) &&
		    !strcmp(dwarf_diename(&child) ?: "", name))
			return true;
	return false;
}

bool library_find_variable(struct library *library, const char *module, const char *name,
			   struct type *type)
{
	struct typeset *set = *module ? NULL : library_types(library, module);
	const uint32_t id = set ? typeset_find(set, name, BTF_KIND_VAR, 0) : 0;
	struct debug_data *debug = id ? NULL : debug_data_of(library, module);
	Dwarf_CU *cursor = NULL;
	Dwarf_Die unit;

	if (id)
		*type = (struct type){ set, typeset_type(set, id)->type };
	while (debug &&
	       !dwarf_get_units(debug->file.dwarf, cursor, &cursor, NULL, NULL, &unit, NULL))
		if (defines_variable(&unit, name))
			return find_declared(debug, &unit, name, BTF_KIND_VAR, type);
	return id;
}

bool library_is_per_cpu(struct library *library, const char *module, const char *name)
{
	struct typeset *set = *module ? NULL : library_types(library, module);
	const uint32_t id = set ? typeset_find(set, name, BTF_KIND_VAR, 0) : 0;
	const struct btf_type *section;

	if (!id)
		return false;
	section = typeset_type(set, typeset_find(set, ".data..percpu", BTF_KIND_DATASEC, 0));
	for (int i = 0; i < btf_vlen(section); i++)
		if (btf_var_secinfos(section)[i].type == id)
			return true;
	return false;
}

/* @last is the address of its last byte. */
static const char *symbol_at(struct debug_data *debug, int index, Dwarf_Addr *last)
{
	GElf_Sym symbol;
	const char *name =
		dwfl_module_getsym_info(debug->file.image, index, &symbol, last, NULL, NULL, NULL);

	if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
		return "";
	*last += symbol.st_size - 1;
	return name;
}

static bool find_copy(struct debug_data *debug, const char *name, Dwarf_Addr *last)
{
	const int count = debug->copies.count ? 0 : dwfl_module_getsymtab(debug->file.image);
	uint32_t index;

	for (int i = 1; i < count; i++) {
		const char *its = symbol_at(debug, i, last);

		if (strchr(its, '.'))
			map_set(&debug->copies, hash_string(0, its), i);
	}
	index = map_get(&debug->copies, hash_string(0, name));
	return index && !strcmp(symbol_at(debug, index, last), name);
}

/* On arm64, DWARF has a function begin after its hook site, so it is sought by its end. */
static bool find_entry(Dwarf_Die *function, Dwarf_Addr last, Dwarf_Addr *entry)
{
	Dwarf_Addr base, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, entry, &end)) > 0;)
		if (*entry <= last && last < end)
			return true;
	return false;
}

static bool find_function(Dwarf_Die *unit, Dwarf_Addr last, Dwarf_Die *function, Dwarf_Addr *entry)
{
	for (int end = dwarf_child(unit, function); !end; end = dwarf_siblingof(function, function))
		if (dwarf_tag(function) == DW_TAG_subprogram && find_entry(function, last, entry))
			return dwarf_diename(function);
	return false;
}

/* One that has been split, or is only computed from others, is NOWHERE. */
static struct location locate(Dwarf_Die *parameter, Dwarf_Addr entry)
{
	struct location constant = { CONSTANT };
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_formudata(dwarf_attr(parameter, DW_AT_const_value, &attribute), &constant.value))
		return constant;
	if (!dwarf_attr(parameter, DW_AT_location, &attribute) ||
	    dwarf_getlocation_addr(&attribute, entry, &steps, &count, 1) != 1 || count != 1)
		return (struct location){ NOWHERE };
	if (steps->atom >= DW_OP_reg0 && steps->atom <= DW_OP_reg31)
		return convention_dwarf_register(steps->atom - DW_OP_reg0);
	return (struct location){ NOWHERE };
}

static struct location locate_named(Dwarf_Die *function, const char *name, Dwarf_Addr entry)
{
	Dwarf_Die child;

	for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child))
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    !strcmp(dwarf_diename(&child) ?: "", name))
			return locate(&child, entry);
	return (struct location){ NOWHERE };
}

/* DWARF does not say whether these still return what their original does. */
static bool may_lack_result(const char *name)
{
	return strstr(name, ".isra") || strstr(name, ".part");
}

void prototype_find_copy(struct library *library, const char *module, const char *name,
			 struct prototype *prototype)
{
	struct debug_data *debug = debug_data_of(library, module);
	Dwarf_Die *unit, function;
	Dwarf_Addr last, entry, bias;
	struct type type;

	if (!debug || !find_copy(debug, name, &last))
		return;
	unit = dwfl_module_addrdie(debug->file.image, last, &bias);
	if (!unit || !find_function(unit, last - bias, &function, &entry) ||
	    !find_declared(debug, unit, dwarf_diename(&function), BTF_KIND_FUNC, &type) ||
	    type_class(type) != TYPE_FUNCTION || type_length(type) > MAX_PARAMETERS)
		return;
	prototype->guess_reason = NOT_GUESSED;
	prototype->variadic = false;
	prototype->copy = true;
	prototype->count = 0;
	if (type_class(type_target(type)) == TYPE_VOID ||
	    (!may_lack_result(name) && type_is_scalar(type_target(type))))
		prototype->result =
			(struct parameter){ "retval", type_target(type), { IN_RESULT } };
	for (uint32_t i = 0; i < type_length(type); i++) {
		const struct member member = type_member(type, i);
		const struct location location = locate_named(&function, member.name, entry);

		if (location.kind != NOWHERE && type_size(member.type) <= sizeof(uint64_t))
			prototype->parameters[prototype->count++] =
				(struct parameter){ member.name, member.type, location };
	}
}
