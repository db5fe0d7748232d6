"""The entry point of every command."""

import os
import sys
from importlib import import_module

from backend.jobs.starting import importing

_COMMANDS = {
    "serve": "Run the site and its workers.",
    "work": "Run more workers for a site.",
    "backup": "Copy everything that is stored, even while the site runs.",
    "restore": "Put a backup into an empty home and database.",
    "checkdata": "Name every stored file that is damaged or missing.",
    "token": "Print an API token for a user.",
    "prepare": "Build a setup's cortex and fit its decoders, or mend them.",
    "addsetup": "Define a setup of your own.",
    "simulate": "Turn LED patterns into activity maps.",
    "play": "Turn a film of light or a pulse train into a film of activity.",
    "light": "Give a pattern's power, heat and warming, and its flux at each cell.",
    "see": "Turn pictures, gratings or a film into activity maps, by natural vision.",
    "decode": "Turn target maps into LED patterns.",
    "dataset": "Simulate pairs of a pattern and its map, or resume doing so.",
    "importdataset": "Store the thesis's stimuli and activity as a dataset.",
    "train": "Train a decoder, or resume doing so.",
    "record": "Record virtual electrodes under clouds, or resume doing so.",
    "importrecording": "Store a lab's stimulus frames and spike counts as a recording.",
    "trainencoder": "Train an encoder on recordings, or resume doing so.",
    "pathway": "Fit a setup's predictor and reader, and the encoder that they need.",
    "encode": "Turn pictures into target maps, with no simulation.",
    "perceive": "Read activity maps as pictures.",
    "convert": "Read a file as the upload form does.",
    "doctor": "Try the lab's Mozaik, and say what is wrong with it.",
    "importmodel": "Store a Mozaik model as a setup.",
    "importdatastore": "Store a Mozaik datastore as a dataset or as targets.",
    "changepassword": "Set a member's password, and end their logins and tokens.",
}


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print("usage: optoscribe COMMAND [--help]\n")
        print("\n".join(f"  {name:<17}{purpose}" for name, purpose in _COMMANDS.items()))
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "backend.settings"
    # PyTorch's idle threads spin. Keep that short, since the engine needs the same cores. Training
    # gains from a little, but in the web server even that doubles the time of a quick decode.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ["GOMP_SPINCOUNT"] = "0" if sys.argv[1] in ("serve", "web") else "20000"
    # Huge pages halve the time of a training step that allocates large gradients.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    with importing():
        import django
        from django.core.exceptions import ImproperlyConfigured
        from django.core.management import execute_from_command_line

        try:
            import_module("backend.settings")
        except (ImproperlyConfigured, ValueError, OSError) as error:
            sys.exit(f"The settings cannot be used: {error}")
        django.setup()
        import_module("backend.management.base")
    execute_from_command_line(["optoscribe", *sys.argv[1:]])
