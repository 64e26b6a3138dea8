/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call data: what a rule must remember from a call's entry until its return, beyond the frame.
 *
 * It lies on a second stack of the task's, and each frame knows how many entries it has there.
 */
#ifndef KT_CORE_CALL_DATA_H
#define KT_CORE_CALL_DATA_H

#include "core/rule.h"

#define KT_CALL_RECORDED BIT(0) /* the session has the entry, perhaps in a pending tree */
#define KT_CALL_TARGET BIT(1) /* of the rule; otherwise it is only a graph's callee */
#define KT_CALL_ROOT BIT(2) /* a target that is beneath no other in a graph */
#define KT_CALL_GRAPH BIT(3) /* it put the task inside the rule's graph */
#define KT_CALL_EXCLUDED BIT(4) /* it is excluded, with all beneath it */
#define KT_CALL_LINKED BIT(5) /* beneath it, work was handed off or ran, or a message was logged */
#define KT_CALL_FOLLOWED BIT(6) /* it is no record's, and its words are its kind's own */

struct kt_call_data {
	union {
		u64 start;
		u32 last_calls; /* trace/errors.h's, which leaves the start to the pending entry */
	};
	u32 serial; /* the rule's: it may stop, and its id be reused, during the call */
	u32 label;
	u32 entry_offset; /* of its entry in the pending tree, while there is one */
	u16 below; /* where the previous one starts */

	union {
		struct {
			u8 session;
			u8 flags;
		};
		u16 session_and_flags;
	};
	u64 words[];
};

struct kt_data_stack {
	u32 top; /* where the latest call data starts */
	u32 end;

	u8 bytes[3568] __aligned(8);
};

static __always_inline bool kt_call_data_fits(const struct kt_data_stack *data_stack, u32 size)
{
	return data_stack->end + size <= sizeof(data_stack->bytes);
}

/* Lengthens the latest call data by a multiple of 8 bytes. NULL if there is no room. */
static __always_inline void *kt_call_data_extend(struct kt_data_stack *data_stack, u32 size)
{
	void *more = data_stack->bytes + data_stack->end;

	if (unlikely(!kt_call_data_fits(data_stack, size)))
		return NULL;
	data_stack->end += size;
	return more;
}

/* With @size bytes of words, which fit. */
static __always_inline struct kt_call_data *kt_call_data_add(struct kt_data_stack *data_stack,
							     const struct kt_rule *rule, u32 size)
{
	const u32 at = data_stack->end;
	struct kt_call_data *data = (void *)data_stack->bytes + at;

	data->serial = rule->serial;

	data->below = data_stack->top;
	WRITE_ONCE(data_stack->top, at); /* merging it with the next store would take longer */
	data_stack->end = at + sizeof(*data) + size;
	return data;
}

/* NULL if there is no room. */
static __always_inline struct kt_call_data *kt_call_data_push(struct kt_data_stack *data_stack,
							      const struct kt_rule *rule, u32 size)
{
	if (unlikely(!kt_call_data_fits(data_stack, sizeof(struct kt_call_data) + size)))
		return NULL;
	return kt_call_data_add(data_stack, rule, size);
}

static __always_inline struct kt_call_data *kt_call_data_top(struct kt_data_stack *data_stack)
{
	return (struct kt_call_data *)(data_stack->bytes + data_stack->top);
}

/* NULL for the first. */
static inline struct kt_call_data *kt_call_data_below(struct kt_data_stack *data_stack,
						      const struct kt_call_data *data)
{
	return (const u8 *)data == data_stack->bytes ? NULL :
						       (void *)data_stack->bytes + data->below;
}

static __always_inline void kt_call_data_pop(struct kt_data_stack *data_stack)
{
	data_stack->end = data_stack->top;
	data_stack->top = kt_call_data_top(data_stack)->below;
}

/* NULL if the rule has stopped. */
static __always_inline struct kt_rule *kt_call_data_rule(const struct kt_call_data *data)
{
	struct kt_rule *rule = READ_ONCE(kt_rules[data->serial % KTRAIL_MAX_RULES]);

	return likely(rule && rule->serial == data->serial) ? rule : NULL;
}

#endif
