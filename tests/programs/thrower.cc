// SPDX-License-Identifier: GPL-2.0
/*
 * Throws through two functions and a destructor, three times or as often as its argument says,
 * and prints how often it caught. Each throw has another stack pointer. With "wait", each throw
 * first waits for a byte of input.
 */
#include <alloca.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace play
{
static volatile int cleaned;
static bool waits;

struct guard {
	~guard()
	{
		cleaned = cleaned + 1;
	}
};

void pitch(int really)
{
	if (really && waits && std::puts("ready") && !std::fflush(stdout))
		std::getchar();
	if (really)
		throw std::runtime_error("ball");
}

void pass(int really)
{
	guard tidy;

	pitch(really);
}

int field(int really)
{
	try {
		pass(really);
	} catch (const std::runtime_error &) {
		return 1;
	}
	return 0;
}
} // namespace play

static __attribute__((noinline)) int beneath(int bytes, int really)
{
	volatile char *room = static_cast<char *>(alloca(bytes + 1));

	room[0] = 0;
	return play::field(really) + room[0];
}

int main(int argc, char **argv)
{
	play::waits = argc > 1 && !std::strcmp(argv[1], "wait");
	const int throws = argc > 1 && !play::waits ? (int)std::strtol(argv[1], nullptr, 10) : 3;
	int caught = 0;

	for (int left = throws; left >= 0; left--)
		caught += beneath(16 * left, left);
	std::printf("%d %d\n", caught, play::cleaned);
}
