// SPDX-License-Identifier: GPL-2.0
/* C types, as BTF describes them. */
#include "types/type.h"

static struct type sibling(struct type type, uint32_t id)
{
	return (struct type){ type.set, id };
}

static bool is_alias(const struct btf_type *raw)
{
	return btf_is_mod(raw) || btf_is_typedef(raw);
}

struct type type_builtin(const char *name)
{
	struct typeset *set = typeset_builtin();

	return (struct type){ set, typeset_find(set, name, BTF_KIND_INT, 0) ?:
					   typeset_find(set, name, BTF_KIND_TYPEDEF, 0) };
}

struct type type_pointer(struct type target)
{
	target.stars++;
	return target;
}

/* Passes aliases until it meets one of that kind and name, where NULL is any name. */
static const struct btf_type *walk(struct type type, int kind, const char *name)
{
	static const struct btf_type pointer = { .info = BTF_KIND_PTR << 24 };
	const struct btf_type *raw = type.stars ? &pointer : typeset_type(type.set, type.id);

	for (int depth = 0; is_alias(raw); depth++) {
		if (btf_kind(raw) == kind &&
		    (!name || !strcmp(typeset_string(type.set, raw->name_off), name)))
			break;
		raw = typeset_type(type.set, depth < TYPE_MAX_DEPTH ? raw->type : 0);
	}
	return raw;
}

const struct btf_type *type_resolved(struct type type)
{
	return walk(type, BTF_KIND_UNKN, NULL);
}

enum type_class type_class(struct type type)
{
	const struct btf_type *raw = type_resolved(type);

	switch (btf_kind(raw)) {
	case BTF_KIND_UNKN:
		return TYPE_VOID;
	case BTF_KIND_INT:
		return btf_int_encoding(raw) & BTF_INT_BOOL ? TYPE_BOOL : TYPE_INTEGER;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return TYPE_ENUM;
	case BTF_KIND_PTR:
		return TYPE_POINTER;
	case BTF_KIND_ARRAY:
		return TYPE_ARRAY;
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return TYPE_RECORD;
	case BTF_KIND_FUNC_PROTO:
		return TYPE_FUNCTION;
	case BTF_KIND_FLOAT:
		return TYPE_FLOAT;
	default:
		return TYPE_OPAQUE;
	}
}

uint64_t type_size(struct type type)
{
	const struct btf_type *raw = type_resolved(type);

	if (btf_is_ptr(raw))
		return sizeof(uint64_t);
	if (btf_is_array(raw))
		return MAX(btf__resolve_size(type.set->btf, type.id), 0);
	if (btf_is_int(raw) || btf_is_any_enum(raw) || btf_is_composite(raw) || btf_is_float(raw))
		return raw->size;
	return 0;
}

bool type_is_signed(struct type type)
{
	const struct btf_type *raw = type_resolved(type);

	if (btf_is_any_enum(raw))
		return btf_kflag(raw);
	return btf_is_int(raw) && btf_int_encoding(raw) & BTF_INT_SIGNED;
}

bool type_is_const(struct type type)
{
	return (type.constant && !type.stars) || btf_is_const(walk(type, BTF_KIND_CONST, NULL));
}

bool type_is_scalar(struct type type)
{
	enum type_class class = type_class(type);
	uint64_t size = type_size(type);

	return class >= TYPE_INTEGER && class <= TYPE_POINTER && size && size <= sizeof(uint64_t);
}

static bool is_integer_named(struct type type, const struct btf_type *raw, const char *name)
{
	return btf_is_int(raw) && !strcmp(typeset_string(type.set, raw->name_off), name);
}

bool type_is_char(struct type type)
{
	return is_integer_named(type, type_resolved(type), "char");
}

bool type_is_unsigned_char(struct type type)
{
	return is_integer_named(type, walk(type, BTF_KIND_TYPEDEF, NULL), "unsigned char");
}

bool type_points_to_function(struct type type)
{
	const struct btf_type *raw = type_resolved(type);

	if (type.stars)
		return type_class(type_target(type)) == TYPE_FUNCTION;
	return btf_is_ptr(raw) && type_class(sibling(type, raw->type)) == TYPE_FUNCTION;
}

bool type_is_called(struct type type, const char *typedef_name)
{
	return btf_is_typedef(walk(type, BTF_KIND_TYPEDEF, typedef_name));
}

int type_called_one_of(struct type type, const char *const *names)
{
	const struct btf_type *raw = typeset_type(type.set, type.stars ? 0 : type.id);

	for (int depth = 0; is_alias(raw) && depth < TYPE_MAX_DEPTH; depth++) {
		const char *name = typeset_string(type.set, raw->name_off);

		for (int i = 0; names[i]; i++)
			if (*name == *names[i] && !strcmp(name, names[i]))
				return i;
		raw = typeset_type(type.set, raw->type);
	}
	return -1;
}

