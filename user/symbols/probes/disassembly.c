// SPDX-License-Identifier: GPL-2.0
/*
 * Disassembles whole functions, to find where uprobes can go.
 *
 * A breakpoint in the middle of an instruction, or in data, would change what the program does, so
 * any doubt leaves no instructions at all.
 */
#include "symbols/probes/disassembly.h"

#include "elf/cfi.h"
#include "elf/golang.h"
#include "elf/symtab.h"

#define LARGEST (4 << 20)
#define LONGEST_PROLOGUE 8 /* instructions */

static bool find_range(struct binary *binary, uint64_t address, struct addr_range *range)
{
	const struct symbol *symbol = symtab_find(binary, address);

	if (!symbol || !symbol->sized)
		return cfi_function_range(binary, address, range);
	*range = symbol->range;
	return !symbol->stub;
}

const struct instruction *disassembly_at(const struct disassembly *text, uint64_t address)
{
	const struct instruction *found = addr_range_find(&text->code, address);

	return found && found->range.start == address ? found : NULL;
}

/* The C library jumps over a lock prefix, to the rest of the same instruction. */
static bool settle_target(const struct disassembly *text, struct instruction *branch)
{
	const struct instruction *whole = addr_range_find(&text->code, branch->target);
	struct instruction rest;

	if (!branch->target || !whole || whole->range.start == branch->target)
		return true;
	if (!instruction_decode(text->binary, branch->target, whole->range.end, &rest))
		return false;
	branch->target = whole->range.start;
	return rest.range.end == whole->range.end && rest.flow == FLOW_ON && whole->flow == FLOW_ON;
}

static bool decode(struct disassembly *text)
{
	/* Go takes the addresses of its own instructions, but keeps no data that it reaches so. */
	const bool go = golang_built(text->binary->elf);
	struct instruction next = { .range.end = text->range.start };

	while (next.range.end < text->range.end) {
		if (!instruction_decode(text->binary, next.range.end, text->range.end, &next))
			return false;
		if (!disassembly_covers(text, next.data) || next.data == text->range.start ||
		    (go && next.probeable))
			next.data = 0;
		text->has_data |= next.data != 0;
		array_push(&text->code, next);
	}
	for (size_t i = 0; i < text->code.count; i++)
		if (!settle_target(text, &text->code.items[i]))
			return false;
	return true;
}

bool disassembly_read(struct disassembly *text, struct binary *binary, uint64_t address)
{
	*text = (struct disassembly){ binary };
	if (!find_range(binary, address, &text->range))
		text->range = (struct addr_range){ address, address + 1 };
	else if (text->range.end - text->range.start > LARGEST || !decode(text))
		array_free(&text->code);
	return text->code.count;
}

void disassembly_release(struct disassembly *text)
{
	array_free(&text->code);
}

/* Whether the code at an address makes one call and then starts the function again. */
static bool restarts(const struct disassembly *text, uint64_t address)
{
	const struct instruction *next;
	unsigned int calls = 0;

	for (; (next = disassembly_at(text, address)) && next->flow <= FLOW_CALL;
	     address = next->range.end)
		calls += next->flow == FLOW_CALL;
	return next && calls == 1 && next->flow == FLOW_JUMP && next->target == text->range.start;
}

/* A Go function first checks its stack, and starts again after growing it or being pre-empted. */
static uint64_t skip_stack_check(const struct disassembly *text)
{
	uint64_t entry = text->range.start;

	for (size_t i = 0; i < MIN(text->code.count, LONGEST_PROLOGUE); i++) {
		const struct instruction *next = &text->code.items[i];

		if (next->flow == FLOW_BRANCH && restarts(text, next->target))
			entry = next->range.end;
		else if (next->flow != FLOW_ON)
			break;
	}
	return entry;
}

uint64_t disassembly_entry(const struct disassembly *text, uint64_t start)
{
	struct instruction next;

	if (start == text->range.start && golang_built(text->binary->elf))
		start = skip_stack_check(text);
	for (int i = 0; i < LONGEST_PROLOGUE; i++, start = next.range.end) {
		if ((i && !disassembly_covers(text, start)) ||
		    !instruction_decode(text->binary, start, UINT64_MAX, &next))
			break;
		if (next.probeable)
			return start;
		if (!next.skippable)
			break;
	}
	return 0;
}

/* The bytes at @address look like a call. Returns where it returns to, if that may be probed. */
static uint64_t confirm_call(struct disassembly *text, struct binary *binary, uint64_t address)
{
	const struct instruction *call, *next;

	if (!disassembly_covers(text, address)) {
		disassembly_release(text);
		disassembly_read(text, binary, address);
	}
	call = disassembly_at(text, address);
	next = call && call->flow == FLOW_CALL ? disassembly_at(text, call->range.end) : NULL;
	return next && next->probeable && !text->has_data ? next->range.start : 0;
}

void disassembly_find_returns_to(struct binary *binary, const struct map *callees,
				 void (*found)(void *context, uint64_t callee, uint64_t address),
				 void *context)
{
	struct disassembly text = { 0 };

	for (size_t i = 0; i < binary->segments.count; i++) {
		const GElf_Phdr *segment = &binary->segments.items[i];
		const size_t size = segment->p_filesz;
		const uint8_t *code = binary_bytes(binary, segment->p_vaddr, size);
		int64_t distance;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || !code)
			continue;
		for (size_t at = 0; (at = instruction_find_call(code, size, at, &distance)) < size;
		     at++) {
			uint64_t call = segment->p_vaddr + at, next;

			if (map_get(callees, call + distance) &&
			    (next = confirm_call(&text, binary, call)))
				found(context, call + distance, next);
		}
	}
	disassembly_release(&text);
}
