// SPDX-License-Identifier: GPL-2.0
/* Call frame information: libdw reads it, and this boils it down to rules that apply quickly. */
#include "elf/cfi.h"

#include <dwarf.h>
#include <string.h>

#include "base/alloc.h"
#include "elf/cfi_expression.h"

struct cfi {
	Dwarf_CFI *eh_frame;
	ARRAY(Dwarf_Frame *) complex;
};

/* The start of .eh_frame_hdr as every linker writes it; pairs of offsets from here follow. */
struct frame_index {
	uint8_t version;
	uint8_t pointer_encoding;
	uint8_t count_encoding;
	uint8_t table_encoding;
	int32_t pointer;
	uint32_t count;
};

bool stack_copy_read(const struct stack_copy *copy, uint64_t address, uint64_t *value)
{
	if (copy->size < WORD_SIZE || address - copy->start > copy->size - WORD_SIZE)
		return false;
	memcpy(value, copy->bytes + (address - copy->start), WORD_SIZE);
	return true;
}

static bool has_debug_frame(Elf *elf)
{
	return elf_section(elf, ".debug_frame") || elf_section(elf, ".zdebug_frame");
}

static Dwarf_CFI *eh_frame_of(struct binary *binary)
{
	if (!binary->cfi) {
		binary->cfi = xcalloc(1, sizeof(*binary->cfi));
		binary->cfi->eh_frame = dwarf_getcfi_elf(binary->elf);
	}
	return binary->cfi->eh_frame;
}

static Dwarf_Frame *find_frame(struct binary *binary, uint64_t address)
{
	Dwarf_Frame *frame;

	if (!dwarf_cfi_addrframe(eh_frame_of(binary), address, &frame))
		return frame;
	/* Opening DWARF inflates all its sections, so look before that. */
	if (has_debug_frame(binary_debug_file(binary) ?: binary->elf) &&
	    !dwarf_cfi_addrframe(dwarf_getcfi(binary_dwarf(binary)), address, &frame))
		return frame;
	return NULL;
}

static enum cfi_kind simplify(Dwarf_Frame *frame, struct cfi_rule *rule)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, REG_RA, room, &ops, &count))
		return CFI_NONE;
	/* No operations and no room for them mean that the register still holds the address. */
	if (!count && (ops || !ARCH_LINKS))
		return CFI_OUTERMOST;
	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return CFI_NONE;
	if (count > 1 || ops->atom != DW_OP_bregx || ops->number >= REGISTERS || rule->signal)
		return CFI_COMPLEX;
	rule->base = ops->number;
	rule->offset = ops->number2;
	for (size_t i = 0; i < SAVED_REGISTERS; i++) {
		if (dwarf_frame_register(frame, arch_saved_registers[i], room, &ops, &count))
			return CFI_NONE;
		if (!count)
			continue;
		if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa ||
		    ops[1].atom != DW_OP_plus_uconst)
			return CFI_COMPLEX;
		rule->saved[i] = ops[1].number;
	}
	return CFI_PLAIN;
}

/* A return address is looked up by the byte before it. */
static bool find_signal_return(const struct binary *binary, uint64_t address, struct cfi_rule *rule)
{
	const uint8_t *code = binary_bytes(binary, address + address % 2, ARCH_SIGNAL_CODE_SIZE);
	const size_t offset = code ? arch_signal_registers(code) : 0;

	if (offset)
		*rule = (struct cfi_rule){ CFI_SIGNAL, true, REG_SP, offset };
	return offset;
}

void cfi_find(struct binary *binary, uint64_t address, struct cfi_rule *rule)
{
	Dwarf_Frame *frame;

	*rule = (struct cfi_rule){ 0 };
	if (binary->header.e_machine != ARCH_MACHINE || find_signal_return(binary, address, rule))
		return;
	frame = find_frame(binary, address);
	if (frame && dwarf_frame_info(frame, NULL, NULL, &rule->signal) == REG_RA)
		rule->kind = simplify(frame, rule);
	if (rule->kind == CFI_COMPLEX) {
		rule->frame = frame;
		array_push(&binary->cfi->complex, frame);
	} else {
		free(frame);
	}
}

static uint64_t preserved_mask(void)
{
	uint64_t mask = 0;

	for (size_t i = 0; i < SAVED_REGISTERS; i++)
		mask |= 1ULL << arch_saved_registers[i];
	return mask & ~(1ULL << REG_IP);
}

/* An epilogue's rules still name the slots that it has popped: those registers are restored. */
static void restore(const struct stack_copy *copy, struct registers *registers, unsigned int number,
		    uint64_t slot)
{
	uint64_t value;

	if (stack_copy_read(copy, slot, &value))
		registers_set(registers, number, value);
	else if (slot >= copy->start)
		registers_forget(registers, number);
}

void registers_return(struct registers *registers, uint64_t return_address)
{
	registers_forget(registers, REG_RA);
	registers_set(registers, REG_IP, arch_code_address(return_address));
}

/*
 * Where only a bound of the stack pointer is known, the frame pointer leads to the slot of the
 * caller's. A function without one leaves only the bound, which is exact for most generated code.
 */
