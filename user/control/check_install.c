// SPDX-License-Identifier: GPL-2.0
/* Checks that the module is installed and current, and that its build tools are there. */
#include "control/checks.h"

#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "control/control.h"
#include "control/load.h"
#include "os/kernel.h"
#include "os/modules.h"

#define DKMS_TREE "/var/lib/dkms/" KTRAIL_MODULE
#define INSTALL_REMEDY "run 'sudo make install' in ktrail's source folder, or install ktrail-dkms"

/* Whether a path matches the pattern. If so, @found, of PATH_MAX bytes or NULL, gets the last. */
PRINTF_LIKE(2, 3) static bool exists(char *found, const char *format, ...)
{
	char pattern[PATH_MAX];
	va_list arguments;
	glob_t paths;
	bool any;

	va_start(arguments, format);
	vsnprintf(pattern, sizeof(pattern), format, arguments);
	va_end(arguments);
	any = !glob(pattern, 0, NULL, &paths);
	if (any && found)
		snprintf(found, PATH_MAX, "%s", paths.gl_pathv[paths.gl_pathc - 1]);
	globfree(&paths);
	return any;
}

static void prescribe_package(struct diagnosis *diagnosis, const char *debian, const char *fedora,
			      const char *suffix)
{
	if (exists(NULL, "/etc/debian_version"))
		prescribe(diagnosis, "run 'sudo apt install %s%s'", debian, suffix);
	else if (exists(NULL, "/etc/redhat-release"))
		prescribe(diagnosis, "run 'sudo dnf install %s%s'", fedora, suffix);
	else
		prescribe(diagnosis, "install your distribution's package for %s%s", debian,
			  suffix);
}

void check_headers(struct diagnosis *diagnosis)
{
	const char *release = kernel_release();

	if (exists(NULL, "/lib/modules/%s/build/Makefile", release)) {
		diagnose(diagnosis, GRADE_OK, "/lib/modules/%s/build", release);
		return;
	}
	diagnose(diagnosis, GRADE_WARNING,
		 "the module cannot be built: there are no headers in /lib/modules/%s/build",
		 release);
	prescribe_package(diagnosis, "linux-headers-", "kernel-devel-", release);
}

/* DKMS links kernel-RELEASE-ARCH to VERSION/RELEASE/ARCH, the build that it has installed. */
static bool diagnose_dkms_installed(struct diagnosis *diagnosis)
{
	char link[PATH_MAX], version[NAME_MAX + 1] = "";

	if (!exists(link, DKMS_TREE "/kernel-%s-*", kernel_release()) || access(link, F_OK) ||
	    readlink(link, version, sizeof(version) - 1) < 0)
		return false;
	version[strcspn(version, "/")] = '\0';
	if (module_installed(KTRAIL_MODULE)) {
		diagnose(diagnosis, GRADE_OK, "ktrail/%s is installed for this kernel", version);
		return true;
	}
	diagnose(diagnosis, GRADE_WARNING,
		 "DKMS has installed ktrail/%s for this kernel, but modprobe does not find it",
		 version);
	prescribe(diagnosis, "run 'sudo dkms install --force ktrail/%s'", version);
	return true;
}

static void diagnose_dkms_version(struct diagnosis *diagnosis, const char *version)
{
	char log[PATH_MAX];

	if (!exists(NULL, DKMS_TREE "/%s/source/dkms.conf", version)) {
		diagnose(diagnosis, GRADE_WARNING, "DKMS has lost the source of ktrail/%s",
			 version);
		prescribe(diagnosis, "run 'sudo rm -r " DKMS_TREE "/%s'", version);
		prescribe(diagnosis, "then " INSTALL_REMEDY);
		return;
	}
	if (exists(NULL, DKMS_TREE "/%s/%s/*/module", version, kernel_release()))
		diagnose(diagnosis, GRADE_WARNING,
			 "DKMS has built ktrail/%s for this kernel, but not installed it", version);
	else if (exists(log, DKMS_TREE "/%s/build/make.log", version))
		diagnose(diagnosis, GRADE_WARNING, "DKMS failed to build ktrail/%s; %s says why",
			 version, log);
	else
		diagnose(diagnosis, GRADE_WARNING, "DKMS has not built ktrail/%s for this kernel",
			 version);
	prescribe(diagnosis, "run 'sudo dkms install ktrail/%s'", version);
}

