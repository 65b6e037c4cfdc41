#!/usr/bin/env bash
# Builds a Debian guest with CAN drivers and systemd into the given folder: kernel, initrd, root.img. Needs root.
set -euo pipefail
guest=$(realpath -m "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Created-By: Packages' "Release: $suite" 'Origin: Debian' | head -1)
mmdebstrap --quiet --mode=root --variant=essential --dpkgopt='path-exclude=/usr/share/doc/*' \
    --include=systemd,systemd-sysv,udev,dbus,kmod,iproute2,can-utils,python3-venv,libstdc++6,busybox-static \
    "$suite" root "$mirror"

package=$(apt-cache depends linux-image-amd64 | grep -o -m1 'linux-image-[0-9].*')
release=${package#linux-image-}
apt-get -qq download "$package" 2>/dev/null
dpkg -x "$package"_*.deb linux
[ -e linux/lib ] || ln -s usr/lib linux/lib
depmod -b linux "$release"
modules() { modprobe -d linux -S "$release" --show-depends -a "$@" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'; }

for module in $(modules vcan slcan can-raw 9p 9pnet_virtio autofs4 sch_tbf) linux/lib/modules/"$release"/modules.{order,builtin*}; do
    install -D -m644 "$module" "root/usr/lib/modules/${module#*/lib/modules/}"
done
depmod -b root "$release"

# Debian's kernel needs modules to reach its disk.
mkdir -p initrd/dev initrd/root
cp root/bin/busybox initrd/
printf '#!/busybox sh\n/busybox mount -t devtmpfs dev /dev\n' > initrd/init
for module in $(modules virtio_pci virtio_blk crc32c_generic ext4); do
    cp "$module" initrd/
    echo "/busybox insmod /$(basename "$module")" >> initrd/init
done
echo '/busybox mount -t ext4 /dev/vda /root && exec /busybox switch_root /root /sbin/init' >> initrd/init
chmod +x initrd/init

# On boot the guest runs job.sh from the folder that the host shares, and powers off.
mkdir root/job
echo 'job /job 9p trans=virtio,version=9p2000.L,msize=512000 0 0' > root/etc/fstab
cat > root/etc/systemd/system/job.service <<'UNIT'
[Unit]
RequiresMountsFor=/job
Requires=dbus.service
After=dbus.service
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
WorkingDirectory=/job
ExecStart=/bin/sh -c 'sh job.sh > job.log 2>&1; echo $$? > job.status'
[Install]
WantedBy=multi-user.target
UNIT
systemctl --quiet --root=root enable job.service
systemctl --quiet --root=root mask serial-getty@ttyS0.service getty@tty1.service getty-static.service \
    ldconfig.service systemd-binfmt.service proc-sys-fs-binfmt_misc.automount
systemd-machine-id-setup --root=root 2>/dev/null

mkdir -p "$guest"
cp linux/boot/vmlinuz-* "$guest/kernel"
(cd initrd && find . | cpio --quiet -o -H newc) > "$guest/initrd"
mkfs.ext4 -q -d root root.img 2G
mv root.img "$guest/"
