/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the console what the standing hooks saw of a task that has crashed. */
#ifndef KT_CRASH_CONSOLE_H
#define KT_CRASH_CONSOLE_H

struct kt_cpu;

/* Inside kt_cpu_enter(), as the crash begins: takes note of the current task's calls. */
void kt_console_collect(const struct kt_cpu *cpu);

/* Once the kernel has had its say: prints them, unless that has been done. */
void kt_console_print(void);

#endif
