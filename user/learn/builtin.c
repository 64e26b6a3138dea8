// SPDX-License-Identifier: GPL-2.0
/* The lessons that are built into the program. */
#include "base/embed.h"
#include "learn/lesson.h"

EMBED_TEXT(lesson_sysfs, "lessons/sysfs.lesson");
EMBED_TEXT(lesson_open, "lessons/open.lesson");
EMBED_TEXT(lesson_read_file, "lessons/read.lesson");
EMBED_TEXT(lesson_write, "lessons/write.lesson");
EMBED_TEXT(lesson_fork, "lessons/fork.lesson");
EMBED_TEXT(lesson_thread, "lessons/thread.lesson");
EMBED_TEXT(lesson_exec, "lessons/exec.lesson");
EMBED_TEXT(lesson_fault, "lessons/fault.lesson");
EMBED_TEXT(lesson_reclaim, "lessons/reclaim.lesson");
EMBED_TEXT(lesson_pipe, "lessons/pipe.lesson");
EMBED_TEXT(lesson_switch, "lessons/switch.lesson");
EMBED_TEXT(lesson_futex, "lessons/futex.lesson");
EMBED_TEXT(lesson_signal, "lessons/signal.lesson");
EMBED_TEXT(lesson_interrupt, "lessons/interrupt.lesson");
EMBED_TEXT(lesson_deferred, "lessons/deferred.lesson");
EMBED_TEXT(lesson_tcp, "lessons/tcp.lesson");

const struct builtin_lesson builtin_lessons[] = {
	{ "sysfs", lesson_sysfs },
	{ "open", lesson_open },
	{ "read", lesson_read_file },
	{ "write", lesson_write },
	{ "fork", lesson_fork },
	{ "thread", lesson_thread },
	{ "exec", lesson_exec },
	{ "fault", lesson_fault },
	{ "reclaim", lesson_reclaim },
	{ "pipe", lesson_pipe },
	{ "switch", lesson_switch },
	{ "futex", lesson_futex },
	{ "signal", lesson_signal },
	{ "interrupt", lesson_interrupt },
	{ "deferred", lesson_deferred },
	{ "tcp", lesson_tcp },
	{ 0 },
};
