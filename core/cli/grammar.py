"""The command line's parser."""

from argparse import ArgumentParser

from .commands import collage, demo, imagination, painting, render
from .options import Parser


def parser() -> ArgumentParser:
    root = Parser(prog="atelier", description="Paintings and collages made of marks.")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for group in (demo, painting, imagination, collage, render):
        group.register(commands)
    return root