static bool find_cfa(const struct cfi_rule *rule, const struct registers *registers, uint64_t *cfa)
{
	*cfa = registers->value[rule->base] + rule->offset;
	if (registers_have(registers, rule->base))
		return true;
	if (rule->saved[1] && rule->saved[0] == rule->saved[1] + WORD_SIZE &&
	    registers_have(registers, REG_FP))
		*cfa = registers->value[REG_FP] - rule->saved[1];
	return rule->base == REG_SP;
}

static bool step_plain(const struct cfi_rule *rule, const struct stack_copy *copy,
		       struct registers *registers)
{
	const bool linked = ARCH_LINKS && !rule->saved[0];
	uint64_t cfa, ip = registers->value[REG_RA];

	if (!find_cfa(rule, registers, &cfa) || cfa < registers->value[REG_SP] + !linked ||
	    !(linked ? registers_have(registers, REG_RA) :
		       stack_copy_read(copy, cfa + rule->saved[0], &ip)))
		return false;
	registers->known &= preserved_mask();
	for (size_t i = 1; i < SAVED_REGISTERS; i++)
		if (rule->saved[i])
			restore(copy, registers, arch_saved_registers[i], cfa + rule->saved[i]);
	registers_return(registers, ip);
	registers_set(registers, REG_SP, cfa);
	return true;
}

static bool step_complex(const struct cfi_rule *rule, const struct stack_copy *copy,
			 struct registers *registers)
{
	struct expression_inputs inputs = { registers, copy };
	struct registers caller = *registers;
	Dwarf_Op room[3], *ops;
	uint64_t result;
	bool is_value;
	size_t count;

	if (dwarf_frame_cfa(rule->frame, &ops, &count) ||
	    !expression_run(ops, count, &inputs, &inputs.cfa, &is_value))
		return false;
	caller.known &= preserved_mask();
	registers_set(&caller, REG_SP, inputs.cfa);
	for (unsigned int number = 0; number < REGISTERS; number++) {
		if (dwarf_frame_register(rule->frame, number, room, &ops, &count) || !count)
			continue;
		if (!expression_run(ops, count, &inputs, &result, &is_value))
			registers_forget(&caller, number);
		else if (is_value)
			registers_set(&caller, number, result);
		else
			restore(copy, &caller, number, result);
	}
	if (!registers_have(&caller, REG_RA) || !registers_have(&caller, REG_SP))
		return false;
	*registers = caller;
	registers_return(registers, caller.value[REG_RA]);
	return true;
}

static bool step_signal(const struct cfi_rule *rule, const struct stack_copy *copy,
			struct registers *registers)
{
	struct registers caller = { 0 };
	uint64_t slot = registers->value[REG_SP] + rule->offset, value;

	for (unsigned int number = 0; number < REGISTERS; number++, slot += WORD_SIZE) {
		if (!registers_have(registers, REG_SP) || !stack_copy_read(copy, slot, &value))
			return false;
		registers_set(&caller, number, value);
	}
	*registers = caller;
	return true;
}

bool cfi_step(const struct cfi_rule *rule, const struct stack_copy *copy,
	      struct registers *registers)
{
	if (rule->kind == CFI_PLAIN)
		return step_plain(rule, copy, registers);
	if (rule->kind == CFI_SIGNAL)
		return step_signal(rule, copy, registers);
	return rule->kind == CFI_COMPLEX && step_complex(rule, copy, registers);
}

static uint64_t search_index(const struct binary *binary, uint64_t base, uint64_t address)
{
	const void *bytes = binary_bytes(binary, base, sizeof(struct frame_index));
	struct frame_index index;
	uint64_t found = 0;
	int32_t pair[2];

	if (!bytes)
		return 0;
	memcpy(&index, bytes, sizeof(index));
	bytes = binary_bytes(binary, base + sizeof(index), index.count * sizeof(pair));
	if (!bytes || index.pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    index.count_encoding != DW_EH_PE_udata4 ||
	    index.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return 0;
	for (size_t low = 0, high = index.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		memcpy(pair, (const char *)bytes + middle * sizeof(pair), sizeof(pair));
		if (base + pair[0] <= address) {
			found = base + pair[0];
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

uint64_t cfi_function_start(const struct binary *binary, uint64_t address)
{
	for (size_t i = 0; i < binary->segments.count; i++)
		if (binary->segments.items[i].p_type == PT_GNU_EH_FRAME)
			return search_index(binary, binary->segments.items[i].p_vaddr, address);
	return 0;
}

/* libdw tells only how far one rule holds, so this goes from each to the next. */
bool cfi_function_range(struct binary *binary, uint64_t address, struct addr_range *range)
{
	Dwarf_Frame *frame;

	range->start = range->end = cfi_function_start(binary, address);
	while (range->start && cfi_function_start(binary, range->end) == range->start &&
	       !dwarf_cfi_addrframe(eh_frame_of(binary), range->end, &frame)) {
		Dwarf_Addr end = 0;

		dwarf_frame_info(frame, NULL, &end, NULL);
		free(frame);
		if (end <= range->end)
			break;
		range->end = end;
	}
	return address < range->end;
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	for (size_t i = 0; i < cfi->complex.count; i++)
		free(cfi->complex.items[i]);
	array_free(&cfi->complex);
	dwarf_cfi_end(cfi->eh_frame);
	free(cfi);
}
