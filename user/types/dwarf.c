// SPDX-License-Identifier: GPL-2.0
/*
 * Converts DWARF to BTF, so that there is one type system.
 *
 * libbpf numbers types in the order of their adding, and a struct's members must follow it at once.
 * So a type gets its id when it is first mentioned, and waits in a queue for its turn.
 */
#include <dwarf.h>

#include "base/map.h"
#include "types/objfile.h"

struct pending {
	Dwarf_Die die;
	enum {
		AS_TYPE,
		AS_ROW, /* the die is one dimension of an array of `element` */
		AS_FUNCTION,
		AS_PROTOTYPE,
		AS_VARIABLE,
		AS_INDEX,
	} role;
	uint32_t element;
};

struct converter {
	struct btf *btf;
	ARRAY(struct pending) queue; /* by id, less one */
	struct map ids; /* by identity() */
	bool failed;
};

#define INDEX_TYPE 1

static uint64_t number(Dwarf_Die *die, int name, uint64_t absent)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? absent :
										      value;
}

static bool follow(Dwarf_Die *die, int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target);
}

static bool is_tagged(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

/* Every unit repeats the headers' types. One name, size and place of definition mean one type. */
static uint64_t identity(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die), *file;
	int tag = dwarf_tag(die);
	uint64_t facts[3] = { tag };

	if (!name || !is_tagged(tag))
		return (uintptr_t)die->addr;
	facts[1] = number(die, DW_AT_byte_size, 0);
	facts[2] = number(die, DW_AT_decl_line, 0);
	file = dwarf_decl_file(die) ?: "";
	return hash_bytes(hash_string(hash_string(0, name), file), facts, sizeof(facts));
}

static uint32_t enqueue(struct converter *converter, struct pending pending)
{
	array_push(&converter->queue, pending);
	return converter->queue.count;
}

static uint32_t id_of(struct converter *converter, Dwarf_Die *die)
{
	uint32_t id = map_get(&converter->ids, (uintptr_t)die->addr);
	uint64_t key;

	if (id)
		return id;
	key = identity(die);
	id = map_get(&converter->ids, key) ?: enqueue(converter, (struct pending){ *die });
	map_set(&converter->ids, key, id);
	map_set(&converter->ids, (uintptr_t)die->addr, id);
	return id;
}

static uint32_t type_of(struct converter *converter, Dwarf_Die *die)
{
	Dwarf_Die type;

	return follow(die, DW_AT_type, &type) ? id_of(converter, &type) : 0;
}

static int add_base(struct btf *btf, Dwarf_Die *die, const char *name)
{
	uint64_t encoding = number(die, DW_AT_encoding, 0), size = number(die, DW_AT_byte_size, 0);

	if (encoding == DW_ATE_float)
		return btf__add_float(btf, name, size);
	if (encoding == DW_ATE_boolean)
		return btf__add_int(btf, name, size, BTF_INT_BOOL);
	return btf__add_int(
		btf, name, size,
		encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? BTF_INT_SIGNED : 0);
}

/* Before DWARF 5, a bit field's offset counts from the top of its storage unit. */
static uint64_t bit_offset(Dwarf_Die *member, uint64_t bits)
{
	uint64_t offset = 8 * number(member, DW_AT_data_member_location, 0);

	if (dwarf_hasattr(member, DW_AT_bit_offset))
		return offset + 8 * number(member, DW_AT_byte_size, 0) -
		       number(member, DW_AT_bit_offset, 0) - bits;
	return number(member, DW_AT_data_bit_offset, offset);
}

static int add_record(struct converter *converter, Dwarf_Die *die, const char *name)
{
	bool is_union = dwarf_tag(die) == DW_TAG_union_type;
	uint64_t size = number(die, DW_AT_byte_size, 0);
	struct btf *btf = converter->btf;
	Dwarf_Die child;
	int id;

	if (dwarf_hasattr(die, DW_AT_declaration))
		return btf__add_fwd(btf, name, is_union ? BTF_FWD_UNION : BTF_FWD_STRUCT);
	id = is_union ? btf__add_union(btf, name, size) : btf__add_struct(btf, name, size);
	/* A member that BTF cannot describe is left out. */
	for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child)) {
		uint64_t bits = number(&child, DW_AT_bit_size, 0);

		if (id > 0 && dwarf_tag(&child) == DW_TAG_member)
			btf__add_field(btf, dwarf_diename(&child), type_of(converter, &child),
				       bit_offset(&child, bits), bits);
	}
	return id;
}

static int add_enum(struct btf *btf, Dwarf_Die *die, const char *name)
{
	Dwarf_Die base, child;
	bool is_signed = follow(die, DW_AT_type, &base) && !dwarf_peel_type(&base, &base) &&
			 (number(&base, DW_AT_encoding, 0) == DW_ATE_signed ||
			  number(&base, DW_AT_encoding, 0) == DW_ATE_signed_char);
	int id = btf__add_enum64(btf, name, number(die, DW_AT_byte_size, sizeof(int)), is_signed);

	for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child))
		if (id > 0 && dwarf_tag(&child) == DW_TAG_enumerator)
			btf__add_enum64_value(btf, dwarf_diename(&child),
					      number(&child, DW_AT_const_value, 0));
	return id;
}

