// SPDX-License-Identifier: GPL-2.0
/* Loads ktrail.ko on demand, and tells the state of other modules. */
#include "capture/load.h"

#include <errno.h>
#include <libgen.h>
#include <libkmod.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "capture/procfs.h"

int require_root(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, sets) ||
	    sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN))
		return 0;
	msg_error("permission denied: tracing the kernel needs root (CAP_SYS_ADMIN)");
	msg_hint(geteuid() ? "run ktrail with sudo" :
			     "run ktrail on the host, or in a privileged container");
	return -1;
}

static bool read_state(const char *name, char *state, size_t size)
{
	char *path = xasprintf("/sys/module/%s/initstate", name);
	bool found = procfs_read(path, state, size);

	free(path);
	return found;
}

bool module_loaded(const char *name)
{
	char state[16];

	return read_state(name, state, sizeof(state));
}

bool module_starting(const char *name)
{
	char state[16];

	return read_state(name, state, sizeof(state)) && !strcmp(state, "coming");
}

static struct kmod_ctx *open_kmod(void)
{
	struct kmod_ctx *kmod = kmod_new(NULL, NULL);

	if (!kmod)
		die("cannot start libkmod");
	kmod_set_log_priority(kmod, 0);
	return kmod;
}

bool module_built_in(const char *name)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = NULL;
	bool built_in = !kmod_module_new_from_name(kmod, name, &module) &&
			kmod_module_get_initstate(module) == KMOD_MODULE_BUILTIN;

	kmod_module_unref(module);
	kmod_unref(kmod);
	return built_in;
}

/* The kernel release that a module was built for, or NULL. The caller frees it. */
static char *built_for(const struct kmod_module *module)
{
	struct kmod_list *info = NULL, *item;
	char *release = NULL;

	if (kmod_module_get_info(module, &info) < 0)
		return NULL;
	kmod_list_foreach(item, info)
	{
		const char *value = kmod_module_info_get_value(item);

		if (!release && value && !strcmp(kmod_module_info_get_key(item), "vermagic"))
			release = xstrndup(value, strcspn(value, " "));
	}
	kmod_module_info_free_list(info);
	return release;
}

static struct kmod_module *find_installed(struct kmod_ctx *kmod, const char *name)
{
	struct kmod_module *module = NULL;
	const char *path;

	if (kmod_module_new_from_name(kmod, name, &module))
		return NULL;
	path = kmod_module_get_path(module);
	if (path && !access(path, F_OK))
		return module;
	kmod_module_unref(module);
	return NULL;
}

bool module_installed(const char *name)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = find_installed(kmod, name);
	bool found = module;

	kmod_module_unref(module);
	kmod_unref(kmod);
	return found;
}

/* Takes a module file if it suits the kernel; otherwise says why not in @misfit. */
static struct kmod_module *try_file(const char *path, const char *release, char **misfit,
				    struct kmod_ctx **kmod)
{
	struct kmod_module *module = NULL;
	struct stat file, program;
	char *built;

	if (stat(path, &file))
		return NULL;
	/* Anyone can leave a file in a folder such as /tmp. */
	if (file.st_uid && (stat("/proc/self/exe", &program) || file.st_uid != program.st_uid)) {
		free(*misfit);
		*misfit = xasprintf("%s belongs to neither root nor the owner of ktrail", path);
		return NULL;
	}
	/* A context remembers one path for each module name. */
	kmod_unref(*kmod);
	*kmod = open_kmod();
	built = kmod_module_new_from_path(*kmod, path, &module) ? NULL : built_for(module);
	if (!built || strcmp(built, release)) {
		free(*misfit);
		*misfit = built ? xasprintf("%s was built for %s", path, built) :
				  xasprintf("%s is not a kernel module", path);
		kmod_module_unref(module);
		module = NULL;
	}
	free(built);
	return module;
}

/* Looks in the program's folder and the one above it, where `make` leaves the module. */
static struct kmod_module *find_nearby(const char *release, char **misfit, struct kmod_ctx **kmod)
{
	char *program = realpath("/proc/self/exe", NULL), *folder = program;
	struct kmod_module *module = NULL;

	for (int level = 0; program && !module && level < 2; level++) {
		char *path;

		folder = dirname(folder);
		path = xasprintf("%s/" KTRAIL_MODULE ".ko", folder);
		module = try_file(path, release, misfit, kmod);
		free(path);
	}
	free(program);
	return module;
}

static int report_missing(const char *release, const char *misfit)
{
	msg_error("the ktrail module is not loaded, and none is installed for kernel %s", release);
	if (misfit)
		msg_hint("%s", misfit);
	msg_hint("install linux-headers-%s and run 'make' in ktrail's source folder, or load the "
		 "module with 'insmod ktrail.ko'",
		 release);
	return -1;
}

static const char *remedy(int error)
{
	switch (error) {
	case EKEYREJECTED:
	case ENOKEY:
		return "this kernel takes only signed modules: enrol a key with 'mokutil --import "
		       "KEY.der', reboot, and sign ktrail.ko with the kernel's sign-file";
	case EPERM:
		return "loading needs CAP_SYS_MODULE, kernel.modules_disabled=0 and, under "
		       "lockdown, a signed module";
	case ENOEXEC:
	case ENOENT:
		return "rebuild the module for the running kernel; dmesg has the details";
	default:
		return "dmesg has the details";
	}
}

static int insert(struct kmod_module *module)
{
	int status = kmod_module_insert_module(module, 0, kmod_module_get_options(module));

	if (!status || status == -EEXIST || (status == -EBUSY && module_loaded(KTRAIL_MODULE)))
		return 0;
	msg_error("cannot load %s: %s", kmod_module_get_path(module), strerror(-status));
	msg_hint("%s", remedy(-status));
	return -1;
}

int module_load(void)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = find_installed(kmod, KTRAIL_MODULE);
	struct utsname system;
	char *misfit = NULL;
	int status;

	uname(&system);
	if (!module)
		module = find_nearby(system.release, &misfit, &kmod);
	status = module ? insert(module) : report_missing(system.release, misfit);
	free(misfit);
	kmod_module_unref(module);
	kmod_unref(kmod);
	return status;
}
