"""Every public name of the package."""

import importlib
import pkgutil

import mixwell

MODULES = [mixwell] + [
    importlib.import_module(module.name)
    for module in pkgutil.walk_packages(mixwell.__path__, "mixwell.")
    if "._" not in module.name
]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in module.__all__
}
