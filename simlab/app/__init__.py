"""The window and its shell: everything that is the same in every scene.

Importing this package loads pygame, so the command line and the API do it late.
"""

import os

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

try:
    # The older pygame installs under the same name, and over the files of pygame-ce.
    from pygame import IS_CE, FRect, Window  # noqa: F401
except (ImportError, AttributeError):
    raise SimlabError(
        tr(
            "pygame-ce is missing, or the older pygame has overwritten it. "
            'Run "pip uninstall pygame pygame-ce", then "pip install pygame-ce".'
        )
    ) from None
