// SPDX-License-Identifier: GPL-2.0
/* Finds variables by name. The kernel's own need CONFIG_KALLSYMS_ALL, and so do a module's. */
#include <linux/jiffies.h>
#include <linux/sched/task.h>

#include "core/lock.h"
#include "symbols/index.h"
#include "symbols/variable.h"

static void add(struct kt_variable *found, const struct kt_object *object, unsigned long address,
		unsigned long size)
{
	if (!found->count++)
		*found = (struct kt_variable){ 1, object, address, size };
}

/* Moves @at to the start of its symbol. Returns the size, or 0 outside the kernel's data. */
static unsigned long visit(struct kt_variable *found, const struct kt_object *object,
			   const char *name, unsigned long *at)
{
	static struct kt_location location; /* under kt_lock */

	if (!kt_symbols_locate(*at, &location) || *location.module ||
	    !strcmp(location.name, "_etext"))
		return 0;
	*at -= location.offset;
	if (!strcmp(location.name, name))
		add(found, object, *at, location.size);
	cond_resched();
	return location.size;
}

/* Outwards from a variable that is exported, as symbols/index.c walks the text. */
static void find_in_kernel(struct kt_variable *found, const struct kt_object *object,
			   const char *name)
{
	unsigned long at, size;

	/* These two share an address, for which sprint_symbol() knows only one name. */
	if (!strcmp(name, "jiffies") || !strcmp(name, "jiffies_64")) {
		add(found, object, (unsigned long)&jiffies, sizeof(jiffies));
		return;
	}
	for (at = (unsigned long)&init_task; (size = visit(found, object, name, &at));)
		at += size;
	for (at = (unsigned long)&init_task - 1; visit(found, object, name, &at);)
		at--;
}

static void find_in_module(struct kt_variable *found, const struct kt_object *object,
			   const char *name)
{
	const struct module *module = object->module;
	const struct mod_kallsyms *table = kt_module_symbols(module, object->initialising);
	unsigned int i;

	/* A per-CPU variable does not lie within its module. */
	for (i = 1; i < table->num_symtab; i++) {
		const Elf_Sym *symbol = &table->symtab[i];

		if (ELF_ST_TYPE(symbol->st_info) == STT_OBJECT &&
		    within_module(symbol->st_value, module) &&
		    !strcmp(table->strtab + symbol->st_name, name))
			add(found, object, symbol->st_value, symbol->st_size);
	}
}

void kt_variable_find(struct kt_variable *found, const struct kt_object *object, const char *name)
{
	lockdep_assert_held(&kt_lock);
	if (object->module)
		find_in_module(found, object, name);
	else
		find_in_kernel(found, object, name);
}
