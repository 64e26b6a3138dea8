// SPDX-License-Identifier: GPL-2.0
/* Spins in a template's method, beneath one that is inlined. */
#include "spin.h"

namespace shapes
{
template <typename T> struct Box {
	FRAME void leaf(T time)
	{
		SPIN(time);
	}

	__attribute__((always_inline)) void inlined(T time)
	{
		leaf(time);
		STAY();
	}
};

FRAME void outer(long time)
{
	Box<long>().inlined(time);
}
} // namespace shapes

int main()
{
	shapes::outer(100);
	return 0;
}
