// SPDX-License-Identifier: GPL-2.0
/* Probes on instructions: source lines, offsets and inlined functions. They are kprobes. */
#include "probes/probe.h"
#include "symbols/build_id.h"
#include "symbols/index.h"
#include "trace/call.h"
#include "trace/source.h"

/* Under kt_lock. */
static struct kt_location location;
static struct kprobe *going[256];
static int going_count;

static int on_kprobe(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct pt_regs before = *regs;
	struct kt_source source = kt_source_at_trap(&before, KT_TRAP_CALLERS);

	/* On x86-64 it is past the breakpoint, where the stack may be laid out otherwise. */
	instruction_pointer_set(&before, (unsigned long)kprobe->addr);
	kt_call_trap(&container_of(kprobe, struct kt_probe, kprobe)->hook, &source);
	return 0;
}

/*
 * Having this keeps the kernel from replacing a module's trap with a jump. It takes such a jump out
 * only after a while, and loses track of the kprobe if the module is unloaded meanwhile.
 */
static void after_kprobe(struct kprobe *kprobe, struct pt_regs *regs, unsigned long flags)
{
}

/* A kprobe there belongs to ftrace, where a second handler would shut out livepatches. */
static bool is_before_body(unsigned long address)
{
	return kt_symbols_locate(address, &location) &&
	       address <= kt_arch_site(address - location.offset);
}

/*
 * To see whether a jump could replace the trap, the kernel decodes up to the next symbol, or after a
 * module's last function to the end of the page. If that ends amid an instruction, it oopses. So the
 * padding must be whole instructions: pairs of zeros, or breakpoints.
 */
static bool is_safe_to_decode(const Elf_Sym *function)
{
	const u8 *start = (void *)function->st_value, *padding = start + function->st_size;
	size_t length;
	u8 next;

	if (!IS_ENABLED(CONFIG_OPTPROBES))
		return true;
	if (!kt_symbols_locate(function->st_value, &location) || location.size < function->st_size)
		return false;
	length = location.size - function->st_size;
	return !get_kernel_nofault(next, padding + length) || !memchr_inv(padding, 0xcc, length) ||
	       (length % 2 == 0 && !memchr_inv(padding, 0, length));
}

static unsigned long place_in_module(const struct kt_probe *probe, const struct kt_object *object)
{
	const struct mod_kallsyms *table = kt_module_symbols(object->module, object->initialising);
	const u8 *wanted = probe->given.build;
	struct ktrail_build loaded;
	const Elf_Sym *symbol;

	kt_module_build(object->module, &loaded);
	if (memchr_inv(wanted, 0, sizeof(loaded.id)) &&
	    memcmp(wanted, loaded.id, sizeof(loaded.id)))
		return 0;
	for (symbol = table->symtab + 1; symbol < table->symtab + table->num_symtab; symbol++) {
		if (ELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
		    (u64)probe->given.offset < symbol->st_size &&
		    (!probe->given.size || probe->given.size == symbol->st_size) &&
		    !strcmp(table->strtab + symbol->st_name, probe->symbol))
			return is_safe_to_decode(symbol) ? symbol->st_value + probe->given.offset :
							   0;
	}
	return 0;
}

/* The index knows where a function starts only by its hook site. */
static unsigned long place_in_kernel(const struct kt_probe *probe, struct kt_object *kernel)
{
	const struct kt_symbol *symbol;

	if (!*probe->symbol)
		return (unsigned long)KTRAIL_ANCHOR + probe->given.offset;
	symbol = kt_object_index(kernel) ? NULL : kt_symbols_find(&kernel->symbols, probe->symbol);
	if (!symbol || !kt_symbols_locate(symbol->site, &location) ||
	    (u64)probe->given.offset >= location.size)
		return 0;
	return symbol->site - location.offset + probe->given.offset;
}

int kt_kprobe_arm(struct kt_probe *probe, struct kt_object *object)
{
	const unsigned long address = object->module ? place_in_module(probe, object) :
						       place_in_kernel(probe, object);
	int err;

	if (!address || within_module(address, THIS_MODULE))
		return -ENOENT;
	probe->kprobe = (struct kprobe){ .addr = (void *)address, .pre_handler = on_kprobe };
	if (object->module && !is_before_body(address))
		probe->kprobe.post_handler = after_kprobe;
	err = register_kprobe(&probe->kprobe);
	probe->address = err ? 0 : address;
	return err;
}

void kt_kprobe_disarm(struct kt_probe *probe)
{
	going[going_count++] = &probe->kprobe;
	if (going_count == ARRAY_SIZE(going))
		kt_kprobe_flush();
}

void kt_kprobe_flush(void)
{
	if (going_count)
		unregister_kprobes(going, going_count);
	going_count = 0;
}
