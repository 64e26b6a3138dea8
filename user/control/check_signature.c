// SPDX-License-Identifier: GPL-2.0
/* Checks whether the kernel will take the module's signature, and gives the steps if not. */
#include "control/checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "control/load.h"
#include "os/kernel.h"
#include "os/procfs.h"

#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTE_BYTES 4

static bool secure_boot(void)
{
	char variable[16] = "";

	return procfs_read(SECURE_BOOT, variable, sizeof(variable)) &&
	       variable[EFI_ATTRIBUTE_BYTES] == 1;
}

const char *signature_enforcer(void)
{
	bool locked = strcmp(lockdown_mode() ?: "none", "none");
	char enforced[4] = "";

	procfs_read("/sys/module/module/parameters/sig_enforce", enforced, sizeof(enforced));
	if (*enforced != 'Y' && !locked)
		return NULL;
	if (secure_boot())
		return "Secure Boot";
	return *enforced == 'Y' ? "module.sig_enforce" : "lockdown";
}

/* Only root sees the kernel's own keys. */
static bool kernel_has_key(const char *signer)
{
	FILE *keys = fopen("/proc/keys", "re");
	bool found = false;
	char line[1024];

	if (!keys)
		return false;
	while (!found && fgets(line, sizeof(line), keys))
		found = strstr(strstr(line, " asymmetri ") ?: "", signer);
	fclose(keys);
	return found;
}

/* Ubuntu's DKMS has a key of its own. */
static const char *certificate_of(const struct modfile *file)
{
	const char *ubuntu = "/var/lib/shim-signed/mok/MOK.der", *dkms = "/var/lib/dkms/mok.pub";

	if (strstr(file->signer, "DKMS") && !access(dkms, F_OK))
		return dkms;
	if (strstr(file->signer, "Secure Boot Module Signature") && !access(ubuntu, F_OK))
		return ubuntu;
	return "CERTIFICATE.der";
}

static void prescribe_signing(struct diagnosis *diagnosis, const char *path)
{
	const char *suffix = strrchr(path, '.') ?: "", *unpack = NULL;
	int length = strlen(path);

	if (!strcmp(suffix, ".xz"))
		unpack = "xz -d";
	else if (!strcmp(suffix, ".zst"))
		unpack = "zstd -d --rm";
	else if (!strcmp(suffix, ".gz"))
		unpack = "gzip -d";
	prescribe(diagnosis,
		  "make a key: openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 "
		  "-subj /CN=ktrail -keyout mok.key -outform DER -out mok.der");
	if (unpack) {
		prescribe(diagnosis, "unpack the module: sudo %s %s && sudo depmod", unpack, path);
		length = suffix - path;
	}
	prescribe(
		diagnosis,
		"sign it: sudo /lib/modules/%s/build/scripts/sign-file sha256 mok.key mok.der %.*s",
		kernel_release(), length, path);
}

static void diagnose_refusal(struct diagnosis *diagnosis, const struct modfile *file,
			     const char *enforcer)
{
	if (file->signer) {
		diagnose(diagnosis, GRADE_ERROR,
			 "%s is signed by '%s', and under %s the kernel must trust that key",
			 file->path, file->signer, enforcer);
	} else {
		diagnose(diagnosis, GRADE_ERROR,
			 "%s is not signed, and under %s the kernel takes only signed modules",
			 file->path, enforcer);
		prescribe_signing(diagnosis, file->path);
	}
	prescribe(diagnosis, "enrol the key: sudo mokutil --import %s",
		  file->signer ? certificate_of(file) : "mok.der");
	prescribe(diagnosis, "reboot, and choose 'Enroll MOK' on the console");
	if (!secure_boot())
		prescribe(diagnosis,
			  "enrolled keys count only under Secure Boot; without it, boot without %s",
			  enforcer);
}

void check_signature(struct diagnosis *diagnosis)
{
	const char *enforcer = signature_enforcer();
	struct modfile file;

	if (!enforcer) {
		diagnose(diagnosis, GRADE_OK, "the kernel takes unsigned modules");
		return;
	}
	free(module_find(&file));
	if (module_loaded(KTRAIL_MODULE))
		diagnose(diagnosis, GRADE_OK, "the kernel has taken the module");
	else if (!file.path)
		diagnose(diagnosis, GRADE_WARNING, "under %s, the module will have to be signed",
			 enforcer);
	else if (file.signer && geteuid())
		diagnose(diagnosis, GRADE_OK,
			 "signed by '%s'; only root can see whether the kernel has that key",
			 file.signer);
	else if (file.signer && *file.signer && kernel_has_key(file.signer))
		diagnose(diagnosis, GRADE_OK, "signed by '%s'; the kernel has a key of that name",
			 file.signer);
	else
		diagnose_refusal(diagnosis, &file, enforcer);
	modfile_release(&file);
}

void check_rejected_signature(struct diagnosis *diagnosis)
{
	struct modfile file;

	free(module_find(&file));
	if (file.path)
		diagnose_refusal(diagnosis, &file, signature_enforcer() ?: "its security policy");
	else
		check_module(diagnosis);
	modfile_release(&file);
}
