"""The operating system's window: its size, its pixel density, and the canvas that fills it."""

import os
import sys

import pygame

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.ui.canvas import Canvas, Point
from simlab.ui.painter import MASKS
from simlab.ui.theme import THEMES, Theme

_USUAL_SIZE = (1200, 800)
_BARS = 140  # what a title bar and a task bar or dock may take from a window in mid-screen
_LEAST_ROOM = (880, 500)  # logical units that the layout needs; text grows no further than that
_ROOMY = (1600, 1000)  # in a larger window, everything grows with it


class Window:
    def __init__(self, size: tuple[int, int] | None = None, unseen: bool = False) -> None:
        """With `unseen`, it may do without a display."""
        # Only the display and fonts: a machine without a sound card must start too.
        os.environ.setdefault("SDL_WINDOWS_DPI_SCALING", "1")
        os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")
        os.environ.setdefault("SDL_MAC_CTRL_CLICK_EMULATE_RIGHT_CLICK", "1")
        no_display = SimlabError(
            tr('there is no display to open a window on. Use "simlab run" to compute without one.')
        )
        named = any(map(os.environ.get, ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY")))
        if sys.platform == "linux" and not named:  # SDL's own search would print its complaints
            if not unseen:
                raise no_display
            os.environ["SDL_VIDEODRIVER"] = "dummy"
        try:
            pygame.display.init()
            pygame.font.init()
            blind = pygame.display.get_driver() in ("offscreen", "dummy", "evdev")
            if blind and not unseen and not os.environ.get("SDL_VIDEODRIVER"):
                raise no_display
            if pygame.display.get_driver() == "x11":
                # Else each frame goes through OpenGL, which takes 10 ms without a graphics card.
                os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
            wanted = size or _USUAL_SIZE
            size = wanted if size or blind else _fitted(wanted)
            self.handle = pygame.Window("Simlab", size, resizable=True, allow_high_dpi=True)
        except pygame.error:
            raise no_display from None
        self.handle.minimum_size = min(size[0], 640), min(size[1], 400)
        if size != wanted:
            self.handle.maximize()  # only the system knows just where its bars are
        self.handle.set_icon(_icon())
        pygame.key.set_repeat(350, 40)
        pygame.key.start_text_input()
        self.full_screen = self._direct = False
        self.canvas = Canvas((1, 1), 1, THEMES["dark"])

    def fit(self, theme: Theme, text_size: float) -> Canvas:
        """The canvas for the window as it is now."""
        surface = self.handle.get_surface()
        pixels, density = surface.get_size(), _density(self.handle)
        natural = max(density, min(pixels[0] / _ROOMY[0], pixels[1] / _ROOMY[1]))
        scale = min(natural * text_size, pixels[0] / _LEAST_ROOM[0], pixels[1] / _LEAST_ROOM[1])
        scale = max(scale, 0.4)
        # Nearly every screen's pixels are the painter's, so it paints on the window itself.
        self._direct = surface.get_bytesize() == 4 and surface.get_masks() == MASKS
        replaced = self._direct and surface is not self.canvas.painter.surface
        if replaced or (pixels, scale) != (self.canvas.size, self.canvas.scale):
            self.canvas = Canvas(surface if self._direct else pixels, scale, theme)
        self.canvas.theme = theme
        return self.canvas

    def logical(self, position: Point) -> Point:
        """Where on the canvas an event's position is."""
        factor = self.canvas.rect.width / max(self.handle.size[0], 1)
        return position[0] * factor, position[1] * factor

    def present(self) -> None:
        patches = self.canvas.paint()
        if not self._direct:
            self.handle.get_surface().blits(
                [(self.canvas.painter.surface, it, it) for it in patches]
            )
        if patches:
            self.handle.flip()

    def toggle_full_screen(self) -> None:
        self.full_screen = not self.full_screen
        if self.full_screen:
            self.handle.set_fullscreen(desktop=True)
        else:
            self.handle.set_windowed()

    def close(self) -> None:
        self.handle.destroy()
        pygame.display.quit()


def _density(handle: pygame.Window) -> float:
    """Pixels to a point, the unit of a window's size."""
    return handle.get_surface().get_width() / max(handle.size[0], 1)


def _fitted(size: tuple[int, int]) -> tuple[int, int]:
    """No larger than the desktop has room for."""
    (width, height), density = pygame.display.get_desktop_sizes()[0], 1.0
    if pygame.display.get_driver() == "windows":  # there alone, the desktop is given in pixels
        probe = pygame.Window(hidden=True, allow_high_dpi=True)
        density = _density(probe)
        probe.destroy()
    return min(size[0], int(width / density) - _BARS), min(size[1], int(height / density) - _BARS)


def _icon() -> pygame.Surface:
    theme, icon = THEMES["dark"], pygame.Surface((256, 256), pygame.SRCALPHA)
    joints = [(96, 44), (164, 124), (96, 196)]
    pygame.draw.rect(icon, theme.panel, icon.get_rect(), border_radius=52)
    pygame.draw.lines(icon, theme.text, False, joints, 14)
    for joint, hue, radius in zip(joints, ("grey", "blue", "orange"), (16, 34, 34), strict=True):
        pygame.draw.circle(icon, theme.rgb(hue), joint, radius)  # type: ignore[arg-type]
    return pygame.transform.smoothscale(icon, (64, 64))
