# SPDX-License-Identifier: GPL-2.0
# The lessons: built into the CLI, run in a guest, and packed for a class.
#
#   LESSON=...   names or paths for `make learn` (default: all that are built in)

.PHONY: learn lab test-learn

$(BUILD)/obj/user/learn/builtin.o $(BUILD)/san/user/learn/builtin.o: $(wildcard lessons/*.lesson)

learn:
	@scripts/setup $(KERNEL)
	@BUILD=$(BUILD) scripts/guest --kernel $(KERNEL) --out $(BUILD)/learn -- \
		$(CURDIR)/scripts/learn $(LESSON)
	@printf '\nThe handouts, for a browser:\n' && printf '  %s\n' $(abspath $(BUILD))/learn/*.html

lab:
	@scripts/setup $(KERNEL)
	@$(SET_UP) liblzma-dev libbz2-dev
	@BUILD=$(BUILD) scripts/lab --kernel $(KERNEL)

test-learn:
	@scripts/setup $(KERNEL)
	@$(SET_UP) liblzma-dev libbz2-dev
	@BUILD=$(BUILD) KERNEL=$(KERNEL) tests/python -m unittest discover -v -s tests/learn $(ARGS)
