#!/bin/sh
# Installs, upgrades, rolls back or removes the tripcast service. Configuration and recordings are always kept.
set -eu
usage="usage: $0 [--wheels FOLDER] [--system-numpy] | --rollback | --remove"
deploy=$(dirname "$(realpath "$0")")
home=/opt/tripcast
units=/etc/systemd/system
config=/etc/tripcast/tripcast.toml

fail() { echo "install.sh: $1" >&2; exit 2; }

# Each release is a virtual environment with its own units. Two links name the one in use and the one before.
activate() {
    STATE_DIRECTORY=/var/lib/tripcast "$1/bin/tripcast" run --config $config --check ||
        fail "that release does not accept $config, so nothing was changed"
    before=$(readlink $home/current) || before=
    ln -sfn "$1" $home/next
    mv -T $home/next $home/current
    [ -z "$before" ] || ln -sfn "$before" $home/previous
    ln -sf $home/current/bin/tripcast /usr/local/bin/tripcast
    cp "$1"/deploy/*.service $units/
    systemctl daemon-reload
    systemctl enable --quiet tripcast
    systemctl restart tripcast || fail "the service did not start; see 'journalctl -u tripcast', or run: $0 --rollback"
}

prune() {
    for release in "$home"/release-*; do
        [ "$release" = "$(readlink $home/current)" ] || [ "$release" = "$(readlink $home/previous)" ] || rm -rf "$release"
    done
}

install_release() {
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "Python 3.11 or newer is needed"
    mkdir -p $home
    trap prune EXIT
    new=$(mktemp -d "$home/release-$(date +%Y%m%d)-XXXX")
    chmod 755 "$new"
    python3 -m venv ${system_numpy:+--system-site-packages} "$new"
    cp -r "$deploy" "$new/deploy"
    [ -z "$system_numpy" ] || sed -i /^numpy/d "$new/deploy/requirements.txt"
    if [ -n "$wheels" ]; then
        set -- --no-index --find-links "$wheels" "$wheels"/tripcast-*.whl
    else
        set -- "$deploy/.."
    fi
    "$new/bin/pip" install --quiet --disable-pip-version-check --constraint "$new/deploy/requirements.txt" "$@"
    [ -e $config ] || install -D -m 644 "$deploy/tripcast.toml" $config
    sync
    activate "$new"
}

remove() {
    systemctl disable --quiet --now tripcast || true
    find $units -name 'tripcast*.service' -delete
    rm -rf $home /usr/local/bin/tripcast
    systemctl daemon-reload
    echo "Removed. /etc/tripcast and /var/lib/tripcast are kept."
}

action=install_release wheels= system_numpy=
while [ $# -gt 0 ]; do
    case $1 in
        --wheels) [ -d "${2:-}" ] || fail "--wheels needs a folder made by wheels.sh"; wheels=$2; shift ;;
        --system-numpy) system_numpy=yes ;;
        --rollback) action=rollback ;;
        --remove) action=remove ;;
        --help) echo "$usage"; exit ;;
        *) fail "$usage" ;;
    esac
    shift
done
[ "$(id -u)" = 0 ] || fail "run this as root"
umask 022
case $action in
    rollback) [ -e $home/previous ] || fail "there is no earlier release"; activate "$(readlink $home/previous)" ;;
    *) $action ;;
esac
