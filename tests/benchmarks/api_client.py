"""Starts the API, runs two files through it, and prints what it read back: api_client.py TIEOUT A B"""

import json
import socket
import subprocess
import sys

tieout, a, b = sys.argv[1:]
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]


def curl(path, *options):
    command = [
        "curl",
        "--silent",
        "--fail-with-body",
        "--noproxy",
        "*",
        *options,
        f"http://127.0.0.1:{port}{path}",
    ]
    return json.loads(subprocess.check_output(command))


serving = [tieout, "serve", "--port", str(port)]
with subprocess.Popen(serving, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
    try:
        server.stderr.readline()  # It says so once it is listening.
        run = curl("/runs?rule_set=bench", "--form", f"a=@{a}", "--form", f"b=@{b}")["id"]
        print(
            json.dumps({"summary": curl(f"/runs/{run}")["summary"], "page": curl(f"/runs/{run}/exceptions")})
        )
    finally:
        server.terminate()
