"""Runs the stress suite with mounts of its own, so that nobody else sees its small disks and none is left."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

OWN_MOUNTS = ["unshare", "--mount", *(["--map-current-user", "--keep-caps"] if os.geteuid() else [])]

is_allowed = shutil.which("unshare") and not subprocess.run([*OWN_MOUNTS, "true"]).returncode
command = [*(OWN_MOUNTS if is_allowed else []), sys.executable, "-m", "pytest", str(Path(__file__).parent)]
os.execvp(command[0], [*command, *sys.argv[1:]])
