"""What import-linter cannot see of the package's layout."""

import ast
import pkgutil
import re
from pathlib import Path

import mixwell

ROOT = Path(__file__).parents[1]
MODULES = [module.name for module in pkgutil.walk_packages(mixwell.__path__, "mixwell.")]


def test_no_module_reaches_upward_through_the_top_package():
    allowed = {"_core"} | {name.split(".")[1] for name in MODULES}
    for path in ROOT.glob("src/mixwell/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module == "mixwell":
                assert {alias.name for alias in node.names} <= allowed, path
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("mixwell") for alias in node.names), path


def test_the_api_reference_lists_exactly_the_modules_without_an_underscore():
    listed = re.findall(r"^::: (\S+)", (ROOT / "docs" / "api.md").read_text("utf-8"), re.MULTILINE)
    assert set(listed) == {"mixwell", *(name for name in MODULES if "._" not in name)}
