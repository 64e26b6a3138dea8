// SPDX-License-Identifier: GPL-2.0
/* Parses /proc/kallsyms, the list of the kernel's symbols. */
#include "os/kallsyms.h"

#include <stdlib.h>
#include <string.h>

/* A line is "ADDRESS TYPE NAME", and for a module's symbol a tab and "[MODULE]". */
bool kallsyms_parse(char *line, struct kallsym *symbol)
{
	char *rest;

	symbol->address = strtoull(line, &rest, 16);
	/* On arm64, "$x" and "$d" only mark where code and data begin. */
	if (strnlen(rest, 4) < 4 || rest[3] == '$')
		return false;
	symbol->type = rest[1];
	rest += 3;
	symbol->name = strsep(&rest, "\t\n");
	symbol->module = rest && *rest++ == '[' ? strsep(&rest, "]") : "";
	return true;
}

bool kallsyms_read(FILE *file, char line[KALLSYMS_LINE_SIZE], struct kallsym *symbol)
{
	while (fgets(line, KALLSYMS_LINE_SIZE, file))
		if (kallsyms_parse(line, symbol))
			return true;
	return false;
}

bool kallsyms_is_code(char type)
{
	return type && strchr("tTwW", type);
}
