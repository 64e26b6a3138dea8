# SPDX-License-Identifier: GPL-2.0
# make stress: the stress tests of docs/testing.md. ARGS goes to tests/stress/run.

.PHONY: stress
stress:
	@scripts/setup --stress $(if $(filter -k --kernel,$(ARGS)),$(filter debug,$(ARGS)),debug 6.12 6.1)
	@BUILD=$(BUILD) tests/stress/run $(ARGS)
