"""The pages of the manual, and the code in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def python_blocks(page):
    """List a page's blocks of Python, each after blank lines that keep its line numbers."""
    text = page.read_text("utf-8")
    return ["\n" * text.count("\n", 0, each.start(1)) + each[1] for each in _BLOCK.finditer(text)]


PAGES = list(filter(python_blocks, [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]))
