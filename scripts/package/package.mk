# SPDX-License-Identifier: GPL-2.0
# Installs ktrail, and makes its packages. docs/install.md tells how.
#
#   PREFIX=DIR   where the program goes    DESTDIR=DIR   stage the files there, and leave DKMS alone

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
INCLUDEDIR ?= $(PREFIX)/include

PUBLIC_HEADERS := $(wildcard module/include/ktrail/*.h)
LESSONS := $(wildcard lessons/*.lesson)

STATIC_OBJECTS := $(filter-out %/os/modules.o,$(USER_OBJECTS)) \
	$(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard user/static/*.c))
STATIC_LIBS = $(shell $(PKG_CONFIG) --static --libs $(filter-out libkmod,$(PACKAGES)))
# libnl can look up hosts and protocols, for which a static glibc loads libraries. ktrail never asks.
STATIC_LDFLAGS := -static -s -Wl,--wrap=dlopen,--wrap=iconv_open $(foreach name,getaddrinfo getprotobyname \
	getprotobynumber,-Xlinker --wrap=$(name) -Xlinker --defsym=__wrap_$(name)=abort)

# Elsewhere than on Debian, the linker and dpkg-buildpackage name what they miss.
SET_UP := ! grep -qsx ID=debian /etc/os-release || scripts/setup --only

.PHONY: install install-program install-module uninstall man deb static static-setup test-package

man: $(BUILD)/ktrail.1

$(BUILD)/ktrail.1: docs/ktrail.1.in scripts/package/manual $(BUILD)/ktrail
	$(call say,MAN,$@) scripts/package/manual $(BUILD)/ktrail $< >$@

install: install-program
	@$(MAKE) install-module

install-program: $(BUILD)/ktrail $(BUILD)/ktrail.1
	install -D -m 755 $(BUILD)/ktrail "$(DESTDIR)$(BINDIR)/ktrail"
	install -D -m 644 $(BUILD)/ktrail.1 "$(DESTDIR)$(DATADIR)/man/man1/ktrail.1"
	install -D -m 644 scripts/package/completion.bash \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/ktrail"
	install -D -m 644 scripts/package/completion.zsh \
		"$(DESTDIR)$(or $(ZSHDIR),$(DATADIR)/zsh/site-functions)/_ktrail"
	$(if $(LESSONS),install -D -m 644 -t "$(DESTDIR)$(DATADIR)/ktrail/lessons" $(LESSONS))

install-module:
	$(if $(PUBLIC_HEADERS),install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/ktrail" $(PUBLIC_HEADERS))
	DESTDIR="$(DESTDIR)" scripts/package/install-module add

uninstall:
	DESTDIR="$(DESTDIR)" scripts/package/install-module remove
	rm -f "$(DESTDIR)$(BINDIR)/ktrail" "$(DESTDIR)$(DATADIR)/man/man1/ktrail.1" \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/ktrail" \
		"$(DESTDIR)$(or $(ZSHDIR),$(DATADIR)/zsh/site-functions)/_ktrail"
	rm -rf "$(DESTDIR)$(DATADIR)/ktrail/lessons" "$(DESTDIR)$(INCLUDEDIR)/ktrail"
	@rmdir "$(DESTDIR)$(DATADIR)/ktrail" 2>/dev/null || :

static: $(BUILD)/static/ktrail

static-setup:
	@$(SET_UP) liblzma-dev libbz2-dev

ifneq ($(filter static,$(MAKECMDGOALS)),)
$(STATIC_OBJECTS) $(GENERATED).c $(GENERATED).h: | static-setup
endif

$(BUILD)/static/ktrail: $(STATIC_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LD,$@) $(CC) $(CFLAGS) $(LDFLAGS) $(STATIC_LDFLAGS) -o $@ $^ \
		$(STATIC_LIBS) -llzma -lbz2 -liberty -lresolv -lm -pthread $(LDLIBS)

deb:
	@$(SET_UP) build-essential debhelper dh-dkms
	@scripts/package/deb $(BUILD)

test-package:
	@$(SET_UP) build-essential debhelper dh-dkms lintian git lsb-release openssl patch \
		liblzma-dev libbz2-dev ovmf python3-cryptography python3-pefile \
		python3-importlib-resources sbsigntool
	@scripts/setup
	@BUILD=$(BUILD) tests/package/run $(ARGS)

-include $(wildcard $(BUILD)/obj/user/static/*.d)
