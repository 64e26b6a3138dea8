// SPDX-License-Identifier: GPL-2.0
/* Throws through two functions and a destructor, three times, and prints how often it caught. */
#include <cstdio>
#include <stdexcept>

namespace play
{
static volatile int cleaned;

struct guard {
	~guard()
	{
		cleaned = cleaned + 1;
	}
};

void pitch(int really)
{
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

int main()
{
	int caught = 0;

	for (int i = 0; i < 4; i++)
		caught += play::field(i < 3);
	std::printf("%d %d\n", caught, play::cleaned);
}
