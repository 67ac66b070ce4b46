"""Follows tutorial.md in an empty folder, and renews the output and the pictures that it shows.

python docs/follow_tutorial.py
"""

import contextlib
import io
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

PAGE = Path(__file__).resolve().with_name("tutorial.md")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
WIDTHS = {"field.png": 1000, "currents.png": 900}  # pixels


def follow(page):
    """Do the steps here, and return the page with a step's output in the `text` block after it."""
    namespace, printed = {}, ""

    def step(block):
        nonlocal printed
        language, text = block.groups()
        if language == "text":
            return f"```text\n{printed}```"
        if language == "toml":
            Path("study.toml").write_text(text, "utf-8")
        elif language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(text, namespace)
            printed = output.getvalue()
        elif text.startswith("faultflux "):
            printed = subprocess.check_output([sys.executable, "-m", *shlex.split(text)], text=True)
        return block[0]

    return BLOCK.sub(step, page)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        PAGE.write_text(follow(PAGE.read_text("utf-8")), "utf-8")
        for name, width in WIDTHS.items():
            picture = Image.open(name).convert("RGB")
            picture.thumbnail((width, width))
            picture.quantize().save(PAGE.parent / "images" / f"tutorial-{name}", optimize=True)
