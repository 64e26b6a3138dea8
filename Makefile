# SPDX-License-Identifier: GPL-2.0
# Builds the CLI and the module, and runs the demo, the tests and the benchmarks.
#
#   V=1        show each command        WERROR=1   warnings are errors
#   BUILD=DIR  where the CLI is built   KDIR=DIR   the kernel to build the module for
#   ARGS=...   for test, bench, lint    KERNEL=VERSION   the demo's guest kernel
#   BENCH=...  which of the programs in tests/bench to run
#
# scripts/package/package.mk has install, uninstall, deb and static.

BUILD ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= default
BENCH ?= run returns views page tui profiles
PKG_CONFIG ?= pkg-config
PROTOC_C ?= protoc-c
CFLAGS ?= -O2 -g

KTRAIL_VERSION := $(file < VERSION)
PACKAGES := libnl-genl-3.0 libkmod libzstd zlib libbpf libdw libelf libprotobuf-c ncursesw
PACKAGES += $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),capstone)

# Asked for once, and only by rules that compile: `make test` installs these libraries first.
OLD_LIBBPF = $(shell $(PKG_CONFIG) --silence-errors --modversion 'libbpf < 1.0')
CHECK_LIBBPF = $(if $(OLD_LIBBPF),$(error ktrail needs libbpf 1.0 or later, and this is $(OLD_LIBBPF)))
PACKAGE_CFLAGS = $(CHECK_LIBBPF)$(eval PACKAGE_CFLAGS := $(patsubst -I%,-isystem %, \
	$(shell $(PKG_CONFIG) --cflags $(PACKAGES))))$(PACKAGE_CFLAGS)
PACKAGE_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES))

BASE_CFLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-missing-field-initializers $(if $(filter 1,$(WERROR)),-Werror)
USER_CFLAGS = $(BASE_CFLAGS) -Iuser -Imodule/uapi -isystem $(BUILD)/gen \
	-DKTRAIL_VERSION='"$(KTRAIL_VERSION)"' \
	$(PACKAGE_CFLAGS) $(CPPFLAGS) $(CFLAGS)
USER_LIBS = $(PACKAGE_LIBS) -liberty -lresolv -lm -ldl -pthread $(LDLIBS)
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

GENERATED := $(BUILD)/gen/pprof.pb-c
SYSCALL_NAMES := $(BUILD)/gen/syscall_names.h
USER_SOURCES := $(sort $(shell find user -name '*.c' ! -path 'user/static/*' 2>/dev/null))
USER_ASSETS := $(shell find user -name '*.js' -o -name '*.css' -o -name '*.html' -o -name '*.txt' 2>/dev/null)
USER_OBJECTS := $(USER_SOURCES:%.c=$(BUILD)/obj/%.o) $(GENERATED).o
EMBEDDERS := $(if $(USER_ASSETS),$(shell grep -lE 'incbin|\.(js|css|html|txt)"' $(USER_SOURCES)))

UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_HELPERS := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_SHARED := $(patsubst %.c,$(BUILD)/san/%.o,$(filter-out user/main.c,$(USER_SOURCES)) \
	$(UNIT_HELPERS)) $(GENERATED).o
UNIT_TESTS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)

