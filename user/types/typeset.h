/* SPDX-License-Identifier: GPL-2.0 */
/* The types and functions of the kernel or of one module, by name. */
#ifndef TYPES_TYPESET_H
#define TYPES_TYPESET_H

#include <bpf/btf.h>
#include <stdint.h>

struct typeset {
	struct btf *btf;
	struct btf *own_base; /* the outline of the kernel's types that came with a module's file */
	struct typeset *kernel; /* has the structs that this one only mentions; or NULL */

	/* Chains of ids by the hash of their names, made at the first search. */
	uint32_t *buckets;
	uint32_t *next;
	uint32_t first; /* lower ids are the base's */
	uint32_t mask;
};

/* Takes over @btf. NULL gives NULL. */
struct typeset *typeset_new(struct btf *btf, struct typeset *kernel);
void typeset_free(struct typeset *set);

/* C's integers and the kernel's common names for them. It is never freed. */
struct typeset *typeset_builtin(void);

/* The set's own next type of that name and BTF kind after id @after, which starts as 0; or 0. */
uint32_t typeset_find(struct typeset *set, const char *name, int kind, uint32_t after);

/* Likewise, of any name. */
uint32_t typeset_next(const struct typeset *set, int kind, uint32_t after);

/* An id or offset that is out of range, as in a damaged file, gives void or "". */
const struct btf_type *typeset_type(const struct typeset *set, uint32_t id);
const char *typeset_string(const struct typeset *set, uint32_t offset);

#endif
