// SPDX-License-Identifier: GPL-2.0
/* Checks the running kernel, and this process's rights in it. */
#include "os/checks.h"

#include <linux/capability.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "os/kernel.h"
#include "os/process.h"
#include "os/procfs.h"

#ifdef __aarch64__
#define OLDEST_KERNEL "6.1"
#else
#define OLDEST_KERNEL "5.10"
#endif
#define INITIAL_USER_NAMESPACE 0xeffffffdU /* the kernel's PROC_USER_INIT_INO */
#define WITHOUT_MODULE "'profile cpu', 'profile proc' and all views work without the module"
#define TRACEFS "/sys/kernel/tracing"

void check_kernel(struct diagnosis *diagnosis)
{
	const char *release = kernel_release();

	if (strverscmp(release, OLDEST_KERNEL) < 0)
		diagnose(diagnosis, GRADE_ERROR,
			 "the module needs Linux " OLDEST_KERNEL " or later, and this is %s",
			 release);
	else if (!access("/proc/version", F_OK) && access("/proc/modules", F_OK))
		diagnose(diagnosis, GRADE_ERROR, "Linux %s was built without CONFIG_MODULES",
			 release);
	else
		diagnose(diagnosis, GRADE_OK, "Linux %s", release);
	if (diagnosis->grade)
		prescribe(diagnosis, WITHOUT_MODULE);
}

static bool lacks(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, sets) &&
	       !(sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

static bool in_user_namespace(void)
{
	struct stat namespace;

	return !stat("/proc/self/ns/user", &namespace) &&
	       namespace.st_ino != INITIAL_USER_NAMESPACE;
}

void check_privileges(struct diagnosis *diagnosis)
{
	if (in_user_namespace()) {
		diagnose(
			diagnosis, GRADE_ERROR,
			"permission denied: tracing the kernel needs root outside any user namespace");
		prescribe(diagnosis, "run ktrail on the host: a rootless container cannot trace");
	} else if (lacks(CAP_SYS_ADMIN)) {
		diagnose(diagnosis, GRADE_ERROR,
			 "permission denied: tracing the kernel needs root (CAP_SYS_ADMIN)");
		prescribe(diagnosis,
			  geteuid() ? "run ktrail with sudo" :
				      "run ktrail on the host, or in a privileged container");
	} else {
		diagnose(diagnosis, GRADE_OK, "root (CAP_SYS_ADMIN)");
	}
}

/* A container that shares the host's processes is known by its engine's mark on another root. */
static bool has_container_root(void)
{
	struct stat own, first;

	return (!access("/.dockerenv", F_OK) || !access("/run/.containerenv", F_OK)) &&
	       !stat("/", &own) && !stat("/proc/1/root", &first) &&
	       (own.st_dev != first.st_dev || own.st_ino != first.st_ino);
}

void check_container(struct diagnosis *diagnosis)
{
	if (proc_sees_everyone() && !in_user_namespace() && !has_container_root()) {
		diagnose(diagnosis, GRADE_OK, "not in a container");
		return;
	}
	diagnose(diagnosis, GRADE_WARNING, "this is a container, and the kernel is its host's");
	prescribe(diagnosis, "install ktrail on the host, and run 'sudo modprobe ktrail' there");
	prescribe(
		diagnosis,
		"then start the container with --privileged, and --pid=host to see all processes");
}

void check_loading(struct diagnosis *diagnosis)
{
	if (module_loaded(KTRAIL_MODULE)) {
		diagnose(diagnosis, GRADE_OK, "the module is loaded already");
	} else if (procfs_number("/proc/sys/kernel/modules_disabled", "") > 0) {
		diagnose(diagnosis, GRADE_ERROR,
			 "kernel.modules_disabled is 1, so no module loads until the next boot");
		prescribe(diagnosis, "have it loaded at boot: echo ktrail | sudo tee "
				     "/etc/modules-load.d/ktrail.conf");
	} else if (lacks(CAP_SYS_MODULE) && !lacks(CAP_SYS_ADMIN)) {
		diagnose(diagnosis, GRADE_ERROR, "loading the module needs CAP_SYS_MODULE");
		prescribe(diagnosis, "run 'sudo modprobe ktrail' on the host");
	} else {
		diagnose(diagnosis, GRADE_OK, "root may load modules");
	}
}

const char *lockdown_mode(void)
{
	char modes[128];

	if (!procfs_read("/sys/kernel/security/lockdown", modes, sizeof(modes)))
		return NULL;
	if (strstr(modes, "[confidentiality]"))
		return "confidentiality";
	return strstr(modes, "[integrity]") ? "integrity" : "none";
}

void check_lockdown(struct diagnosis *diagnosis)
{
	const char *mode = lockdown_mode();

	if (!mode) {
		diagnose(diagnosis, GRADE_OK,
			 "unknown: /sys/kernel/security/lockdown is not there");
	} else if (!strcmp(mode, "confidentiality")) {
		diagnose(diagnosis, GRADE_ERROR, "the kernel is locked down for confidentiality");
		prescribe(diagnosis, "that bars all tracing until the next boot; boot with "
				     "lockdown=integrity, and sign the module");
	} else {
		diagnose(diagnosis, GRADE_OK, "%s",
			 strcmp(mode, "none") ? "integrity mode, which allows tracing" : "none");
	}
}

void check_ftrace(struct diagnosis *diagnosis)
{
	long enabled = procfs_number("/proc/sys/kernel/ftrace_enabled", "");

	if (enabled > 0) {
		diagnose(diagnosis, GRADE_OK, "kernel.ftrace_enabled is %ld", enabled);
	} else if (!enabled) {
		diagnose(diagnosis, GRADE_ERROR, "ftrace is off: kernel.ftrace_enabled is 0");
		prescribe(diagnosis, "run 'sudo sysctl kernel.ftrace_enabled=1'");
	} else if (access("/proc/sys/kernel", F_OK)) {
		diagnose(diagnosis, GRADE_ERROR, "/proc is not mounted");
		prescribe(diagnosis, "run 'sudo mount -t proc proc /proc'");
	} else {
		diagnose(diagnosis, GRADE_ERROR,
			 "this kernel was built without CONFIG_FUNCTION_TRACER");
		prescribe(diagnosis, WITHOUT_MODULE);
	}
}

void check_kptr_restrict(struct diagnosis *diagnosis)
{
	if (procfs_number("/proc/sys/kernel/kptr_restrict", "") < 2) {
		diagnose(diagnosis, GRADE_OK, "root can see the kernel's addresses");
		return;
	}
	diagnose(diagnosis, GRADE_WARNING, "in 'profile cpu', " KPTR_FINDING);
	prescribe(diagnosis, KPTR_REMEDY);
}

void check_tracefs(struct diagnosis *diagnosis)
{
	struct statfs system;

	if (!statfs(TRACEFS, &system) && system.f_type == TRACEFS_MAGIC) {
		diagnose(diagnosis, GRADE_OK, "mounted on " TRACEFS);
		return;
	}
	diagnose(diagnosis, GRADE_WARNING,
		 "tracefs is not mounted, so a syscall that is newer than ktrail has no "
		 "argument names");
	prescribe(diagnosis, "run 'sudo mount -t tracefs tracefs " TRACEFS "'");
}
