"""MkDocs hooks that lay the site out as the repository is, so that its links work in both.

The README's table of pages is the site's menu, and each public package gets a reference page.
"""

import inspect
import re
from importlib import import_module
from pathlib import Path

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
CONTENT = ("README.md", "CHANGELOG.md", "LICENSE", "docs/*.md", "docs/*.svg", "bench/README.md")
LINKED = ("examples/*.py", "bench/figures.sh", ".github/workflows/*.yml")
# streamparse.ijson has ijson's own interface, which ijson documents.
PACKAGES = ("", ".arrow", ".aws", ".benchkit", ".dask", ".kube", ".openapi")
REFERENCE = {f"reference/streamparse{name}.md": f"streamparse{name}" for name in PACKAGES}


def paths(*patterns):
    return [str(p.relative_to(ROOT)) for pattern in patterns for p in sorted(ROOT.glob(pattern))]


def on_config(config):
    readme = (ROOT / "README.md").read_text("utf-8")
    listed = re.findall(r"^\| \[.+?\]\((docs/[\w-]+\.md)\)", readme, re.MULTILINE)
    config.nav = [
        {"Start here": "README.md"},
        {"Manual": list(dict.fromkeys(listed + paths("docs/*.md")))},
        {"API reference": [{package: page} for page, package in REFERENCE.items()]},
        {"Project": ["CHANGELOG.md", {"Scenarios": "bench/README.md"}]},
    ]


def on_files(files, config):
    theme = [file for file in files if file.src_dir != config.docs_dir]
    ours = [File(path, str(ROOT), config.site_dir, False) for path in paths(*CONTENT, *LINKED)]
    reference = [
        File.generated(config, page, content=reference_page(package))
        for page, package in REFERENCE.items()
    ]
    return Files(theme + ours + reference)


def reference_page(package):
    """Every name in `__all__`. One that mkdocstrings cannot find fails the build."""
    module = import_module(package)
    sections = {"Functions": [], "Classes": [], "Errors and warnings": [], "Other names": []}
    for name in module.__all__:
        value = getattr(module, name)
        entry = f"::: {package}.{name}"
        # mkdocstrings reads only our source, so another library's class is named, not described.
        if inspect.isclass(value) and not value.__module__.startswith("streamparse"):
            entry = f"### `{name}`\n\nThis is `{value.__module__}.{value.__name__}`."
        sections[section_of(value)].append(entry)
    parts = [f"# {package}", inspect.getdoc(module)]
    for title, entries in sections.items():
        parts += [f"## {title}", *entries] if entries else []
    return "\n\n".join(parts)


def section_of(value):
    if inspect.isclass(value):
        return "Errors and warnings" if issubclass(value, Exception) else "Classes"
    return "Functions" if inspect.isfunction(value) else "Other names"
