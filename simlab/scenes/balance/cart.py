"""The cart on its track, and the hand that pushes it."""

import math

import numpy as np
from pygame import FRect as Rect

from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known, optional
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.models.balance.causes import HIT_THE_END
from simlab.models.balance.signals import LINK_HUES
from simlab.models.balance.system import Balance
from simlab.models.common import GRAVITY
from simlab.scenes.control import ControlledScene
from simlab.scenes.drawing import (
    draw_banner,
    draw_bob,
    draw_hatching,
    draw_hollow_bob,
    draw_spring,
    nearest,
)
from simlab.scenes.hand import GRIP
from simlab.ui.camera import Camera, round_step
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.gui import Gesture, Gui
from simlab.ui.widgets import button

# Sizes on screen. The hinge is at y = 0, on top of the cart.
_HALF_WIDTH, _HEIGHT, _WHEEL, _BUFFER = 30, 22, 6, 16
_RAIL = _HEIGHT + _WHEEL + 2
_ABOVE, _BELOW = 36, 128  # free above the top bob, and below the hinge for the scale and gauge
_BELOW_HANGING = 52  # free below the lowest bob, for the gauge
_EASING = 0.1  # of the view, in a frame
_WEIGHT_DRAG = 110.0  # a drag this long pushes a body with its own weight
_GAUGE = 80  # half its width
_USUAL_CART, _USUAL_BOB = 1.2, 0.2  # kg: what a hand expects where the masses are hidden
_NOTICE = 1.5  # s for which a knock on the buffer stays in view


