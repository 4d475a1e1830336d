"""A tally of the tools that the monkey has used, and a fence round its folder."""

import contextlib
from collections import Counter
from functools import cache

import pytest

from simlab.app import browser, browser_open, browser_save
from simlab.app.commands import Commands
from simlab.app.views import View
from simlab.core.compiler.cache import cache_folder
from simlab.core.platform import atomic
from simlab.core.values.errors import SimlabError
from simlab.core.values.languages import LANGUAGES, current_language
from simlab.files.folders import absolute
from simlab.files.places import documents
from simlab.models.catalogue import MODELS
from simlab.studies.catalogue import SHARED_STUDIES
from simlab.ui.keys import declared_keys
from simlab.ui.popups import Popup

SUFFIXES = (".toml", ".csv", ".png", ".svg", ".pdf", ".gif", ".mp4", ".tex", ".py")
RESULTS = {
    "a model file": lambda tab: tab.player.setup.model.source,
    "an exercise": lambda tab: tab.player.setup.hidden,
    "notebook rows": lambda tab: tab.player.setup.notebook.rows,
    "a notebook's fit": lambda tab: (it := getattr(tab.view, "analysis", None)) and it.results,
    "a fit to data": lambda tab: getattr(tab.view, "fit", None),
    "a plan": lambda tab: (it := getattr(tab.scene, "planner", None)) and it.found,
    "a plan played": lambda tab: (it := getattr(tab.scene, "planner", None)) and it.played,
    "a sampled loop": lambda tab: tab.player.simulation.system.values.get("sample_time"),
    "a controller in Python": lambda tab: tab.player.controller,
}


def kinds_of(base):
    """Its subclasses, at any depth."""
    return [it for child in base.__subclasses__() for it in (child, *kinds_of(child))]


@cache
def tools():
    """They are read from the code, so a new command, dialog, view or study is asked for at once."""
    studies = [*SHARED_STUDIES, *(it for model in MODELS.values() for it in model.studies)]
    return {
        *(f"command {it}" for it in declared_keys(Commands)),
        *(f"dialog {it.__name__}" for it in kinds_of(Popup) if it is not browser.Browser),
        *(f"view {it.__name__}" for it in kinds_of(View)),
        *(f"study {it.name}" for it in studies),
        *(f"file {it}" for it in SUFFIXES),
        *(f"language {it}" for it in LANGUAGES),
        *(f"result {it}" for it in RESULTS),
    }


@cache
def homes_of_studies():
    """For each study, the scenes and presets that offer it."""
    homes = {}
    for scene, model in MODELS.items():
        for preset in (None, *model.presets):
            for name in model.studies_for(model.build(preset)):
                homes.setdefault(name, []).append((scene, preset))
    return homes


class Tally(Counter):
    """How many times each tool was taken up."""

    _in_use = frozenset()

    @property
    def missed(self):
        return sorted(tools() - set(self))

    def look(self, shell):
        tab, popup = shell.tabs.current, shell.services.popup
        now = {f"language {current_language()}"}
        now |= {f"result {name}" for name, has in RESULTS.items() if has(tab)}
        if popup:
            now.add(f"dialog {type(popup).__name__}")
        if tab.view:
            now.add(f"view {type(tab.view).__name__}")
            if tab.view.report and hasattr(tab.view, "study"):
                now.add(f"study {tab.view.name}")
        self.update(now - self._in_use)
        self._in_use = now

    @contextlib.contextmanager
    def counting(self, commands):
        """Commands as they run, and files as they are finished."""

        def counted(name, run):
            def command():
                self[f"command {name}"] += 1
                run()

            return command

        def replace(target, draft, replace=atomic._replace):
            replace(target, draft)
            if not {".state", cache_folder().name}.intersection(target.parts):
                self[f"file {target.suffix}"] += 1

        with pytest.MonkeyPatch.context() as patch:
            for name in declared_keys(Commands):
                patch.setattr(commands, name, counted(name, getattr(commands, name)))
            patch.setattr(atomic, "_replace", replace)
            yield


@contextlib.contextmanager
def fenced(folder):
    """The file browser cannot leave `folder`. Listing or writing anywhere else is a fault."""
    folder, go, typed_path = folder.resolve(), browser.Browser.go, browser.typed_path

    def is_inside(path):
        return absolute(path).resolve().is_relative_to(folder)

    def typed_inside(text, start):
        # By its letters alone: a path that leads out is not even looked up.
        if not (path := typed_path(text, start)).is_relative_to(folder):
            raise SimlabError("that is outside the monkey's folder.")
        return path

    def checked(use):
        def use_inside(path, *rest):
            assert is_inside(path) or path.is_relative_to(cache_folder()), f"strayed to {path}"
            return use(path, *rest)

        return use_inside

    assert is_inside(documents())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(browser, "usual_places", lambda: {documents(): "Simlab", folder: "Monkey"})
        for module in (browser, browser_open, browser_save):
            patch.setattr(module, "typed_path", typed_inside)
        patch.setattr(browser.Browser, "go", lambda it, to: go(it, to if is_inside(to) else folder))
        for module in (browser, browser_open):
            patch.setattr(module, "contents", checked(module.contents))
        patch.setattr(atomic, "check_writable", checked(atomic.check_writable))
        yield
