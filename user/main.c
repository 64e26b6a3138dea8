// SPDX-License-Identifier: GPL-2.0
/* ktrail: hooks kernel functions, and shows their stacks, call trees and flame graphs. */
#include "commands/commands.h"

int main(int argc, char **argv)
{
	return command_main(argc, argv);
}
