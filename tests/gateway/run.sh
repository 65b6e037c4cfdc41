#!/usr/bin/env bash
# Runs scenario.py: on this machine if it can make a vcan, else in a QEMU guest, where it also installs the service.
# With --guest it uses the guest anyway; with --benchmark it measures the daemon's CPU time on vcan instead.
set -euo pipefail
cd "$(dirname "$0")/../.."
job=$PWD/build/gateway
guest=$PWD/build/guest
rm -rf "$job"
mkdir -p "$job"
.venv/bin/python -m tests.gateway.drive "$job"
cp tests/gateway/scenario.py tests/benchmarks/vcan_cpu.py "$job"

if [ "${1:-}" != --guest ] && ip link add vcanprobe type vcan 2>/dev/null; then
    ip link delete vcanprobe
    script=$([ "${1:-}" = --benchmark ] && echo vcan_cpu.py || echo scenario.py)
    PATH=$PWD/.venv/bin:$PATH exec python "$job/$script"
fi

for tool in qemu-system-x86_64 mmdebstrap cpio depmod mkfs.ext4; do
    command -v $tool >/dev/null || { echo "No vcan here, and no $tool for a guest; see docs/contributing.md" >&2; exit 2; }
done
[ "$guest/root.img" -nt tests/gateway/build-guest.sh ] || tests/gateway/build-guest.sh "$guest"
# The guest is this machine's Debian release, and so has its system Python.
version=$(/usr/bin/python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')
PYTHON=.venv/bin/python deploy/wheels.sh "$job/wheels" --python-version "$version"
cp -r deploy "$job"
if [ "${1:-}" = --benchmark ]; then
    .venv/bin/pip install --quiet --no-index --find-links "$job/wheels" --target "$job/site" tripcast
    echo 'cp -a site /tmp && PYTHONPATH=/tmp/site python3 vcan_cpu.py' > "$job/job.sh"
else
    # Release 0.1.0, to upgrade from. Without the project's history, the scenario skips that step.
    if git archive --prefix=0.1.0/ -o "$job/0.1.0.tar" 9981c23; then
        tar -xf "$job/0.1.0.tar" -C "$job"
        PYTHON=.venv/bin/python "$job/0.1.0/deploy/wheels.sh" "$job/0.1.0/wheels" --python-version "$version"
    fi
    echo 'python3 -u scenario.py --systemd' > "$job/job.sh"
fi

touch "$job/job.log"
timeout 3600 qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 1024 -nic none -nodefaults -display none -no-reboot \
    -serial "file:$job/console.log" -serial "file:$job/uart.bin" -kernel "$guest/kernel" -initrd "$guest/initrd" \
    -append "console=ttyS0 quiet panic=-1 mitigations=off" -drive "file=$guest/root.img,format=raw,if=virtio,snapshot=on" \
    -virtfs "local,path=$job,mount_tag=job,security_model=none" < /dev/null &
tail --pid=$! -n +1 -f "$job/job.log"
[ -e "$job/job.status" ] || { echo "The guest did not finish; see $job/console.log" >&2; exit 1; }
exit "$(cat "$job/job.status")"
