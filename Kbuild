# SPDX-License-Identifier: GPL-2.0
obj-m := ktrail.o

ktrail-y := $(addprefix module/, \
	backlog.o call.o chain.o client.o clock.o cost.o cpu.o detail.o device.o draft.o engine.o \
	fetch.o handler.o hold.o hooks.o label.o main.o netlink.o netlink_dump.o object.o park.o \
	peek.o probes.o program.o reader.o reclaim.o ring.o rule.o session.o shadow.o slots.o stack.o \
	standing.o sweep.o symbols.o table.o tally.o target.o unwinder.o usage.o verify.o whom.o \
	worker.o \
	$(addprefix profile/, kmalloc.o malloc.o sample.o wait.o) \
	$(addprefix user/, call.o debugger.o stack.o uprobe.o) \
	$(addprefix arch/$(SRCARCH)/, memory.o restore.o trampoline.o unwinder.o yardstick.o))
ktrail-y += module/arch/$(if $(CONFIG_UNWINDER_ORC),x86/orc.o,frames.o)

ktrail-includes := -I$(src)/module -I$(src)/module/arch/$(SRCARCH) -I$(obj)/module
ccflags-y := $(ktrail-includes) -DKTRAIL_VERSION='"$(shell cat $(src)/VERSION)"'
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
asflags-y := $(ktrail-includes)

# Nothing in the module may be hookable, by itself or by another tracer.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

include $(src)/module/compat/Kbuild.include
