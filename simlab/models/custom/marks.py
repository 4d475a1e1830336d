"""What the timeline says of an event at a contact, or of a coordinate's dry friction."""

from simlab.core.mechanics import journal
from simlab.core.mechanics.hybrid import Event
from simlab.core.values.messages import tr
from simlab.models.custom.description import Description
from simlab.models.custom.names import label


def event_of(model: Description, kind: int, index: int) -> Event:
    """`index` counts the contacts, and then the entries of [friction]."""
    names = [*(it.name for it in model.contacts), *(name for name, _ in model.frictions)]
    name = label(names[index])
    labels = {
        journal.IMPACT: tr("Impact ({name})", name=name),
        journal.LANDED: tr("Contact made ({name})", name=name),
        journal.LIFTED: tr("Contact lost ({name})", name=name),
        journal.STUCK: tr("Sticks ({name})", name=name),
        journal.SLIPPED: tr("Slips ({name})", name=name),
    }
    return Event(journal.KINDS[kind], labels[kind])
