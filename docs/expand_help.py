"""Lets the API reference, which reads the source, show the help with its shared paragraphs."""

import inspect

import griffe


class ExpandHelp(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if any("shared_help" in str(each.value) for each in getattr(obj, "decorators", ())):
            obj.docstring.value = inspect.getdoc(griffe.dynamic_import(obj.path))