WORKLOAD_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/workload/*.c))

ifeq ($(V),1)
say :=
else
say = @printf '  %-7s %s\n' $(1) $(2);
MAKEFLAGS += --no-print-directory
endif

.PHONY: all user module workload unit setup demo test bench format lint clean print-cflags
.DELETE_ON_ERROR:
.SECONDARY:

all: user
ifneq ($(wildcard $(KDIR)/Makefile),)
all: module
else
all:
	@echo "No kernel headers in $(KDIR), so ktrail.ko was not built." \
		"Install them or set KDIR; 'make demo' needs neither." >&2
endif

user: $(BUILD)/ktrail
workload: $(BUILD)/ktrail-workload
unit: $(UNIT_TESTS)

module:
	@test -f $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR):" \
		"install linux-headers-$$(uname -r), or set KDIR." >&2; exit 1; }
	$(call say,KBUILD,ktrail.ko) $(MAKE) -C $(KDIR) M=$(CURDIR) \
		$$(scripts/package/kbuild-flags $(KDIR)) $(if $(filter 1,$(WERROR)),KCFLAGS=-Werror) modules

$(BUILD)/ktrail: $(USER_OBJECTS)
	$(call say,LD,$@) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

$(BUILD)/ktrail-workload: $(WORKLOAD_OBJECTS)
	$(call say,LD,$@) $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

$(BUILD)/unit/%: $(BUILD)/san/tests/unit/%.o $(UNIT_SHARED)
	@mkdir -p $(@D)
	$(call say,LD,$@) $(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(USER_LIBS) -lcmocka

$(BUILD)/obj/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(call say,CC,$<) $(CC) $(USER_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/san/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(call say,CC-SAN,$<) $(CC) $(USER_CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: user/views/export/%.proto
	@mkdir -p $(@D)
	$(call say,PROTOC,$< >&2) $(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED).o: $(GENERATED).c
	$(call say,CC,$<) $(CC) $(USER_CFLAGS) -c -o $@ $<

$(BUILD)/obj/user/views/export/pprof.o $(BUILD)/san/user/views/export/pprof.o: $(GENERATED).h

# In the generic header, two __NR_ macros are not syscalls.
$(SYSCALL_NAMES):
	@mkdir -p $(@D)
	$(call say,GEN,$@ >&2) $(CC) $(CPPFLAGS) -E -dM -include asm/unistd.h -x c /dev/null | sed -nE \
		'/__NR_(syscalls|arch_specific_syscall) /d; s/^#define __NR_(\w+) .*/[__NR_\1] = "\1",/p' >$@
	@test -s $@

$(BUILD)/obj/user/capture/profile/syscalls.o $(BUILD)/san/user/capture/profile/syscalls.o: \
	$(SYSCALL_NAMES)

# The compiler's dependency files do not list what .incbin reads.
$(EMBEDDERS:%.c=$(BUILD)/obj/%.o) $(EMBEDDERS:%.c=$(BUILD)/san/%.o): $(USER_ASSETS)

setup:
	@scripts/setup

demo:
	@scripts/setup $(KERNEL)
	@BUILD=$(BUILD) scripts/guest --kernel $(KERNEL) --timeout 600 --out $(BUILD)/demo -- \
		$(CURDIR)/scripts/demo
	@printf '\nThe pictures, for a browser:\n' && printf '  %s\n' $(abspath $(BUILD))/demo/*.svg

test:
	@scripts/setup --test
	@BUILD=$(BUILD) tests/run $(ARGS)

bench:
	@scripts/setup --bench
	@status=0; for bench in $(BENCH); do \
		BUILD=$(BUILD) tests/bench/$$bench $(ARGS) || status=1; done; exit $$status

format:
	@scripts/lint --fix

lint:
	@scripts/setup --lint
	@BUILD=$(BUILD) scripts/lint $(ARGS)

print-cflags: $(GENERATED).h $(SYSCALL_NAMES)
	@printf '%s\n' $(USER_CFLAGS)

clean:
	$(call say,CLEAN,$(BUILD)) rm -rf $(BUILD) ktrail.ko ktrail.o ktrail.mod* .*.cmd .*.o \
		Module.symvers modules.order
	@find module \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete

include scripts/package/package.mk user/learn/learn.mk
-include tests/programs/programs.mk tests/programs/probed.mk tests/matrix/matrix.mk
-include tests/fuzz/fuzz.mk tests/stress/stress.mk
-include $(wildcard $(patsubst %.o,%.d,$(USER_OBJECTS) $(WORKLOAD_OBJECTS) $(UNIT_SHARED)) \
	$(BUILD)/san/tests/unit/*.d)
