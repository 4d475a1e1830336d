"""Models that users write: from a checked description to a `Model` like any other."""

from simlab.models.custom.description import Description
from simlab.models.custom.measures import measures_of
from simlab.models.custom.system import system_class
from simlab.models.model import Model


def model_of(description: Description, source: str) -> Model:
    """It takes milliseconds: nothing is derived before the model is prepared or run."""
    return Model(
        system_class(description),
        measures=measures_of(description),
        source=source,
    )
