// SPDX-License-Identifier: GPL-2.0
/* Writes types in C. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "types/type.h"

#define TEXT_LIMIT 4096
#define DEFINITION_LIMIT (1 << 20)
#define INDENT 4
#define COMMENT_COLUMN 56

/* GCC's spellings of integers, and everybody else's. */
static const char *const spellings[][2] = {
	{ "short int", "short" },
	{ "short unsigned int", "unsigned short" },
	{ "long int", "long" },
	{ "long unsigned int", "unsigned long" },
	{ "long long int", "long long" },
	{ "long long unsigned int", "unsigned long long" },
	{ "__int128 unsigned", "unsigned __int128" },
};

static void declare(struct type type, const char *inner, struct buffer *text, int depth);

static const char *keyword(const struct btf_type *raw)
{
	if (btf_is_union(raw) || (btf_is_fwd(raw) && btf_kflag(raw)))
		return "union ";
	if (btf_is_struct(raw) || btf_is_fwd(raw))
		return "struct ";
	return btf_is_any_enum(raw) ? "enum " : "";
}

static void add_name(struct type type, const struct btf_type *raw, struct buffer *text)
{
	const char *name = typeset_string(type.set, raw->name_off);

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (!strcmp(name, spellings[i][0]))
			name = spellings[i][1];
	buffer_puts(text, keyword(raw));
	buffer_puts(text, btf_is_void(raw) ? "void" : *name ? name : "{...}");
}

static void add_parameters(struct type type, struct buffer *text, int depth)
{
	const struct btf_type *raw = type_resolved(type);

	buffer_puts(text, btf_vlen(raw) ? "(" : "(void");
	for (int i = 0; i < btf_vlen(raw) && text->length < TEXT_LIMIT; i++) {
		const struct btf_param *parameter = &btf_params(raw)[i];

		buffer_puts(text, i ? ", " : "");
		if (parameter->type)
			declare((struct type){ type.set, parameter->type },
				typeset_string(type.set, parameter->name_off), text, depth + 8);
		else
			buffer_puts(text, "...");
	}
	buffer_putc(text, ')');
}

static bool needs_parentheses(struct type type)
{
	const struct btf_type *raw = typeset_type(type.set, type.id);

	return !type.stars && (btf_is_array(raw) || btf_is_func_proto(raw));
}

/* C declares from the name outwards, so each level wraps what is @inner and hands that on. */
static void declare(struct type type, const char *inner, struct buffer *text, int depth)
{
	const struct btf_type *raw = typeset_type(type.set, depth < TYPE_MAX_DEPTH ? type.id : 0);
	struct type next = { type.set, raw->type };
	const char *space = *inner ? " " : "";
	struct buffer outer = { 0 };

	if (type.stars) {
		next = type;
		next.stars--;
	}
	if (type.stars || btf_is_ptr(raw)) {
		buffer_printf(&outer, needs_parentheses(next) ? "(*%s)" : "*%s", inner);
	} else if (btf_is_array(raw)) {
		next.id = btf_array(raw)->type;
		buffer_printf(&outer, "%s[%u]", inner, btf_array(raw)->nelems);
	} else if (btf_is_func_proto(raw)) {
		buffer_puts(&outer, inner);
		add_parameters(type, &outer, depth);
	} else if (btf_is_const(raw) && btf_is_ptr(typeset_type(type.set, next.id))) {
		buffer_printf(&outer, "const%s%s", space, inner);
	} else if (btf_is_mod(raw)) {
		buffer_puts(text, btf_is_const(raw) ? "const " : "");
		buffer_puts(&outer, inner);
	} else {
		buffer_puts(text, type.constant ? "const " : "");
		add_name(type, raw, text);
		buffer_puts(text, space);
		buffer_puts(text, inner);
		return;
	}
	declare(next, buffer_string(&outer), text, depth + 1);
	buffer_free(&outer);
}

void type_declare(struct type type, const char *name, struct buffer *text)
{
	declare(type, name, text, 0);
}

/* Ends the line that began at @start. */
static void add_remark(struct buffer *text, size_t start, const char *remark)
{
	buffer_fill(text, ' ', MAX(COMMENT_COLUMN - (ssize_t)(text->length - start), 1));
	buffer_printf(text, "/* %s */\n", remark);
}

static void add_place(struct buffer *text, size_t start, const struct member *member)
{
	char *place = member->bit_size ?
			      xasprintf("%4" PRIu64 ":%" PRIu64 " %5s", member->bit_offset / 8,
					member->bit_offset % 8, "") :
			      xasprintf("%4" PRIu64 " %7" PRIu64, member->bit_offset / 8,
					type_size(member->type));

	add_remark(text, start, place);
	free(place);
}

static bool is_defined_in_place(struct type type)
{
	const struct btf_type *raw = typeset_type(type.set, type.id);

	return btf_is_composite(raw) && !raw->name_off;
}

static void add_members(struct type type, uint64_t offset, int depth, struct buffer *text)
{
	for (uint32_t i = 0; i < type_length(type) && text->length < DEFINITION_LIMIT; i++) {
		struct member member = type_member(type, i);
		size_t start = text->length;

		member.bit_offset += offset;
		buffer_fill(text, ' ', INDENT * depth);
		if (is_defined_in_place(member.type) && depth < TYPE_MAX_DEPTH) {
			buffer_printf(text, "%s{\n", keyword(type_resolved(member.type)));
			add_members(member.type, member.bit_offset, depth + 1, text);
			start = text->length;
			buffer_printf(text, "%*s}%s%s", INDENT * depth, "", *member.name ? " " : "",
				      member.name);
		} else {
			struct buffer declaration = { 0 };

			type_declare(member.type, member.name, &declaration);
			buffer_puts(text, buffer_string(&declaration));
			buffer_free(&declaration);
		}
		if (member.bit_size)
			buffer_printf(text, ":%u", member.bit_size);
		buffer_putc(text, ';');
		add_place(text, start, &member);
	}
}

static void add_enumerators(struct type type, struct buffer *text)
{
	for (uint32_t i = 0; i < type_length(type); i++) {
		uint64_t value;

		buffer_printf(text, "%*s%s = ", INDENT, "", type_enumerator(type, i, &value));
		buffer_printf(text, type_is_signed(type) ? "%" PRId64 ",\n" : "%" PRIu64 ",\n",
			      value);
	}
}

void type_define(struct type type, struct buffer *text)
{
	const struct btf_type *raw = type_resolved(type);
	size_t start = text->length;

	buffer_printf(text, "%s%s {", keyword(raw), type_tag(type));
	if (btf_is_any_enum(raw)) {
		buffer_putc(text, '\n');
		add_enumerators(type, text);
		buffer_puts(text, "};\n");
		return;
	}
	add_remark(text, start, "offset  size");
	add_members(type, 0, 1, text);
	start = text->length;
	buffer_puts(text, "};");
	add_place(text, start, &(struct member){ "", type });
}
