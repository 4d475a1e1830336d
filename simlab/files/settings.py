"""What is remembered between starts, other than the scenes themselves."""

from contextlib import suppress

from simlab.core.platform.atomic import write_text
from simlab.core.values.errors import SimlabError
from simlab.core.values.languages import LANGUAGES, current_language, system_language
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Choice, Configurable, Count, Flag, Number
from simlab.files.document import Document, pairs
from simlab.files.formats import FORMAT
from simlab.files.places import made, state_folder
from simlab.files.tables import CSV_FORMS
from simlab.files.text import read_text


class Settings(Configurable):
    name = "settings"

    theme = Choice("dark", ("dark", "light"), help=tr("Colours of the window"))
    text_size = Number(1, "", (0.8, 2.5), help=tr("Size of the text and the controls"))
    scene = Count(1, "", (1, 9), help=tr("Key of the scene that was open last"))
    language = Choice("system", ("system", *LANGUAGES), help=tr("Language of words and numbers"))
    csv = Choice("auto", ("auto", *CSV_FORMS), help=tr("Separator and decimal mark of a CSV"))
    asks_where = Flag(False, help=tr("Ask where to save"))

    @property
    def csv_form(self) -> str:
        """The key of `CSV_FORMS` that is meant: until one is chosen, that of the window."""
        return current_language() if self.csv == "auto" else self.csv

    @property
    def spoken(self) -> str:
        """The key of `LANGUAGES` that is meant."""
        return system_language() if self.language == "system" else self.language

    @classmethod
    def load(cls) -> "Settings":
        """Whatever can still be read of the saved settings."""
        settings, saved = cls(), {}
        with suppress(SimlabError):
            saved = Document(read_text(state_folder() / "settings.toml"), "settings").data
        for name, value in saved.items():
            with suppress(SimlabError):
                settings = settings.replace({name: value})
        return settings

    def save(self) -> None:
        text = pairs({"format": FORMAT, **self.values})
        write_text(made(state_folder()) / "settings.toml", text)
