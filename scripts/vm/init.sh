#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# The guest's first process: mounts the host's root under a RAM overlay and runs the job there.
# shellcheck shell=dash
set -e

share() {
	mkdir -p "$2"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

# Sets $device to the virtio port of that name, which appears a moment after its driver.
port() {
	while :; do
		for device in /sys/class/virtio-ports/*; do
			if read -r name <"$device/name" && [ "$name" = "$1" ]; then
				device=/dev/${device##*/}
				return
			fi
		done 2>/dev/null
		sleep 0.02
	done
}

mount_root() {
	share root /lower ro,cache=loose
	mkdir /ram /new
	mount -t tmpfs -o size=75% ram /ram
	mkdir /ram/upper /ram/work
	mount -t overlay -o lowerdir=/lower,upperdir=/ram/upper,workdir=/ram/work root /new
	if [ -L /job/system ]; then
		mount --bind "/new$(readlink /job/system)/usr" /new/usr
		mount --bind "/new$(readlink /job/system)/etc" /new/etc
	fi
	share out /new/out cache=mmap
	mkdir -p /new/ktrail /shm /dev/pts /dev/shm
	mount -t tmpfs ktrail /new/ktrail
	mount --bind /new/dev/shm /shm
	mount -t devtmpfs dev /new/dev
	mount --move /shm /new/dev/shm
	mount -t devpts -o ptmxmode=666 pts /new/dev/pts
	mount -t proc proc /new/proc
	mount -t sysfs sys /new/sys
	mount -t cgroup2 cgroup /new/sys/fs/cgroup || :
	mount -t tracefs tracefs /new/sys/kernel/tracing || :
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
}

# Leaves the initramfs for good: a mere chroot would bar user namespaces.
enter_root() {
	cp -a /job/. /bin/busybox /init /new/ktrail
	mkdir /new/ktrail/job
	mount --move /job /new/ktrail/job
	exec switch_root /new /ktrail/busybox sh /ktrail/init run
}

install_modules() {
	local folder
	folder=/lib/modules/$(uname -r)
	mkdir -p "$folder" /boot
	mount -t tmpfs modules "$folder"
	ln -s "$(readlink /ktrail/index)"/* "$folder"
	mv /ktrail/extra "$folder"
	ln -sf "$folder/build/.config" "/boot/config-$(uname -r)"
}

# Stopping everyone first keeps them from forking meanwhile.
kill_all_but() {
	local process
	kill -STOP -1 || :
	for process in /proc/[0-9]*; do
		case " 1 $* " in
		*" ${process#/proc/} "*) ;;
		*) [ ! -e "$process/exe" ] || kill -KILL "${process#/proc/}" || : ;;
		esac
	done 2>/dev/null
	kill -CONT "$@" 2>/dev/null || :
}

# A port opens only once, so the job writes to pipes, which /dev/stdout can open again.
run_piped() {
	mkfifo -m 666 /ktrail/stdout /ktrail/stderr
	port stdout
	cat /ktrail/stdout >"$device" &
	local out=$!
	port stderr
	cat /ktrail/stderr >"$device" &
	local err=$!
	/ktrail/busybox setsid /bin/sh /ktrail/command </dev/null >/ktrail/stdout 2>/ktrail/stderr ||
		status=$?
	kill_all_but $out $err
	wait $out $err || :
}

run_on_terminal() {
	port terminal
	/ktrail/busybox setsid -c /bin/sh /ktrail/command 0<>/dev/hvc0 1>&0 2>&0 || status=$?
}

if [ "${1-}" != run ]; then
	/bin/busybox mkdir -p /proc /sys
	/bin/busybox mount -t proc proc /proc
	# Debian's busybox finds its own commands without links; others' do not.
	command -v insmod >/dev/null || /bin/busybox --install -s /bin
	mount -t sysfs sys /sys
	mount -t devtmpfs dev /dev
	for module in /modules/*; do
		[ ! -e "$module" ] || insmod "$module"
	done
	share job /job cache=none
	mount_root
	enter_root
fi

install_modules
/ktrail/busybox hostname guest
/ktrail/busybox ip link set lo up || :
echo 7 >/proc/sys/kernel/printk
status=0
: >/ktrail/job/status
if [ -e /ktrail/terminal ]; then run_on_terminal; else run_piped; fi
sync
echo "$status $(cat /proc/sys/kernel/tainted)" >/ktrail/job/status
/ktrail/busybox reboot -nf
