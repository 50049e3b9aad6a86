"""Real servers that a test starts on loopback, and stops."""

import getpass
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

PATIENCE_SECONDS = 60


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(holds, awaited):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {PATIENCE_SECONDS} s for {awaited}.")
        time.sleep(0.02)


def _listens(server, port, log):
    if server.poll() is not None:
        raise RuntimeError(f"The server did not start:\n{log.read_text()}")
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, port, log, **options):
    with log.open("w") as printed:
        server = subprocess.Popen(list(map(str, command)), stdout=printed, stderr=printed, **options)
    try:
        wait_until(lambda: _listens(server, port, log), f"the server that writes {log}")
        yield
    finally:
        server.kill()
        server.wait()


@contextmanager
def api_server(store_url, folder, *options):
    port, tieout = free_port(), Path(sys.executable).with_name("tieout")
    with running([tieout, "serve", "--port", port, "--db", store_url, *options], port, folder / "api.log"):
        yield f"http://127.0.0.1:{port}"
    assert "Traceback" not in (log := (folder / "api.log").read_text()), log


@contextmanager
def sftp_server(sshd, folder, passphrase):
    """OpenSSH, with keys made for the occasion. It gives a job's `sftp`."""
    for name, phrase in (("host", ""), ("client", passphrase)):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", phrase, "-f", folder / name], check=True
        )
    fingerprint = subprocess.check_output(["ssh-keygen", "-l", "-f", folder / "host.pub"], text=True).split()[
        1
    ]
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # As root it will not start without this.
    port = free_port()
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/client.pub\n"
        "StrictModes no\nPidFile none\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        "Subsystem sftp internal-sftp\nForceCommand internal-sftp\nDisableForwarding yes\n"
    )
    with running([sshd, "-D", "-e", "-f", folder / "sshd_config"], port, folder / "sshd.log"):
        yield {
            "host": "127.0.0.1",
            "port": port,
            "user": getpass.getuser(),
            "host_key": fingerprint,
            "key_file": str(folder / "client"),
        }


@contextmanager
def webhook(status=200):
    """Gives its address, and the list of bodies that it has been sent."""
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hook-secret", received
        finally:
            server.shutdown()
