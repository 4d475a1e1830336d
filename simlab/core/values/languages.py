"""The languages that Simlab speaks."""

LANGUAGES = {"en": "English", "fr": "Français"}
