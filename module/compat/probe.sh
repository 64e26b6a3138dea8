#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# probe.sh DIR CC [FLAG...]: prints a #define for each DIR/*.c that compiles.
set -eu
dir=$1
shift

# A broken toolchain must not read as a kernel with no features.
"$@" -fsyntax-only "$dir/toolchain.c"

# Nor may a mere warning, where warnings are errors.
for probe in "$dir"/*.c; do
	if "$@" -Wno-error -fsyntax-only "$probe" 2>/dev/null; then
		echo "#define KT_HAVE_$(basename "$probe" .c | tr '[:lower:]' '[:upper:]') 1"
	fi
done
