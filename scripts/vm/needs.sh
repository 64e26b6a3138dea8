#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Where scripts/setup cannot install anything: lists what is missing, and fails if anything is.
# Takes scripts/setup's options.
# shellcheck disable=SC2317 # functions are called through need()
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
missing=()

# need UBUNTU FEDORA TEST...
need() {
	"${@:3}" >/dev/null 2>&1 || missing+=("$(printf '  %-28s %s' "$1" "$2")")
}

program() {
	need "$2" "$3" command -v "$1"
}

library() {
	need "$2" "$3" pkg-config --exists "$1"
}

static_busybox() {
	command -v busybox && ! ldd "$(command -v busybox)"
}

has_libiberty() {
	[[ $(gcc -print-file-name=libiberty.a) == /* ]]
}

has_kdumpfile() {
	ldconfig -p | grep libkdumpfile
}

has_kernel() {
	compgen -G '/lib/modules/*/build/.config'
}

program gcc gcc gcc
program make make make
program pkg-config pkgconf pkgconf-pkg-config
program /usr/bin/python3 python3 python3
program protoc-c protobuf-c-compiler protobuf-c-compiler
program pahole dwarves dwarves
program depmod kmod kmod
program xz xz-utils xz
program zstd zstd zstd
if [[ $(uname -m) == aarch64 ]]; then
	program qemu-system-aarch64 qemu-system-arm qemu-system-aarch64
else
	program qemu-system-x86_64 qemu-system-x86 qemu-system-x86
	library capstone libcapstone-dev capstone-devel
fi
need busybox-static busybox static_busybox
library libnl-genl-3.0 libnl-genl-3-dev libnl3-devel
library libkmod libkmod-dev kmod-devel
library libzstd libzstd-dev libzstd-devel
library zlib zlib1g-dev zlib-devel
library libbpf libbpf-dev libbpf-devel
library libdw libdw-dev elfutils-devel
library libelf libelf-dev elfutils-libelf-devel
library libprotobuf-c libprotobuf-c-dev protobuf-c-devel
library ncursesw libncurses-dev ncurses-devel
need libiberty-dev binutils-devel has_libiberty
need linux-generic 'kernel kernel-devel' has_kernel

for option; do
	case $option in
	--test)
		library cmocka libcmocka-dev 'libcmocka-devel libasan libubsan'
		program g++ g++ gcc-c++
		program go golang-go golang
		program dot graphviz graphviz
		program zsh zsh zsh
		program tmux tmux tmux
		program dwz dwz dwz
		program debuginfod debuginfod elfutils-debuginfod
		program mkfs.xfs xfsprogs xfsprogs
		need libkdumpfile10 libkdumpfile has_kdumpfile
		program mandoc mandoc mandoc
		library liblzma liblzma-dev xz-devel
		need libbz2-dev bzip2-devel test -e /usr/include/bzlib.h
		program chromedriver chromium-chromedriver 'chromium chromedriver'
		need firefox-esr firefox command -v firefox-esr firefox
		need python3-selenium python3-selenium /usr/bin/python3 -c 'import selenium'
		;;
	--matrix)
		echo "setup: the other kernels come from Debian's archive, and need a Debian host" >&2
		exit 1
		;;
	-*) echo "setup: what $option needs is not checked here; see scripts/setup for the list" >&2 ;;
	esac
done

((${#missing[@]})) || exit 0
echo "setup: packages are installed only on Debian. Install these, and try again:" >&2
printf '  %-28s %s\n' Ubuntu: Fedora: >&2
printf '%s\n' "${missing[@]}" >&2
exit 1
