# SPDX-License-Identifier: GPL-2.0
obj-m := ktrail.o

# module/LAYERS says what each folder is for.
ktrail-folders := arch/$(SRCARCH) core symbols trace trace/$(SRCARCH) follow uprobes profile
ktrail-folders += probes probes/$(SRCARCH) crash crash/$(SRCARCH) control
ktrail-sources := $(sort $(wildcard $(ktrail-folders:%=$(src)/module/%/*.[cS])))
ktrail-y := module/main.o $(patsubst $(src)/%,%.o,$(basename $(ktrail-sources)))
ktrail-y += module/unwind/$(if $(CONFIG_UNWINDER_ORC),orc.o,frame_pointers.o)

ktrail-includes := -I$(src)/module -I$(src)/module/arch/$(SRCARCH) -I$(obj)/module
ccflags-y := $(ktrail-includes) -DKTRAIL_VERSION='"$(shell cat $(src)/VERSION)"'
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
asflags-y := $(ktrail-includes)

# GCC would clear and copy small structs with string instructions, which are slow to start.
ktrail-strategy := unrolled_loop:256:noalign,libcall:-1:noalign
ccflags-y += $(call cc-option,-mmemset-strategy=$(ktrail-strategy) -mmemcpy-strategy=$(ktrail-strategy))

# Nothing in the module may be hookable, by itself or by another tracer.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

include $(src)/module/compat/Kbuild.include
