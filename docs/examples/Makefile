# SPDX-License-Identifier: GPL-2.0
# Builds cpus_hook.ko against the ktrail that DKMS has installed for the kernel KVER.
KVER ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVER)/build
KTRAIL_INCLUDE ?= /usr/local/include /usr/include
KTRAIL_SYMVERS ?= /var/lib/dkms/ktrail/kernel-$(KVER)-$(shell uname -m)/module/Module.symvers

modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) KTRAIL_INCLUDE='$(KTRAIL_INCLUDE)' \
		KBUILD_EXTRA_SYMBOLS=$(KTRAIL_SYMVERS) $@

.PHONY: modules clean
