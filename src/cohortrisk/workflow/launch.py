"""Start a job: `python -IS launch.py SCRIPT ARGUMENT...`. Only the standard library is at hand.

The job is forked from the run's preloader if it has one, and is otherwise a Python of its own.
"""

import json
import os
import socket
import sys

ADDRESS = "COHORTRISK_PRELOADER"


def launch(command: list[str]) -> int:
    with socket.socket(socket.AF_UNIX) as connection:
        if connection.connect_ex(os.environ.get(ADDRESS, os.devnull)):
            os.execv(sys.executable, [sys.executable, *command])
        socket.send_fds(connection, [b"\n"], [0, 1, 2])
        connection.sendall(json.dumps([command, dict(os.environ)]).encode() + b"\n")
        # A job that is killed sends no status.
        return ord(connection.recv(1) or b"\1")


if __name__ == "__main__":
    sys.exit(launch(sys.argv[1:]))