static int add_row(struct converter *converter, Dwarf_Die *range, uint32_t element)
{
	uint64_t count = number(range, DW_AT_count, number(range, DW_AT_upper_bound, -1) + 1);
	struct pending inner = { .role = AS_ROW, .element = element };

	if (!dwarf_siblingof(range, &inner.die))
		element = enqueue(converter, inner);
	return btf__add_array(converter->btf, INDEX_TYPE, element, count);
}

static int add_prototype(struct converter *converter, Dwarf_Die *die)
{
	int id = btf__add_func_proto(converter->btf, type_of(converter, die));
	Dwarf_Die child;

	for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child))
		if (id > 0 &&
		    (dwarf_tag(&child) == DW_TAG_formal_parameter ||
		     dwarf_tag(&child) == DW_TAG_unspecified_parameters) &&
		    btf__add_func_param(converter->btf, dwarf_diename(&child),
					type_of(converter, &child)))
			converter->failed = true;
	return id;
}

static int add_type(struct converter *converter, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	struct btf *btf = converter->btf;
	Dwarf_Die range;

	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return add_base(btf, die, name);
	case DW_TAG_pointer_type:
		return btf__add_ptr(btf, type_of(converter, die));
	case DW_TAG_typedef:
		return btf__add_typedef(btf, name, type_of(converter, die));
	case DW_TAG_const_type:
		return btf__add_const(btf, type_of(converter, die));
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return btf__add_volatile(btf, type_of(converter, die));
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return add_record(converter, die, name);
	case DW_TAG_enumeration_type:
		return add_enum(btf, die, name);
	case DW_TAG_array_type:
		return dwarf_child(die, &range) ?
			       -1 :
			       add_row(converter, &range, type_of(converter, die));
	case DW_TAG_subroutine_type:
		return add_prototype(converter, die);
	default:
		return -1;
	}
}

static int add(struct converter *converter, struct pending pending)
{
	switch (pending.role) {
	case AS_ROW:
		return add_row(converter, &pending.die, pending.element);
	case AS_FUNCTION:
		pending.role = AS_PROTOTYPE;
		return btf__add_func(converter->btf, dwarf_diename(&pending.die), BTF_FUNC_STATIC,
				     enqueue(converter, pending));
	case AS_PROTOTYPE:
		return add_prototype(converter, &pending.die);
	case AS_VARIABLE:
		return btf__add_var(converter->btf, dwarf_diename(&pending.die), BTF_VAR_STATIC,
				    type_of(converter, &pending.die));
	case AS_INDEX:
		return btf__add_int(converter->btf, "int", sizeof(int), BTF_INT_SIGNED);
	default:
		return add_type(converter, &pending.die);
	}
}

/* A function that is also inlined has its parameters, in their order, at its abstract origin. */
static void take_function(struct converter *converter, Dwarf_Die *die)
{
	struct pending function = { *die, AS_FUNCTION };

	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return;
	follow(die, DW_AT_abstract_origin, &function.die);
	if (dwarf_hasattr_integrate(&function.die, DW_AT_prototyped))
		enqueue(converter, function);
}

static void take_unit(struct converter *converter, Dwarf_Die *unit)
{
	Dwarf_Die child;

	for (int end = dwarf_child(unit, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_subprogram)
			take_function(converter, &child);
		else if (dwarf_tag(&child) == DW_TAG_variable &&
			 dwarf_hasattr(&child, DW_AT_location))
			enqueue(converter, (struct pending){ child, AS_VARIABLE });
		else if (is_tagged(dwarf_tag(&child)))
			id_of(converter, &child);
	}
}

static struct converter begin(void)
{
	struct converter converter = { .btf = btf__new_empty() };

	converter.failed = !converter.btf;
	enqueue(&converter, (struct pending){ .role = AS_INDEX });
	return converter;
}

static struct btf *finish(struct converter *converter)
{
	for (size_t i = 0; i < converter->queue.count && !converter->failed; i++)
		if (add(converter, converter->queue.items[i]) < 0 &&
		    btf__add_fwd(converter->btf, "unknown", BTF_FWD_STRUCT) < 0)
			converter->failed = true;
	array_free(&converter->queue);
	map_free(&converter->ids);
	if (!converter->failed)
		return converter->btf;
	btf__free(converter->btf);
	return NULL;
}

struct btf *dwarf_to_btf(Dwarf *dwarf)
{
	struct converter converter = begin();
	Dwarf_CU *cursor = NULL;
	Dwarf_Die unit;

	while (!dwarf_get_units(dwarf, cursor, &cursor, NULL, NULL, &unit, NULL))
		take_unit(&converter, &unit);
	return finish(&converter);
}

struct btf *dwarf_unit_to_btf(Dwarf_Die *unit)
{
	struct converter converter = begin();

	take_unit(&converter, unit);
	return finish(&converter);
}