bool type_is_big_endian(struct type type)
{
	static const char *const names[] = { "__be16", "__be32", "__be64", NULL };

	return type_called_one_of(type, names) >= 0 && type_is_scalar(type) &&
	       powerof2(type_size(type));
}

const char *type_tag(struct type type)
{
	return typeset_string(type.set, type_resolved(type)->name_off);
}

bool type_find(struct typeset *set, const char *name, int kind, struct type *type)
{
	uint32_t id = typeset_find(set, name, kind, 0);
	const struct btf_type *first = typeset_type(set, id);

	if (!id)
		return set->kernel && type_find(set->kernel, name, kind, type);
	for (uint32_t other = id; (other = typeset_find(set, name, kind, other));) {
		const struct btf_type *raw = typeset_type(set, other);

		if (raw->info != first->info ||
		    type_size((struct type){ set, other }) != type_size((struct type){ set, id }))
			return false;
	}
	*type = (struct type){ set, id };
	return true;
}

/* A module's own outline of the kernel's types gives structs a size but no members. */
static struct type complete(struct type type)
{
	const struct btf_type *raw = type_resolved(type);
	const char *name = typeset_string(type.set, raw->name_off);

	if (btf_is_fwd(raw))
		type_find(type.set, name, btf_kflag(raw) ? BTF_KIND_UNION : BTF_KIND_STRUCT, &type);
	else if (type.set->own_base && type.set->kernel && *name && !btf_vlen(raw) &&
		 (btf_is_composite(raw) || btf_is_any_enum(raw)))
		type_find(type.set->kernel, name, btf_kind(raw), &type);
	return type;
}

struct type type_target(struct type type)
{
	const struct btf_type *raw = type_resolved(type);

	if (type.stars) {
		type.stars--;
		return complete(type);
	}
	return complete(sibling(type, btf_is_array(raw) ? btf_array(raw)->type : raw->type));
}

uint32_t type_length(struct type type)
{
	const struct btf_type *raw = type_resolved(type);

	return btf_is_array(raw) ? btf_array(raw)->nelems : btf_vlen(raw);
}

struct member type_member(struct type type, uint32_t index)
{
	const struct btf_type *raw = type_resolved(type);

	if (btf_is_func_proto(raw))
		return (struct member){
			.name = typeset_string(type.set, btf_params(raw)[index].name_off),
			.type = complete(sibling(type, btf_params(raw)[index].type)),
		};
	return (struct member){
		.name = typeset_string(type.set, btf_members(raw)[index].name_off),
		.type = complete(sibling(type, btf_members(raw)[index].type)),
		.bit_offset = btf_member_bit_offset(raw, index),
		.bit_size = btf_member_bitfield_size(raw, index),
	};
}

static bool find_member(struct type type, const char *name, struct member *found, int *budget)
{
	if (type_class(type) != TYPE_RECORD || --*budget < 0)
		return false;
	for (uint32_t i = 0; i < type_length(type); i++) {
		struct member member = type_member(type, i);

		if (!strcmp(member.name, name)) {
			*found = member;
			return true;
		}
		if (!*member.name && find_member(member.type, name, found, budget)) {
			found->bit_offset += member.bit_offset;
			return true;
		}
	}
	return false;
}

bool type_find_member(struct type type, const char *name, struct member *member)
{
	int budget = TYPE_MAX_DEPTH * TYPE_MAX_DEPTH;

	return find_member(type, name, member, &budget);
}

static const char *enumerator(const struct typeset *set, const struct btf_type *raw, int index,
			      uint64_t *value)
{
	if (btf_is_enum64(raw)) {
		*value = btf_enum64_value(&btf_enum64(raw)[index]);
		return typeset_string(set, btf_enum64(raw)[index].name_off);
	}
	*value = (uint32_t)btf_enum(raw)[index].val;
	if (btf_kflag(raw))
		*value = btf_enum(raw)[index].val;
	return typeset_string(set, btf_enum(raw)[index].name_off);
}

const char *type_enumerator(struct type type, uint32_t index, uint64_t *value)
{
	return enumerator(type.set, type_resolved(type), index, value);
}

bool type_enumerator_value(struct type type, const char *name, uint64_t *value)
{
	const struct btf_type *raw = type_resolved(type);

	for (int i = 0; btf_is_any_enum(raw) && i < btf_vlen(raw); i++)
		if (!strcmp(enumerator(type.set, raw, i, value), name))
			return true;
	return false;
}

bool type_find_enumerator(struct typeset *set, const char *name, struct type *type, uint64_t *value)
{
	const struct btf *base = btf__base_btf(set->btf);
	bool found = false;
	uint64_t its;

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(set->btf); id++) {
		if (!btf_is_any_enum(typeset_type(set, id)) ||
		    !type_enumerator_value((struct type){ set, id }, name, &its))
			continue;
		if (found && its != *value)
			return false;
		*type = (struct type){ set, id };
		*value = its;
		found = true;
	}
	return found || (set->kernel && type_find_enumerator(set->kernel, name, type, value));
}
