// SPDX-License-Identifier: GPL-2.0
/* Finds a function's parameters and result. Where they are unsure, it gives untyped words. */
#include "types/prototype.h"

#include <ktrail.h>

#include "base/alloc.h"
#include "types/convention.h"

static const char *const numbered[MAX_PARAMETERS] = {
	"arg1",	 "arg2",  "arg3",  "arg4",  "arg5",  "arg6",  "arg7",  "arg8",
	"arg9",	 "arg10", "arg11", "arg12", "arg13", "arg14", "arg15", "arg16",
	"arg17", "arg18", "arg19", "arg20", "arg21", "arg22", "arg23", "arg24",
};

const char *guess_reason_text(enum guess_reason guess_reason)
{
	static const char *const texts[GUESS_REASONS] = {
		[NOT_GUESSED] = "",
		[GUESS_NO_TYPES] = "no BTF or DWARF was found",
		[GUESS_UNLISTED] = "the types do not describe it",
		[GUESS_COPY] = "the compiler may have changed the prototype of this copy",
		[GUESS_NAMESAKES] = "several functions have this name, and may differ",
		[GUESS_SYSCALL] = "ktrail does not know this syscall",
	};

	return texts[guess_reason];
}

static struct parameter word(const char *name)
{
	return (struct parameter){ name, type_builtin("unsigned long"), .guessed = true };
}

static void start(struct prototype *prototype, enum guess_reason guess_reason,
		  struct parameter result)
{
	prototype->guess_reason = guess_reason;
	prototype->result = result;
	prototype->count = prototype->registers = prototype->stacked = 0;
	prototype->variadic = guess_reason;
	prototype->copy = false;
	prototype->syscall = NULL;
	convention_place_result(prototype);
}

static void add(struct prototype *prototype, struct parameter parameter)
{
	parameter.location =
		convention_place(parameter.type, &prototype->registers, &prototype->stacked);
	prototype->parameters[prototype->count++] = parameter;
}

static void start_tracepoint(struct prototype *prototype, enum guess_reason guess_reason)
{
	start(prototype, guess_reason, (struct parameter){ "retval", type_builtin("void") });
	prototype->registers = 1;
}

char *tracepoint_of_iterator(const char *function)
{
	const size_t length = strlen(TRACEPOINT_ITERATOR);

	if (strncmp(function, TRACEPOINT_ITERATOR, length))
		return NULL;
	return xasprintf(KTRAIL_TRACEPOINT_PREFIX "%s", function + length);
}

void prototype_guess(struct prototype *prototype, const char *name, enum guess_reason guess_reason)
{
	if (target_is_tracepoint(name))
		start_tracepoint(prototype, guess_reason);
	else
		start(prototype, guess_reason, word("retval"));
	for (int i = 0; i < GUESSED_PARAMETERS; i++)
		add(prototype, word(numbered[i]));
}

bool prototype_parameter(const struct prototype *prototype, unsigned int index,
			 struct parameter *parameter)
{
	const unsigned int declared = prototype->copy ? 0 : prototype->count;
	unsigned int registers = prototype->copy ? 0 : prototype->registers;
	unsigned int stacked = prototype->copy ? 0 : prototype->stacked;

	if (index < declared) {
		*parameter = prototype->parameters[index];
		return true;
	}
	if (!(prototype->variadic || prototype->copy) || index >= MAX_PARAMETERS)
		return false;
	*parameter = word(numbered[index]);
	for (unsigned int i = declared; i <= index; i++)
		parameter->location = convention_place(parameter->type, &registers, &stacked);
	return true;
}

static void take(struct prototype *prototype, struct type function)
{
	start(prototype, NOT_GUESSED, (struct parameter){ "retval", type_target(function) });
	for (uint32_t i = 0; i < type_length(function); i++) {
		struct member member = type_member(function, i);

		if (member.type.id)
			add(prototype, (struct parameter){ *member.name ? member.name : numbered[i],
							   member.type });
		else
			prototype->variadic = true;
	}
}

static struct type type_of_function(struct typeset *set, uint32_t id)
{
	return (struct type){ set, typeset_type(set, id)->type };
}

static bool same_declaration(struct type a, struct type b)
{
	struct buffer first = { 0 }, second = { 0 };
	bool same;

	type_declare(a, "", &first);
	type_declare(b, "", &second);
	same = !strcmp(buffer_string(&first), buffer_string(&second));
	buffer_free(&first);
	buffer_free(&second);
	return same;
}

