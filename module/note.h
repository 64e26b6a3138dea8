/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes: what a rule must remember from a call's entry until its return, beyond the frame.
 *
 * They lie on a second stack, the task's desk, and each frame knows how many it has.
 */
#ifndef KT_NOTE_H
#define KT_NOTE_H

#include "hold.h"
#include "rule.h"
#include "shadow.h"

#define KT_NOTE_RECORDED BIT(0) /* the session has the entry, or holds it */
#define KT_NOTE_TARGET BIT(1) /* of the rule; otherwise it is only a graph's callee */
#define KT_NOTE_ROOT BIT(2) /* a target that is beneath no other in a graph */
#define KT_NOTE_GRAPH BIT(3) /* it put the task inside the rule's graph */
#define KT_NOTE_MUTE BIT(4) /* it is excluded, with all beneath it */

struct kt_note {
	u64 start;
	u32 serial; /* the rule's: it may stop, and its id be reused, during the call */
	u32 label : 24;
	u32 session : 8;
	u32 held; /* where its entry is, while the task's hold has open calls */
	u16 below; /* where the previous note starts */
	u8 rule;
	u8 flags;
	u64 words[];
};

struct kt_desk {
	u16 top; /* where the latest note starts */
	u16 end;
	struct kt_hold holds[KTRAIL_MAX_SESSIONS];
	u8 notes[3584] __aligned(8);
};

/* Lengthens the latest note by a multiple of 8 bytes. NULL if there is no room. */
static __always_inline void *kt_note_extend(struct kt_desk *desk, u32 size)
{
	void *more = desk->notes + desk->end;

	if (unlikely(desk->end + size > sizeof(desk->notes)))
		return NULL;
	desk->end += size;
	return more;
}

static __always_inline struct kt_note *kt_note_push(struct kt_desk *desk,
						    const struct kt_rule *rule, u32 size)
{
	const u16 at = desk->end;
	struct kt_note *note = kt_note_extend(desk, sizeof(*note) + size);

	if (unlikely(!note))
		return NULL;
	note->serial = rule->serial;
	note->rule = rule->id;
	note->below = desk->top;
	desk->top = at;
	return note;
}

static __always_inline struct kt_note *kt_note_top(struct kt_desk *desk)
{
	return (struct kt_note *)(desk->notes + desk->top);
}

static __always_inline void kt_note_pop(struct kt_desk *desk)
{
	desk->end = desk->top;
	desk->top = kt_note_top(desk)->below;
}

/* NULL if the rule has stopped. */
static __always_inline struct kt_rule *kt_note_rule(const struct kt_note *note)
{
	struct kt_rule *rule = READ_ONCE(kt_rules[note->rule]);

	return likely(rule && rule->serial == note->serial) ? rule : NULL;
}

#endif
