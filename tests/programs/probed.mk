# SPDX-License-Identifier: GPL-2.0
# Programs whose functions the guest tests hook. They need g++ and Go, so only the tests build them.

$(PROGRAMS_DIR)/probed: tests/programs/probed.c
	@mkdir -p $(@D)
	$(call say,CC,$@) $(CC) $(BASE_CFLAGS) -O1 -g -fno-inline -pthread -o $@ $<

$(PROGRAMS_DIR)/thrower: tests/programs/thrower.cc
	@mkdir -p $(@D)
	$(call say,CXX,$@) $(CXX) -Wall -Wextra -O1 -g -fno-inline -o $@ $<

# Its unwinder is its own, and has no symbols.
$(PROGRAMS_DIR)/thrower-static: tests/programs/thrower.cc
	@mkdir -p $(@D)
	$(call say,CXX,$@) $(CXX) -Wall -Wextra -O1 -fno-inline -static-libstdc++ -static-libgcc -s \
		-Wl,--export-dynamic-symbol='_ZN4play*' -o $@ $<

$(PROGRAMS_DIR)/leaver: tests/programs/leaver.c tests/programs/leaver.S
	@mkdir -p $(@D)
	$(call say,CC,$@) $(CC) $(BASE_CFLAGS) -O2 -g -fexceptions -pthread -o $@ $^

$(PROGRAMS_DIR)/grower: tests/programs/grower.go
	@mkdir -p $(@D)
	$(call say,GO,$@) GOCACHE=$(abspath $(BUILD))/go-cache CGO_ENABLED=0 go build -o $@ $<

.PHONY: probed
probed: $(addprefix $(PROGRAMS_DIR)/,probed thrower thrower-static leaver grower)
