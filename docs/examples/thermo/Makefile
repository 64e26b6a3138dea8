# SPDX-License-Identifier: GPL-2.0
# Builds thermo.ko, with debug data, for the kernel in KDIR.
KDIR ?= /lib/modules/$(shell uname -r)/build

modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) $@

.PHONY: modules clean
