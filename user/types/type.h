/* SPDX-License-Identifier: GPL-2.0 */
/* C types, as BTF describes them. All questions see through typedefs and qualifiers. */
#ifndef TYPES_TYPE_H
#define TYPES_TYPE_H

#include "base/buffer.h"
#include "types/typeset.h"

/* Bounds every walk, since a damaged file may describe a type that contains itself. */
#define TYPE_MAX_DEPTH 32

struct type {
	struct typeset *set;
	uint32_t id;
	uint16_t stars; /* pointers to it that the set need not have, as casts and & make them */
	bool constant; /* likewise: a const beneath the stars */
};

enum type_class {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_BOOL,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_RECORD, /* a struct or a union */
	TYPE_FUNCTION,
	TYPE_FLOAT,
	TYPE_OPAQUE, /* declared, but not defined */
};

struct member {
	const char *name; /* "" if it is anonymous */
	struct type type;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bit field */
};

/* One of typeset_builtin(), or void. */
struct type type_builtin(const char *name);
struct type type_pointer(struct type target);

const struct btf_type *type_resolved(struct type type);
enum type_class type_class(struct type type);
uint64_t type_size(struct type type);
bool type_is_signed(struct type type);
bool type_is_const(struct type type);
bool type_is_scalar(struct type type); /* an integer, bool, enum or pointer that fits a word */
bool type_is_char(struct type type);
bool type_is_unsigned_char(struct type type); /* by that name, not as u8 */
bool type_points_to_function(struct type type);
bool type_is_called(struct type type, const char *typedef_name);
bool type_is_big_endian(struct type type); /* __be16, __be32 or __be64 */

/* The index of the first of the typedef names that it has, or -1. They end with NULL. */
int type_called_one_of(struct type type, const char *const *names);

/* That of a struct, union or enum; "" if it has none. */
const char *type_tag(struct type type);

/* What it points to, holds or returns. A struct that is only declared is sought by its name. */
struct type type_target(struct type type);

/* How many elements, members, enumerators or parameters it has. */
uint32_t type_length(struct type type);

/* A function's parameters are members too; the last of a variadic one is void. */
struct member type_member(struct type type, uint32_t index);

/* Also looks inside anonymous members. */
bool type_find_member(struct type type, const char *name, struct member *member);

/* Returns its name. */
const char *type_enumerator(struct type type, uint32_t index, uint64_t *value);
bool type_enumerator_value(struct type type, const char *name, uint64_t *value);

/* These search the set, then its kernel. False if there is none, or several that differ. */
bool type_find_enumerator(struct typeset *set, const char *name, struct type *type,
			  uint64_t *value);
bool type_find(struct typeset *set, const char *name, int kind, struct type *type);

/* Appends the declaration of @name, which may be "", in C. */
void type_declare(struct type type, const char *name, struct buffer *text);

/* Appends the definition of a struct, union or enum, with the offset and size of each member. */
void type_define(struct type type, struct buffer *text);

#endif
