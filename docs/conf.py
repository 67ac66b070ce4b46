"""Settings of the documentation site: sphinx-build -W --keep-going docs build/site"""

from importlib.util import find_spec

import faultflux

project = "faultflux"
release = faultflux.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4  # named as on GitHub, so that one link serves both
highlight_language = "text"
smartquotes = False  # it would turn the -- of an option into a dash

autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give the types in a user's terms
autodoc_mock_imports = [] if find_spec("torch") else ["torch", "safetensors"]
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]  # one list, like the parameters
napoleon_use_rtype = False
default_role = "code"
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"faultflux {release}"
html_show_copyright = False
