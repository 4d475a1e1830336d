"""The choice of a language, which takes effect at once and is remembered."""

from functools import partial

from simlab.app.services import Services
from simlab.core.values.languages import LANGUAGES, current_language, use_language
from simlab.core.values.messages import tr
from simlab.ui.canvas import Point
from simlab.ui.keys import Binding
from simlab.ui.popups import Entry, Menu

LANGUAGE = tr("Language · Langue…")  # for whoever cannot read the language in use


def language_menu(services: Services, corner: Point) -> Menu:
    def choose(code: str) -> None:
        services.configure(language=code)
        use_language(services.settings.spoken)

    def entries() -> list[Entry]:
        follows = services.settings.language == "system"
        named = [
            Binding(f"language {code}", "", name, partial(choose, code), code == current_language())
            for code, name in LANGUAGES.items()
        ]
        system = Binding(
            "language system", "", tr("As the system"), partial(choose, "system"), follows
        )
        return [*named, system, tr("The French was translated by an AI model")]

    return Menu(corner, entries)
