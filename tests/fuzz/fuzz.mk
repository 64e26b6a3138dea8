# SPDX-License-Identifier: GPL-2.0
# make fuzz: libFuzzer on each parser, under ASan and UBSan. ARGS goes to tests/fuzz/run.

FUZZ_CC ?= clang
# tests/fuzz/run judges the reports on pointer arithmetic, since one kind is harmless.
FUZZ_FLAGS := $(SANITIZE) -fsanitize-recover=pointer-overflow -fsanitize=fuzzer-no-link \
	-gline-tables-only
FUZZ_HELPERS := tests/fuzz/fuzz.c tests/unit/machine.c tests/unit/value_bench.c
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/fuzz/obj/%.o,$(filter-out user/main.c,$(USER_SOURCES)) \
	$(FUZZ_HELPERS))
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,$(BUILD)/fuzz/bin/%,$(wildcard tests/fuzz/fuzz_*.c))

$(BUILD)/fuzz/obj/%.o: %.c VERSION | $(GENERATED).h $(SYSCALL_NAMES)
	@mkdir -p $(@D)
	$(call say,CC-FUZZ,$<) $(FUZZ_CC) $(USER_CFLAGS) -Wno-gnu $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

# Its own debug data gives the types that expressions are compiled against.
$(BUILD)/fuzz/obj/tests/fuzz/fuzz_expression.o: FUZZ_FLAGS += -g

$(BUILD)/fuzz/bin/%: $(BUILD)/fuzz/obj/tests/fuzz/fuzz_%.o $(FUZZ_OBJECTS) $(GENERATED).o
	@mkdir -p $(@D)
	$(call say,LD,$@) $(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(USER_LIBS) -lcmocka

.PHONY: fuzz fuzzers
fuzzers: $(FUZZERS)

fuzz:
	@scripts/setup --fuzz
	@BUILD=$(BUILD) tests/fuzz/run $(ARGS)

-include $(wildcard $(FUZZ_OBJECTS:.o=.d) $(BUILD)/fuzz/obj/tests/fuzz/fuzz_*.d)
