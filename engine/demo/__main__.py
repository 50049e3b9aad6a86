"""`python -m engine.demo FOLDER`"""

from argparse import ArgumentParser
from pathlib import Path

from engine.demo.generate import write_demo

parser = ArgumentParser("python -m engine.demo", description="Write the demo's files and answer key.")
parser.add_argument("folder", type=Path, help="where to write them")
try:
    write_demo(parser.parse_args().folder)
except OSError as error:
    parser.error(f"cannot write {error.filename}: {error.strerror}")
