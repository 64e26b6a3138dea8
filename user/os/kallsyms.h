/* SPDX-License-Identifier: GPL-2.0 */
/* Parses /proc/kallsyms, the list of the kernel's symbols. */
#ifndef OS_KALLSYMS_H
#define OS_KALLSYMS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define KALLSYMS_PATH "/proc/kallsyms"
#define KALLSYMS_LINE_SIZE 1024

/* Its strings point into the line. */
struct kallsym {
	uint64_t address; /* 0 if the kernel hides it */
	char type; /* as nm prints it */
	char *name;
	const char *module; /* "" for the kernel itself */
};

/* Splits a line in place. False if it holds no symbol. */
bool kallsyms_parse(char *line, struct kallsym *symbol);

/* Reads the file's next symbol into @line. False at the end. */
bool kallsyms_read(FILE *file, char line[KALLSYMS_LINE_SIZE], struct kallsym *symbol);

bool kallsyms_is_code(char type);

#endif
