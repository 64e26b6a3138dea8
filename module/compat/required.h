/* SPDX-License-Identifier: GPL-2.0 */
/* What a kernel must have. dkms.conf lists the same, so that DKMS skips one that has not. */
#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "ktrail needs a kernel for x86-64 or arm64"
#endif
#ifndef CONFIG_DYNAMIC_FTRACE
#error "ktrail needs a kernel with CONFIG_DYNAMIC_FTRACE"
#endif
/* Without it the kernel leaves __switch_to hookable, which returns in another task. */
#ifndef CONFIG_FUNCTION_GRAPH_TRACER
#error "ktrail needs a kernel with CONFIG_FUNCTION_GRAPH_TRACER"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "ktrail needs a kernel with CONFIG_TRACEPOINTS"
#endif
#ifndef CONFIG_KALLSYMS
#error "ktrail needs a kernel with CONFIG_KALLSYMS"
#endif
#ifndef CONFIG_SYSFS
#error "ktrail needs a kernel with CONFIG_SYSFS"
#endif
#ifndef CONFIG_NET
#error "ktrail needs a kernel with CONFIG_NET"
#endif
#ifndef CONFIG_GLOB
#error "ktrail needs a kernel with CONFIG_GLOB"
#endif
#if !defined(CONFIG_UNWINDER_ORC) && !defined(CONFIG_FRAME_POINTER)
#error "ktrail needs a kernel with CONFIG_UNWINDER_ORC or CONFIG_FRAME_POINTER"
#endif
#if !defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && !defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#error "ktrail needs a kernel with CONFIG_DYNAMIC_FTRACE_WITH_ARGS or CONFIG_DYNAMIC_FTRACE_WITH_REGS"
#endif
