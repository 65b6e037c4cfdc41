#!/bin/sh
# Brings a CAN interface up with the BITRATE and LISTEN_ONLY of the environment. tripcast-can@.service runs it.
# Each setting has a command of its own, as the kernel fails a whole command for one that the driver lacks.
set -eu
interface=${1:?usage: BITRATE=N LISTEN_ONLY=on|off $0 INTERFACE}
conf=/etc/tripcast/$interface.conf

fail() { echo "$interface stays down: $1" >&2; exit 2; }
configure() { ip link set "$interface" type can "$@"; }

ip link set "$interface" down

case ${BITRATE:-} in
    '' | 0* | *[!0-9]*) fail "BITRATE must be the bus's bit/s, as in 250000; correct $conf" ;;
esac
configure bitrate "$BITRATE" || fail "its driver does not take $BITRATE bit/s; correct $conf"

case ${LISTEN_ONLY:-} in
    on) configure listen-only on ||
        fail "its driver has no listen-only mode; if it may acknowledge frames, set LISTEN_ONLY=off in $conf" ;;
    off) configure listen-only off 2>/dev/null || true ;;  # a driver without the mode may refuse even this
    *) fail "LISTEN_ONLY must be on or off; correct $conf" ;;
esac

# gs_usb (candleLight), slcan and can327 refuse this.
configure restart-ms 1000 2>/dev/null ||
    echo "$interface: the kernel cannot restart this adapter after bus-off, so that is left to the adapter"

ip link set "$interface" up
