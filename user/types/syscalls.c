// SPDX-License-Identifier: GPL-2.0
/* Gives a syscall's wrapper, which takes saved registers, the parameters of the syscall itself. */
#include <fnmatch.h>
#include <stdio.h>

#include "base/alloc.h"
#include "ktrail_syscalls.h"
#include "types/convention.h"

/* A syscall without parameters has no wrapper, only aliases, and may be known by this name. */
#define BODY_PREFIX "__do_sys_"

static const struct syscall {
	const char *name;
	const char *parameters;
} syscalls[] = {
#include "types/syscalls.def"
};

static int compare(const void *name, const void *syscall)
{
	return strcmp(name, ((const struct syscall *)syscall)->name);
}

static const char *listed_parameters(const char *name)
{
	const struct syscall *found =
		bsearch(name, syscalls, ARRAY_SIZE(syscalls), sizeof(*syscalls), compare);

	return found ? found->parameters : NULL;
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* For syscalls newer than the table. The parameters are the plain fields after __syscall_nr. */
static bool read_event_format(const char *name, struct buffer *parameters)
{
	char *path = xasprintf("/sys/kernel/tracing/events/syscalls/sys_enter_%s/format", name);
	FILE *file = fopen(path, "re");
	bool started = false;
	char line[256];

	free(path);
	while (file && fgets(line, sizeof(line), file)) {
		const char *field = after(line, "\tfield:");

		if (field && started && !after(field, "__data_loc "))
			buffer_printf(parameters, "%s%.*s", parameters->length ? ", " : "",
				      (int)strcspn(field, ";"), field);
		started |= field && strstr(field, " __syscall_nr;");
	}
	if (file)
		fclose(file);
	return started;
}

static bool has_no_parameters(const char *name)
{
	const char *listed = listed_parameters(name);
	struct buffer found = { 0 };
	bool none = listed ? !*listed : read_event_format(name, &found) && !found.length;

	buffer_free(&found);
	return none;
}

static const struct syscall_wrapper *wrapper_of(const char *function, const char **name)
{
	if (strncmp(function, "__", 2) || strchr(function, '.'))
		return NULL;
	for (const struct syscall_wrapper *wrapper = syscall_wrappers; wrapper->prefix; wrapper++) {
		*name = after(function, wrapper->prefix);
		if (*name)
			return wrapper;
	}
	*name = after(function, BODY_PREFIX);
	return *name && has_no_parameters(*name) ? syscall_wrappers : NULL;
}

bool syscall_matches(const char *pattern, const char *function)
{
	const char *name;
	const struct syscall_wrapper *wrapper = wrapper_of(function, &name);

	return wrapper && !fnmatch(ktrail_syscall_function(pattern), name, 0);
}

static void take_parameter(struct library *library, const char *declaration, bool compat,
			   struct parameter *parameter)
{
	const char *name = declaration + strlen(declaration);
	char *type;

	while (name > declaration && !strchr(" *", name[-1]))
		name--;
	type = xstrndup(declaration, name - declaration);
	parameter->name = library_keep(library, name);
	parameter->guessed = false;
	if (!library_parse_type(library, "", type, &parameter->type)) {
		parameter->guessed = !strchr(type, '*');
		parameter->type = parameter->guessed ? type_builtin("unsigned long") :
						       type_pointer(type_builtin("void"));
	} else if (compat && type_class(parameter->type) == TYPE_POINTER &&
		   type_size(type_target(parameter->type)) != 1) {
		/* Only text is sure to have the same layout. */
		parameter->type = type_pointer(type_builtin("void"));
	}
	free(type);
}

static bool take_parameters(struct library *library, const char *name, bool compat,
			    struct prototype *prototype)
{
	const char *list = listed_parameters(name);
	struct buffer text = { 0 };
	bool known = list || read_event_format(name, &text);
	char *rest, *declaration;

	buffer_puts(&text, list ?: "");
	rest = buffer_string(&text);
	/* A 32-bit program passes such a number in two registers. */
	if (compat && (strstr(rest, "u64 ") || strstr(rest, "loff_t ")))
		known = false;
	if (known)
		prototype->count = 0;
	while (known && prototype->count < SYSCALL_PARAMETERS &&
	       (declaration = strsep(&rest, ",")) && *declaration)
		take_parameter(library, declaration, compat,
			       &prototype->parameters[prototype->count++]);
	buffer_free(&text);
	return known;
}

static bool returns_address(const char *name)
{
	return !strcmp(name, "mmap") || !strcmp(name, "mremap") || !strcmp(name, "brk") ||
	       !strcmp(name, "shmat");
}

bool syscall_prototype(struct library *library, const char *function, struct prototype *prototype)
{
	const char *name;
	const struct syscall_wrapper *wrapper = wrapper_of(function, &name);

	if (!wrapper)
		return false;
	prototype_guess(prototype, function, GUESS_SYSCALL);
	prototype->variadic = false;
	prototype->syscall = name;
	prototype->result.type = type_builtin(returns_address(name) ? "uintptr_t" : "long");
	prototype->result.guessed = false;
	for (int i = 0; i < SYSCALL_PARAMETERS; i++)
		prototype->parameters[i].location = wrapper->locations[i];
	if (take_parameters(library, name, wrapper->compat, prototype))
		prototype->guess_reason = NOT_GUESSED;
	return true;
}