void check_dkms(struct diagnosis *diagnosis)
{
	char source[PATH_MAX];

	if (diagnose_dkms_installed(diagnosis))
		return;
	if (exists(source, DKMS_TREE "/" KTRAIL_VERSION "/source") ||
	    exists(source, DKMS_TREE "/[0-9]*/source")) {
		*strrchr(source, '/') = '\0';
		diagnose_dkms_version(diagnosis, strrchr(source, '/') + 1);
	} else if (exists(NULL, "/usr/*bin/dkms") || exists(NULL, "/usr/local/*bin/dkms")) {
		diagnose(diagnosis, GRADE_WARNING,
			 "DKMS does not know ktrail, so it builds the module for no kernel");
		prescribe(diagnosis, INSTALL_REMEDY);
	} else {
		diagnose(diagnosis, GRADE_WARNING,
			 "DKMS, which builds the module for each kernel, is not installed");
		prescribe_package(diagnosis, "dkms", "dkms", "");
		prescribe(diagnosis, "then " INSTALL_REMEDY);
	}
}

void check_module(struct diagnosis *diagnosis)
{
	struct modfile file;
	char *misfit, *command;

	if (module_loaded(KTRAIL_MODULE)) {
		diagnose(diagnosis, GRADE_OK, "loaded");
		return;
	}
	command = modules_install_command(KTRAIL_MODULE);
	if (command) {
		diagnose(
			diagnosis, GRADE_ERROR,
			"ktrail does not load its module, since modprobe.d has 'install ktrail %s'",
			command);
		prescribe(diagnosis, "remove that line, or if the command loads the module, "
				     "run 'sudo modprobe ktrail'");
		free(command);
		return;
	}
	misfit = module_find(&file);
	if (!file.path) {
		diagnose(diagnosis, GRADE_ERROR,
			 "the ktrail module is not loaded, and none is installed for kernel %s",
			 kernel_release());
		if (misfit)
			prescribe(diagnosis, "%s", misfit);
	} else if (!file.release) {
		diagnose(diagnosis, GRADE_ERROR, "%s cannot be read as a kernel module", file.path);
		prescribe(diagnosis, INSTALL_REMEDY);
	} else if (strcmp(file.release, kernel_release()) && !strstr(file.path, "/weak-updates/")) {
		diagnose(diagnosis, GRADE_WARNING, "%s was built for %s", file.path, file.release);
		prescribe(diagnosis, INSTALL_REMEDY);
	} else {
		diagnose(diagnosis, GRADE_OK, "%s will be loaded when needed", file.path);
	}
	modfile_release(&file);
	free(misfit);
}

void check_device(struct diagnosis *diagnosis)
{
	if (!access(DEVICE_PATH, F_OK)) {
		diagnose(diagnosis, GRADE_OK, DEVICE_PATH);
	} else if (module_loaded(KTRAIL_MODULE)) {
		diagnose(diagnosis, GRADE_ERROR,
			 "the module is loaded, but there is no " DEVICE_PATH);
		prescribe(diagnosis,
			  "mount devtmpfs on /dev; start a container after the module is "
			  "loaded, with --privileged or --device " DEVICE_PATH);
	} else {
		diagnose(diagnosis, GRADE_OK, DEVICE_PATH " will come with the module");
	}
}

/* An @abi of 0 is unknown. */
void diagnose_loaded_version(struct diagnosis *diagnosis, const char *version, unsigned int abi)
{
	struct modfile file;

	if (abi && abi != KTRAIL_ABI) {
		diagnose(
			diagnosis, GRADE_ERROR,
			"the loaded module (version %s) has ABI %u, but this ktrail (%s) needs ABI %u",
			version, abi, KTRAIL_VERSION, KTRAIL_ABI);
	} else if (strcmp(version, KTRAIL_VERSION)) {
		diagnose(diagnosis, GRADE_WARNING,
			 "the loaded module is version %s, but this ktrail is %s", version,
			 KTRAIL_VERSION);
	} else {
		diagnose(diagnosis, GRADE_OK, "the module and the program are both %s", version);
		return;
	}
	free(module_find(&file));
	if (file.version && !strcmp(file.version, KTRAIL_VERSION))
		prescribe(diagnosis, "run 'sudo rmmod ktrail', and ktrail will load %s", file.path);
	else
		prescribe(diagnosis, "run 'sudo rmmod ktrail', and " ONE_RELEASE);
	modfile_release(&file);
}
