# SPDX-License-Identifier: GPL-2.0
# Every supported kernel. The first run fetches gigabytes and builds kernels.

KTRAIL_SLOW ?= 1

.PHONY: test-all test-headers
test-all:
	@scripts/setup --test --matrix
	@BUILD=$(BUILD) KTRAIL_SLOW=$(KTRAIL_SLOW) tests/matrix/run $(ARGS)
	@$(if $(ARGS),:,$(MAKE) test-learn)

test-headers:
	@scripts/setup --matrix
	@BUILD=$(BUILD) tests/matrix/run $(ARGS) headers
