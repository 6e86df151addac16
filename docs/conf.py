"""Sphinx's settings. No extension here fetches anything, when building or when reading."""

import inspect

import clustergauge

project = html_title = "clustergauge"
release = clustergauge.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_show_copyright = False
smartquotes = False  # which would turn a flag's two hyphens into a dash
myst_heading_anchors = 3

default_role = "literal"
autodoc_class_signature = "separated"  # results are returned, never constructed
autodoc_default_options = {"members": True, "exclude-members": "__init__, __new__"}
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented"
napoleon_use_ivar = True

MEASURES = {measure.name for measure in clustergauge.list_measures()}


def skip_member(app, owner, name, member, skip, options):
    """`automodule` lists only the measures, and a class only its methods beside its docstring."""
    wanted = name in MEASURES if owner == "module" else inspect.isfunction(member)
    return skip or not wanted


def setup(app):
    app.connect("autodoc-skip-member", skip_member)
