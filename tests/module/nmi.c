// SPDX-License-Identifier: GPL-2.0
/* Non-maskable interrupts that call shape_nmi on another CPU, whatever it is doing. */
#include <linux/cpumask.h>
#include <linux/sched.h>

#include "shapes.h"

#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>

static int target = -1;

static opaque u64 shape_nmi(u64 x)
{
	return effectful(x + 1);
}

static int nmi_arrived(unsigned int type, struct pt_regs *regs)
{
	if (READ_ONCE(target) != smp_processor_id())
		return NMI_DONE;
	shape_nmi(0);
	WRITE_ONCE(target, -1);
	return NMI_HANDLED;
}

/* Returns 1 once the CPU has taken the interrupt. One caller at a time. */
u64 nmi_send(u64 cpu)
{
	if (cpu >= nr_cpu_ids || !cpu_online(cpu))
		return 0;
	WRITE_ONCE(target, cpu);
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	while (READ_ONCE(target) >= 0) {
		cond_resched();
		cpu_relax();
	}
	return 1;
}

int nmi_init(void)
{
	return register_nmi_handler(NMI_LOCAL, nmi_arrived, 0, KBUILD_MODNAME);
}

void nmi_shutdown(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
#else
/* Elsewhere a module cannot send one. */
u64 nmi_send(u64 cpu)
{
	return 0;
}

int nmi_init(void)
{
	return 0;
}

void nmi_shutdown(void)
{
}
#endif
