// SPDX-License-Identifier: GPL-2.0
/* Finds ktrail.ko, and loads it on demand. */
#include "control/load.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/message.h"
#include "control/checks.h"
#include "os/kernel.h"
#include "os/modules.h"

/* Takes a module file if it suits the kernel; otherwise says why not in @misfit. */
static void try_file(struct modfile *file, const char *path, char **misfit)
{
	struct stat status, program;

	if (stat(path, &status))
		return;
	/* Anyone can leave a file in a folder such as /tmp. */
	if (status.st_uid &&
	    (stat("/proc/self/exe", &program) || status.st_uid != program.st_uid)) {
		free(*misfit);
		*misfit = xasprintf("%s belongs to neither root nor the owner of ktrail", path);
		return;
	}
	modfile_read(file, path);
	if (file->release && !strcmp(file->release, kernel_release()))
		return;
	free(*misfit);
	*misfit = file->release ? xasprintf("%s was built for %s", path, file->release) :
				  xasprintf("%s is not a kernel module", path);
	modfile_release(file);
}

/* Looks in the program's folder and the one above it, where `make` leaves the module. */
static void find_nearby(struct modfile *file, char **misfit)
{
	char *program = realpath("/proc/self/exe", NULL), *folder = program;

	for (int level = 0; program && !file->path && level < 2; level++) {
		char *path;

		folder = dirname(folder);
		path = xasprintf("%s/" KTRAIL_MODULE ".ko", folder);
		try_file(file, path, misfit);
		free(path);
	}
	free(program);
}

char *module_find(struct modfile *file)
{
	char *installed = modules_path(KTRAIL_MODULE), *misfit = NULL;

	*file = (struct modfile){ 0 };
	if (installed)
		modfile_read(file, installed);
	else
		find_nearby(file, &misfit);
	free(installed);
	return misfit;
}

static int insert(const char *path)
{
	int error = -modules_insert(path);

	if (!error || error == EEXIST || (error == EBUSY && module_loaded(KTRAIL_MODULE)))
		return 0;
	if (error == EPERM && (check_require(check_loading) || check_require(check_lockdown)))
		return -1;
	if (error == EKEYREJECTED || error == ENOKEY || (error == EPERM && signature_enforcer())) {
		check_require(check_rejected_signature);
		return -1;
	}
	msg_error("cannot load %s: %s", path, strerror(error));
	if (error == EPERM)
		msg_hint("a kernel under lockdown takes only a module signed with a key it trusts");
	else if (error == ENOEXEC || error == ENOENT || error == EINVAL)
		msg_hint("rebuild the module for the running kernel");
	msg_hint("dmesg has the details");
	return -1;
}

static int report_missing(void)
{
	check_require(check_module);
	if (!check_hint(check_kernel) && !check_hint(check_container)) {
		check_hint(check_headers);
		check_hint(check_dkms);
	}
	return -1;
}

int module_load(void)
{
	struct modfile file = { 0 };
	char *command = modules_install_command(KTRAIL_MODULE);
	int status;

	if (command) {
		free(command);
		check_require(check_module);
		return -1;
	}
	file.path = modules_path(KTRAIL_MODULE);
	if (!file.path)
		free(module_find(&file));
	status = file.path ? insert(file.path) : report_missing();
	modfile_release(&file);
	return status;
}
