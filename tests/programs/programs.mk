# SPDX-License-Identifier: GPL-2.0
# Programs with known profiles. Their flags are part of what is tested, so CFLAGS is not used.

PROGRAMS_DIR := $(BUILD)/programs.d
PROGRAM_NAMES := burn burn-fp burn-plain burn-other mangled jit plugin.so other.so \
	memory memory-static run_queue no_leak syscalls
PROGRAMS := $(PROGRAM_NAMES:%=$(PROGRAMS_DIR)/%)

$(PROGRAMS_DIR)/burn-fp: PROGRAM_FLAGS := -fno-omit-frame-pointer
$(PROGRAMS_DIR)/burn-plain: PROGRAM_FLAGS := -O0 -g0 -no-pie
$(PROGRAMS_DIR)/burn-other: PROGRAM_FLAGS := -DLEAF=other_leaf
$(PROGRAMS_DIR)/memory: PROGRAM_FLAGS := -fno-omit-frame-pointer -fno-builtin
$(PROGRAMS_DIR)/memory-static: PROGRAM_FLAGS := -fno-builtin -static-pie
$(PROGRAMS_DIR)/syscalls: PROGRAM_FLAGS := -no-pie
$(PROGRAMS_DIR)/plugin.so: PROGRAM_FLAGS := -shared -fPIC
$(PROGRAMS_DIR)/other.so: PROGRAM_FLAGS := -shared -fPIC -DLEAF=other_leaf

$(filter $(PROGRAMS_DIR)/burn%,$(PROGRAMS)): tests/programs/burn.c
$(filter %.so,$(PROGRAMS)): tests/programs/plugin.c
$(filter $(PROGRAMS_DIR)/memory%,$(PROGRAMS)): tests/programs/memory.c
$(PROGRAMS_DIR)/mangled: tests/programs/mangled.c
$(PROGRAMS_DIR)/jit: tests/programs/jit.c
$(PROGRAMS_DIR)/syscalls: tests/programs/syscalls.c
$(PROGRAMS_DIR)/run_queue: tests/programs/run_queue.c
$(PROGRAMS_DIR)/no_leak: tests/programs/no_leak.c

$(PROGRAMS): tests/programs/spin.h tests/programs/programs.mk
	@mkdir -p $(@D)
	$(call say,CC,$@) $(CC) $(BASE_CFLAGS) -O2 -g -fomit-frame-pointer -fPIE -pie -pthread \
		$(PROGRAM_FLAGS) -o $@ $(filter %.c,$^)

.PHONY: programs
programs workload: $(PROGRAMS)
