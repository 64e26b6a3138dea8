// SPDX-License-Identifier: GPL-2.0
/* Spins beneath functions with the symbols that C++ and both of Rust's schemes would give them. */
#include <stdlib.h>

#include "spin.h"

void cxx(long time) __asm__("_ZN6shapes3BoxIiE3runEl");
void rust_legacy(long time) __asm__("_ZN5crate6module6legacy17h0123456789abcdefE");
void rust_v0(long time) __asm__("_RNvNtCs1234_5crate6module6modern");

FRAME void cxx(long time)
{
	SPIN(time);
}

FRAME void rust_legacy(long time)
{
	cxx(time);
	STAY();
}

FRAME void rust_v0(long time)
{
	rust_legacy(time);
	STAY();
}

int main(int argc, char **argv)
{
	rust_v0(argc > 1 ? atol(argv[1]) : 0);
	return 0;
}
