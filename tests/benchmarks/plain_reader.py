"""The usual way to get speed from a log: python-can's reader, an identifier check, and cantools."""

import sys

import can
import cantools

if __name__ == "__main__":
    log, dbc, name = sys.argv[1:]
    message = cantools.database.load_file(dbc).get_message_by_name(name)
    identifier, speeds = message.frame_id, {}
    for frame in can.LogReader(log):
        if frame.arbitration_id == identifier:
            speeds[int(frame.timestamp)] = message.decode(frame.data)
    print(len(speeds))
