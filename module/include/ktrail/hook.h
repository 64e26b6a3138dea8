/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Handlers of another module's own, at the entry and the return of a kernel function.
 * docs/c-api.md describes this interface. Source that uses it builds against every later release.
 *
 * Handlers run with interrupts off, in whatever context called the function. They must not sleep,
 * or take a lock that the function's callers may hold. They get copies of the arguments and result.
 */
#ifndef _KTRAIL_HOOK_H
#define _KTRAIL_HOOK_H

#include <linux/atomic.h>
#include <linux/build_bug.h>
#include <linux/module.h>
#include <linux/types.h>

#define KTRAIL_MAX_ARGUMENTS 12

/* One call, for the length of one handler. */
struct ktrail_call {
	const char *function;
	u64 duration_ns; /* 0 at the entry */
	u64 cookie; /* 0, or what the entry handler left here for the return handler */
	unsigned long result;
	unsigned long arguments[KTRAIL_MAX_ARGUMENTS];
};

struct ktrail_hook {
	const char *function; /* NAME, MODULE:NAME or sys:NAME */
	unsigned int argument_count;
	void (*on_entry)(struct ktrail_call *call); /* either may be NULL */
	void (*on_return)(struct ktrail_call *call);
	atomic_long_t missed; /* calls for which neither handler could run */
	void *private; /* ktrail's; NULL while it is not attached */
};

/* Both sleep. On failure, the kernel's log has the cause. No handler runs after detaching. */
int ktrail_attach(struct ktrail_hook *hook);
void ktrail_detach(struct ktrail_hook *hook);

/* From a handler: writes the function's callers to the kernel's log, nearest first. */
void ktrail_print_stack(const struct ktrail_call *call);

/*
 * Defines the hook @name on a function with this result and these types of parameters, for
 *
 *	void on_entry(struct ktrail_call *call, TYPES...);
 *	void on_return(struct ktrail_call *call, RESULT result, TYPES...);
 */
#define KTRAIL_HOOK(name, function, on_entry, on_return, result_type, ...)                      \
	__KTRAIL_THUNK(name##_entry, on_entry, (struct ktrail_call *, ##__VA_ARGS__),           \
		       (call __KTRAIL_ARGUMENTS(__VA_ARGS__)))                                  \
	__KTRAIL_THUNK(                                                                         \
		name##_return, on_return, (struct ktrail_call *, result_type, ##__VA_ARGS__),   \
		(call, __KTRAIL_AS(result_type, call->result) __KTRAIL_ARGUMENTS(__VA_ARGS__))) \
	__KTRAIL_DEFINE(name, function, on_entry, on_return, ##__VA_ARGS__)

/* Likewise for a function with no result, and so a return handler without one. */
#define KTRAIL_VOID_HOOK(name, function, on_entry, on_return, ...)                      \
	__KTRAIL_THUNK(name##_entry, on_entry, (struct ktrail_call *, ##__VA_ARGS__),   \
		       (call __KTRAIL_ARGUMENTS(__VA_ARGS__)))                          \
	__KTRAIL_THUNK(name##_return, on_return, (struct ktrail_call *, ##__VA_ARGS__), \
		       (call __KTRAIL_ARGUMENTS(__VA_ARGS__)))                          \
	__KTRAIL_DEFINE(name, function, on_entry, on_return, ##__VA_ARGS__)

/* The init and exit functions of a module that does nothing but attach one hook. */
#define module_ktrail_hook(name)               \
	static int __init name##_attach(void)  \
	{                                      \
		return ktrail_attach(&name);   \
	}                                      \
	static void __exit name##_detach(void) \
	{                                      \
		ktrail_detach(&name);          \
	}                                      \
	module_init(name##_attach);            \
	module_exit(name##_detach)

/* The rest is not for direct use. A handler of another type does not compile: nothing is cast. */
#define __KTRAIL_THUNK(thunk, handler, parameters, values)                    \
	static void __maybe_unused __ktrail_##thunk(struct ktrail_call *call) \
	{                                                                     \
		void(*const typed) parameters = handler;                      \
                                                                              \
		if (typed)                                                    \
			typed values;                                         \
	}

#define __KTRAIL_DEFINE(name, target, entry_handler, return_handler, ...)                    \
	static struct ktrail_hook name = {                                                   \
		.function = target,                                                          \
		.argument_count = __KTRAIL_COUNT(__VA_ARGS__),                               \
		.on_entry = __KTRAIL_UNLESS_NULL(entry_handler, __ktrail_##name##_entry),    \
		.on_return = __KTRAIL_UNLESS_NULL(return_handler, __ktrail_##name##_return), \
	}

#define __KTRAIL_UNLESS_NULL(handler, thunk) \
	__builtin_choose_expr(__same_type(handler, NULL), NULL, thunk)

/* The low bytes of a word: a caller need not clear the rest. Larger types do not fit in one. */
#define __KTRAIL_AS(type, from)                             \
	({                                                  \
		union {                                     \
			unsigned long word;                 \
			typeof(type) value;                 \
		} both = { from };                          \
                                                            \
		BUILD_BUG_ON(sizeof(both) != sizeof(long)); \
		both.value;                                 \
	})

/* clang-format off */
#define __KTRAIL_PICK(_0, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, n, ...) n
#define __KTRAIL_COUNT(...) __KTRAIL_PICK(_, ##__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define __KTRAIL_ARGUMENTS(...) __PASTE(__KTRAIL_, __KTRAIL_COUNT(__VA_ARGS__))(0, __VA_ARGS__)
#define __KTRAIL_0(i, none)
#define __KTRAIL_1(i, type) , __KTRAIL_AS(type, call->arguments[i])
#define __KTRAIL_2(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_1(i + 1, __VA_ARGS__)
#define __KTRAIL_3(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_2(i + 1, __VA_ARGS__)
#define __KTRAIL_4(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_3(i + 1, __VA_ARGS__)
#define __KTRAIL_5(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_4(i + 1, __VA_ARGS__)
#define __KTRAIL_6(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_5(i + 1, __VA_ARGS__)
#define __KTRAIL_7(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_6(i + 1, __VA_ARGS__)
#define __KTRAIL_8(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_7(i + 1, __VA_ARGS__)
#define __KTRAIL_9(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_8(i + 1, __VA_ARGS__)
#define __KTRAIL_10(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_9(i + 1, __VA_ARGS__)
#define __KTRAIL_11(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_10(i + 1, __VA_ARGS__)
#define __KTRAIL_12(i, type, ...) __KTRAIL_1(i, type) __KTRAIL_11(i + 1, __VA_ARGS__)
/* clang-format on */

#endif
