/* SPDX-License-Identifier: GPL-2.0 */
/* An event before it is a record. The slow path builds these, and pending trees are made of them. */
#ifndef KT_CORE_EVENT_H
#define KT_CORE_EVENT_H

#include <linux/smp.h>

#include "compat/compat.h"
#include "uapi/ktrail.h"

#define KT_EVENT_UNWANTED BIT(0) /* the call is not wanted, though some that it made are */
#define KT_EVENT_SPARE_STACK BIT(1) /* the stack is wanted only if the call turns out outermost */
#define KT_EVENT_INSTANT BIT(2) /* an entry that is its own end too */
#define KT_EVENT_CALLEE BIT(3) /* an entry that KTRAIL_KIND_CALLEE is to precede */

struct kt_event {
	u64 time;
	u32 head; /* as in its record */
	u32 stack;
	u16 size; /* of the body, a multiple of 4 */
	u16 cpu;
	u16 last_calls; /* of an open call in a graph of errors: its successful callees in a row */
	u8 flags;
	u8 user_words;
	u32 body[]; /* of a call, any user stack and then any tag and values; else its record's */
};

#define KT_USER_STACK_MAX_SIZE \
	(sizeof(struct ktrail_user_stack) + KTRAIL_MAX_USER_FRAMES * sizeof(u64))
#define KT_EVENT_MAX_SIZE \
	(sizeof(struct kt_event) + sizeof(u32) + KTRAIL_MAX_VALUE_BYTES + KT_USER_STACK_MAX_SIZE)

/* Declares @name, an event that is no call, with a zeroed body of the size of @type's. */
#define KT_MARKER(name, kind, type, when)                                                 \
	union {                                                                           \
		struct kt_event event;                                                    \
		u8 room[sizeof(struct kt_event) + sizeof(type)];                          \
	} name = { .room = {} };                                                          \
	kt_event_init(&name.event, KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, kind, sizeof(type)), \
		      sizeof(type) - sizeof(struct ktrail_record), when)

/* The record that a marker's body is the end of. Its first member is not to be touched. */
#define kt_marker_record(type, event) \
	((type *)((void *)(event)->body - sizeof(struct ktrail_record)))

static inline void kt_event_init(struct kt_event *event, u32 head, u32 size, u64 time)
{
	*event = (struct kt_event){
		.time = time, .head = head, .size = size, .cpu = raw_smp_processor_id()
	};
}

static inline bool kt_event_is_entry(const struct kt_event *event)
{
	return KTRAIL_HEAD_TYPE(event->head) == KTRAIL_TYPE_ENTRY ||
	       KTRAIL_HEAD_TYPE(event->head) == KTRAIL_TYPE_ENTRY_STACK;
}

static inline bool kt_event_is_return(const struct kt_event *event)
{
	return KTRAIL_HEAD_TYPE(event->head) == KTRAIL_TYPE_RETURN ||
	       KTRAIL_HEAD_TYPE(event->head) == KTRAIL_TYPE_UNTIMED;
}

static inline bool kt_event_is_call(const struct kt_event *event)
{
	return KTRAIL_HEAD_TYPE(event->head) != KTRAIL_TYPE_OTHER;
}

/* The bytes that it takes in a chain. */
static inline u32 kt_event_stride(const struct kt_event *event)
{
	return ALIGN(sizeof(*event) + event->size, 8);
}

static inline u32 kt_event_user_size(const struct kt_event *event)
{
	return event->user_words * sizeof(u64);
}

/* It is at the start of the body. */
static inline void kt_event_add_user_stack(struct kt_event *event, u32 size)
{
	event->size = size;
	event->user_words = size / sizeof(u64);
}

/* The bytes that it takes in a ring. */
static inline u32 kt_event_record_size(const struct kt_event *event)
{
	u32 size = sizeof(struct ktrail_record) + event->size;

	if (KTRAIL_HEAD_TYPE(event->head) == KTRAIL_TYPE_ENTRY_STACK)
		size += sizeof(event->stack);
	if (event->user_words)
		size += sizeof(struct ktrail_record);
	if (event->flags & KT_EVENT_INSTANT)
		size += sizeof(struct ktrail_record);
	if (kt_event_is_call(event) && event->size > kt_event_user_size(event))
		size += sizeof(struct ktrail_record);
	return size;
}

#endif
