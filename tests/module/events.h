/* SPDX-License-Identifier: GPL-2.0 */
/* The test module's tracepoints. The kernel's macros include this several times. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ktrail_test

#if !defined(KTRAIL_TEST_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define KTRAIL_TEST_EVENTS_H

#include <linux/tracepoint.h>

/* clang-format off */
DECLARE_EVENT_CLASS(test_step,
	TP_PROTO(u64 key, int level, void *location),
	TP_ARGS(key, level, location),
	TP_STRUCT__entry(__field(u64, key) __field(int, level) __field(void *, location)),
	TP_fast_assign(__entry->key = key; __entry->level = level; __entry->location = location;),
	TP_printk("%llu %d %pS", __entry->key, __entry->level, __entry->location));

DEFINE_EVENT(test_step, test_begin,
	TP_PROTO(u64 key, int level, void *location),
	TP_ARGS(key, level, location));

DEFINE_EVENT(test_step, test_end,
	TP_PROTO(u64 key, int level, void *location),
	TP_ARGS(key, level, location));

TRACE_EVENT(test_ten,
	TP_PROTO(int a, int b, int c, int d, int e, int f, int g, int h, int i, const char *name),
	TP_ARGS(a, b, c, d, e, f, g, h, i, name),
	TP_STRUCT__entry(__field(int, a)),
	TP_fast_assign(__entry->a = a;),
	TP_printk("%d", __entry->a));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