/* BTF may describe only some of the namesakes, and does not say which. */
static enum guess_reason look_up(struct typeset *set, const char *name, unsigned int namesakes,
				 struct type *function)
{
	uint32_t id = typeset_find(set, name, BTF_KIND_FUNC, 0);
	unsigned int described = 1;

	*function = type_of_function(set, id);
	if (!id || type_class(*function) != TYPE_FUNCTION ||
	    type_length(*function) > MAX_PARAMETERS)
		return GUESS_UNLISTED;
	for (; (id = typeset_find(set, name, BTF_KIND_FUNC, id)); described++)
		if (!same_declaration(*function, type_of_function(set, id)))
			return GUESS_NAMESAKES;
	return described < namesakes ? GUESS_NAMESAKES : NOT_GUESSED;
}

static enum guess_reason find(struct library *library, const char *module, const char *name,
			      unsigned int namesakes, struct type *function)
{
	struct typeset *set;

	if (strchr(name, '.'))
		return GUESS_COPY;
	set = library_types(library, module);
	return set ? look_up(set, name, namesakes, function) : GUESS_NO_TYPES;
}

/* These are aliases of a module's own functions, so no types describe them. */
static bool take_module_entry(struct prototype *prototype, const char *name)
{
	bool init = !strcmp(name, "init_module");

	if (!init && strcmp(name, "cleanup_module"))
		return false;
	start(prototype, NOT_GUESSED,
	      (struct parameter){ "retval", type_builtin(init ? "int" : "void") });
	return true;
}

static void find_tracepoint(struct library *library, const char *module, const char *name,
			    struct prototype *prototype)
{
	char *iterator = xasprintf(TRACEPOINT_ITERATOR "%s", target_pattern(name));
	struct type function;
	enum guess_reason guess_reason = find(library, module, iterator, 1, &function);

	free(iterator);
	if (guess_reason) {
		prototype_guess(prototype, name, guess_reason);
		return;
	}
	start_tracepoint(prototype, NOT_GUESSED);
	for (uint32_t i = 1; i < type_length(function); i++) {
		struct member member = type_member(function, i);

		add(prototype, (struct parameter){ *member.name ? member.name : numbered[i - 1],
						   member.type });
		if (prototype->registers + prototype->stacked > KTRAIL_MAX_TRACEPOINT_WORDS)
			prototype->parameters[i - 1].location.kind = NOWHERE;
	}
}

void prototype_find(struct library *library, const char *module, const char *name,
		    unsigned int namesakes, struct prototype *prototype)
{
	struct type function;
	enum guess_reason guess_reason;

	if (target_is_tracepoint(name)) {
		find_tracepoint(library, module, name, prototype);
		return;
	}
	if (*module ? take_module_entry(prototype, name) :
		      syscall_prototype(library, name, prototype))
		return;
	guess_reason = find(library, module, name, namesakes, &function);
	if (guess_reason)
		prototype_guess(prototype, name, guess_reason);
	else
		take(prototype, function);
}

void prototype_declare(const struct prototype *prototype, const char *name, struct buffer *text)
{
	struct buffer inner = { 0 };

	if (prototype->guess_reason) {
		buffer_printf(text, "%s(?) /* %s */", name,
			      guess_reason_text(prototype->guess_reason));
		return;
	}
	buffer_puts(&inner, name);
	buffer_putc(&inner, '(');
	for (unsigned int i = 0; i < prototype->count; i++) {
		buffer_puts(&inner, i ? ", " : "");
		type_declare(prototype->parameters[i].type, prototype->parameters[i].name, &inner);
	}
	if (prototype->variadic)
		buffer_puts(&inner, prototype->count ? ", ...)" : "...)");
	else
		buffer_puts(&inner, prototype->count ? ")" : "void)");
	if (prototype->result.guessed)
		buffer_printf(text, "? %s", buffer_string(&inner));
	else
		type_declare(prototype->result.type, buffer_string(&inner), text);
	buffer_free(&inner);
}

unsigned int match_namesakes(const match_array *matches, size_t index)
{
	const struct match *first = &matches->items[index], *next = first + 1;

	while (next < matches->items + matches->count && next->target == first->target &&
	       !strcmp(next->name, first->name) && !strcmp(next->module, first->module))
		next++;
	return next - first;
}
