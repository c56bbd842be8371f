#!/usr/bin/env python3
"""Usage: check.py SOCKET FILE

Prints the verdict of each goal, and exits 0 on a pass, 1 on a failed gate and 2 otherwise.
"""

import json
import os
import socket
import sys
from typing import Any


def call(address: str, method: str, params: dict[str, Any]) -> Any:
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(json.dumps(request).encode() + b"\n")
        reply = json.loads(connection.makefile("rb").readline())
    if "error" in reply:
        raise ValueError(reply["error"]["message"])
    return reply["result"]


def main() -> int:
    try:
        address, path = sys.argv[1:]
        report = call(address, "check", {"path": path, "cwd": os.getcwd()})
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return 2
    for goal in report["goals"]:
        words = [goal["declaration_id"], goal["kind"], goal["verdict"]]
        if goal["counterexample"]:
            words.append(goal["counterexample"]["call"])
        print(*words)
    if report["incomplete"]:
        return 2
    return 0 if report["ci_status"] == "pass" else 1


if __name__ == "__main__":
    sys.exit(main())