class CartView:
    def __init__(self, scene: ControlledScene[Balance]) -> None:
        self._scene = scene
        self._depth = 0.0  # the share of the links' length that is in view below the hinge

    def update(self) -> None:
        """The view makes room for links that hang, or that may be about to."""
        scene, system, state = self._scene, self._scene.actual, self._scene.state
        leans = max(map(abs, state[system.layout.positions][1:].tolist())) > math.pi / 2
        is_down = system.fault(state) or (leans and self.joints(state)[:, 1].min() < 0)
        wanted = bool(is_down or system.is_following(state) or scene.planner.is_active)
        moves = scene.player.playing or scene.is_animated
        self._depth += (wanted - self._depth) * (_EASING if moves else 1)

    def fit(self, area: Rect) -> Camera:
        system = self._scene.actual
        room = area.inflate(-2 * (_HALF_WIDTH + _BUFFER + 16), -_ABOVE - _BELOW)
        room.top = area.top + _ABOVE
        across, height = (-system.edge, system.edge), sum(system.length)
        up = Camera.fitting(room, across, (0, height))
        room.height += _BELOW - _BELOW_HANGING
        down, share = Camera.fitting(room, across, (-height, height)), self._depth
        y = up.origin[1] + share * (down.origin[1] - up.origin[1])
        return Camera((up.origin[0], y), up.scale + share * (down.scale - up.scale))

    def joints(self, state: Array) -> Array:
        """The hinge and then each bob, in metres."""
        return places_at(self._scene.actual, self._scene.t, state)[0]

    def handles(self) -> Array:
        """What can be dragged, on screen: the cart, each link's end, and last the set point."""
        scene = self._scene
        points = scene.camera.points([*scene.places.tolist(), (scene.actual.goal, 0)])
        points[0, 1] += _HEIGHT / 2
        points[-1, 1] += _RAIL + 34
        return points

    def _handle_at(self, point: Point | None, handles: Array) -> int | None:
        reach = [_HALF_WIDTH + 6, *(it + GRIP for it in self._radii()), 22]
        return nearest(handles, point, reach) if point else None

    def _radii(self) -> list[float]:
        masses = (self.felt_mass(bob + 1) for bob in range(self._scene.system.order))
        return [min(max(22 * math.cbrt(it), 6), 24) for it in masses]

    def felt_mass(self, body: int) -> float:
        """That by which a push is dosed and a bob is sized. The cart carries its bobs."""
        system = self._scene.system
        if body:
            return known(lambda: system.mass[body - 1], _USUAL_BOB)
        return known(lambda: system.total_mass, _USUAL_CART)

    # The hand.

    def press(self, point: Point) -> Gesture | None:
        scene, body = self._scene, self._handle_at(point, self.handles())
        player, system = scene.player, scene.actual
        if body is None:
            return None
        if body > system.order:
            player.setup.check_free({"set_point": 0})
            slip = self.handles()[-1, 0] - point[0]
            return Gesture(
                lambda to: self.aim_at(scene.camera.world((to[0] + slip, 0))[0], True),
                player.settle,
            )
        weight = self._weight(body)

        def push(to: Point) -> None:
            """The force grows as the square of the drag, so that it can be gentle or brutal."""
            drag = (to[0] - point[0]) / _WEIGHT_DRAG
            player.act("push", body, weight * drag * min(abs(drag), 10))
            player.playing = True

        def let_go() -> None:
            if player.simulation.state[scene.actual.layout.push]:
                player.act("release")

        return Gesture(push, let_go)

    def _weight(self, body: int) -> float:
        """On Earth, so that a hand still pushes where there is no gravity."""
        return GRAVITY["Earth"] * self.felt_mass(body)

    def stand_up(self) -> None:
        self._scene.player.act("stand")
        self._scene.player.playing = True

    @property
    def farthest(self) -> float:
        """For a goal: not so near the end that the least overshoot hits it."""
        return known(lambda: 0.9 * self._scene.system.edge, math.inf)

    def aim_at(self, x: float, sliding: bool = False) -> None:
        farthest = self.farthest
        self._scene.player.set({"set_point": round(min(max(x, -farthest), farthest), 3)}, sliding)

    # The drawing.

    def draw(self, gui: Gui, area: Rect) -> None:
        scene, canvas = self._scene, gui.canvas
        system, state, handles = scene.actual, scene.state, self.handles()
        body, force = state[[system.layout.body, system.layout.push]]
        lit = int(body) if force else self._handle_at(gui.pointer_in("stage"), handles)
        x, is_aimed = float(state[system.layout.positions][0]), lit == system.order + 1

        def draw_scenery() -> None:
            self._draw_track(canvas, area, x)
            self._draw_set_point(canvas, handles[-1], is_aimed)

        shows = (
            system,
            scene.camera,
            area,
            abs(x) > system.edge and x,
            is_aimed,
            self._depth < 0.5,
        )
        canvas.kept("track", shows, draw_scenery)
        if system.companion and not force:
            self._draw_prediction(canvas, system.companion_state(state))
        self._draw_cart(canvas, scene.camera.points(scene.places), lit)
        with optional():
            self._draw_gauge(canvas, (area.centerx, area.bottom - 26), handles[0])
        with optional():
            self._draw_disturbance(canvas, handles[0])
        if force:
            self._draw_push(canvas, handles[int(body)], int(body), force)
        self._draw_news(gui, area)

    def _draw_track(self, canvas: Canvas, area: Rect, x: float) -> None:
        camera, edge, theme = self._scene.camera, self._scene.actual.edge, canvas.theme
        y, ends = camera.origin[1] + _RAIL, []
        for side in (-1, 1):
            wall = camera.at(side * edge, 0)[0] + side * (_HALF_WIDTH + _BUFFER)
            squeeze = min(max(side * x - edge, 0) * camera.scale, _BUFFER - 2)
            tip, level = wall - side * (_BUFFER - squeeze), y - _RAIL + _HEIGHT / 2
            colour = theme.rgb("red" if squeeze else theme.muted)
            draw_spring(canvas, (wall, level), (tip, level), colour, 5, 3)
            draw_hatching(canvas, *[(wall, y), (wall, y - _RAIL - 10)][::side])
            ends.append((wall, y))
        canvas.line(ends, theme.muted, 2)
        step = round_step(60 / camera.scale)
        left, right = (camera.world((it, 0))[0] for it in (area.left, area.right))
        for k in range(math.ceil(max(left, -edge) / step), math.floor(min(right, edge) / step) + 1):
            at = camera.at(k * step, 0)[0]
            canvas.line([(at, y), (at, y + 5)], theme.muted, 1)
            canvas.text(format_quantity(k * step, "m"), (at, y + 14), theme.muted, SMALL, "center")

    def _draw_set_point(self, canvas: Canvas, handle: Array, lit: bool) -> None:
        scene, (x, y) = self._scene, handle
        top = scene.camera.at(0, sum(scene.actual.length))[1] - 24
        canvas.line([(x, y - 34), (x, top)], canvas.theme.edge, 1, dash=8)
        if lit:
            canvas.disc(handle, 16, "ink", 0.2)
        canvas.polygon([(x, y - 8), (x + 8, y + 6), (x - 8, y + 6)], "ink")
        if self._depth < 0.5:  # a hanging link would cross the words
            canvas.text(tr("set point"), (x, y + 18), canvas.theme.muted, SMALL, "center")

    def _draw_prediction(self, canvas: Canvas, state: Array) -> None:
        """As long as the prediction is still a picture of a cart."""
        system, faint = self._scene.actual, canvas.theme.faded("grey", 0.6)
        x, *angles = np.abs(state[system.layout.positions])
        if x > 2 * system.edge or max(angles) > math.pi:
            return
        joints = self._scene.camera.points(self.joints(state))
        canvas.box(_body(joints[0]), canvas.theme.stage, 5, faint)
        canvas.line(joints, faint, 2)
        for index, (share, is_bar) in enumerate(self._builds()):
            centre = joints[index] + share * (joints[index + 1] - joints[index])
            draw_hollow_bob(canvas, centre, 6 if is_bar else self._radii()[index], faint)
        top = self._scene.camera.at(*self._scene.places[-1])
        if math.dist(top, joints[-1]) > 45:
            at = joints[-1] - (0, self._radii()[-1] + 10)
            canvas.text(tr("linear"), tuple(at), "grey", SMALL, "center")

    def _draw_cart(self, canvas: Canvas, joints: Array, lit: int | None) -> None:
        body, theme = _body(joints[0]), canvas.theme
        if lit == 0:
            canvas.box(body.inflate(12, 12), theme.faded("green", 0.25), 10)
        canvas.box(body, "green", 5)
        for x in (body.left + 13, body.right - 13):
            draw_bob(canvas, (x, body.bottom + 1), _WHEEL + 0.1, theme.muted)
        for index, radius in reversed(list(enumerate(self._radii()))):  # bobs over rods
            self._draw_link(canvas, joints[index : index + 2], index, radius, lit == index + 1)
        for pivot, (_, is_bar) in zip(joints, self._builds(), strict=False):
            if is_bar:
                canvas.disc(pivot, 4, "ink")
        canvas.disc(joints[0], 5, "ink")

    def _builds(self) -> list[tuple[float, bool]]:
        """Where along each link its mass is, and whether it is a bar. Hidden, it is a plain bob."""
        system = self._scene.system
        plain = [(1.0, False)] * system.order
        return known(
            lambda: list(zip(system.center, map(bool, system.inertia), strict=True)), plain
        )

    def _draw_link(self, canvas: Canvas, ends: Array, index: int, radius: float, lit: bool) -> None:
        (share, is_bar), hue = self._builds()[index], LINK_HUES[index]
        centre = ends[0] + share * (ends[1] - ends[0])
        if lit:
            canvas.disc(ends[1], radius + 7, hue, 0.25)
        if is_bar:
            canvas.line(ends, hue, 11)
            _draw_centre_of_mass(canvas, centre)
        else:
            canvas.line(ends, canvas.theme.faded("ink", 0.8), 3.5)
            draw_bob(canvas, centre, radius, hue)

    def _draw_gauge(self, canvas: Canvas, centre: Point, cart: Array) -> None:
        """The motor's force as a share of its limit: in a bar, and as an arrow on the cart."""
        limit, theme, (x, y) = self._scene.system.limit, canvas.theme, centre
        share = self._scene.player.simulation.value("u") / limit
        full = abs(share) > 0.999
        colour = theme.rgb("red" if full else "yellow")
        canvas.box(Rect(x - _GAUGE, y - 4, 2 * _GAUGE, 8), theme.control, 4)
        canvas.box(Rect(x + min(share, 0) * _GAUGE, y - 4, abs(share) * _GAUGE, 8), colour, 3)
        canvas.fill(Rect(x - 0.5, y - 7, 1, 14), theme.muted)
        for side in (-1, 1):
            at, text = (x + side * (_GAUGE + 8), y), format_quantity(side * limit, "N")
            canvas.text(text, at, theme.muted, SMALL, "left" if side > 0 else "right")
        text = tr("Motor force: at its limit") if full else tr("Motor force")
        canvas.text(text, (x, y + 16), colour if full else theme.muted, SMALL, "center")
        if abs(share) > 0.005:
            tail = cart[0] + math.copysign(_HALF_WIDTH + 2, share)
            tip = tail + math.copysign(_GAUGE * math.sqrt(abs(share)), share)
            canvas.arrow((tail, cart[1]), (tip, cart[1]), colour, 3)

    def _draw_disturbance(self, canvas: Canvas, cart: Array) -> None:
        """It comes from outside, so its arrow ends on the cart."""
        if side := np.sign(self._scene.disturbance):
            tip, y = cart[0] - side * (_HALF_WIDTH + 2), cart[1] - 9
            canvas.arrow((tip - side * 44, y), (tip, y), "red", 3)

    def _draw_push(self, canvas: Canvas, at: Array, body: int, force: float) -> None:
        side, weight = math.copysign(1, force), self._weight(body)
        tip = at[0] + side * min(_WEIGHT_DRAG * math.sqrt(abs(force) / weight), 400)
        y = at[1] - (0 if body else _HEIGHT)
        canvas.arrow((at[0], y), (tip, y), "ink", 3)
        text = format_quantity(abs(force), "N", 2)
        canvas.text(text, (tip + 6 * side, y), "ink", 12, "left" if side > 0 else "right")

    def _draw_news(self, gui: Gui, area: Rect) -> None:
        scene, marks = self._scene, self._scene.player.simulation.marks
        if scene.planner.is_active:
            return
        if fault := scene.actual.fault(scene.state):
            draw_banner(gui.canvas, area, fault.label)
            if scene.is_filmed:
                return
            place = Rect(area.centerx - 144, area.top + 54, 140, 28)
            button(gui, place, tr("Swing it up (B)"), scene.go_home, "swing")
            place = place.move(148, 0)
            button(gui, place, tr("Stand it up (U)"), self.stand_up, "stand")
        elif any(it.kind == HIT_THE_END.kind and 0 <= scene.t - it.t < _NOTICE for it in marks):
            draw_banner(gui.canvas, area, HIT_THE_END.label, colour="orange")


def _body(hinge: Array) -> Rect:
    return Rect(hinge[0] - _HALF_WIDTH, hinge[1], 2 * _HALF_WIDTH, _HEIGHT)


def _draw_centre_of_mass(canvas: Canvas, centre: Array) -> None:
    """The draughtsman's sign: a disc with two opposite quarters filled."""
    canvas.disc(centre, 8.5, "ink")
    arc = 7 * np.exp(1j * np.linspace(0, math.pi / 2, 6))
    for quarter in (arc, -arc):
        corners = np.append(quarter, 0)
        canvas.polygon(centre + np.column_stack([corners.real, corners.imag]), canvas.theme.stage)
