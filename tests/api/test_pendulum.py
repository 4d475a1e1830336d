import math

import numpy as np
import pygame
import pytest

from simlab import Pendulum, SimlabError
from simlab.app.shell import Shell


@pytest.mark.parametrize("method", [None, "DOP853", "RK45"])
def test_the_solver_matches_the_reference_from_any_start_time(method):
    pendulum = Pendulum(order=2, length=[1, 0.7], mass=[2, 0.5])
    run = pendulum.pendulum_solver([2, 0, -1, 1], start=3, end=7, n_step=50, method=method)
    assert run.t.tolist() == np.linspace(3, 7, 50).tolist()
    assert run.theta[-1] == pytest.approx([-1.3191381962563156, -15.092489933635084], abs=1e-6)
    assert run.omega[-1] == pytest.approx([3.1039303474040754, -2.141392520875083], abs=1e-6)
    assert run.x == pytest.approx(np.cumsum([1, 0.7] * np.sin(run.theta), axis=1))
    assert run.potential == pytest.approx(9.81 * run.y @ [2, 0.5])
    assert run.energy == pytest.approx(run.potential[0] + 0.5 * 0.5 * 0.7**2)
    assert run.kinetic.shape == (50,)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Pendulum(order=3, length=[1, 1]), "length has 2 entries"),
        (lambda: Pendulum(mass=[1, -1]), "link 2 has -1"),
        (lambda: Pendulum(g=math.nan), "g: "),
        (lambda: Pendulum(length=None), "not a number"),
        (lambda: Pendulum(1).pendulum_solver([1]), "2 numbers for 1 links"),
        (lambda: Pendulum(1).pendulum_solver([1, math.inf]), "U_0: "),
        (lambda: Pendulum(1).pendulum_solver([1, 0], 5, 5), "end must be after start"),
        (lambda: Pendulum(1).pendulum_solver([1, 0], n_step=1), "n_step must be"),
        (lambda: Pendulum(1).pendulum_solver([1, 0], n_step=10**9), "Sample less often"),
        (lambda: Pendulum(1).pendulum_solver([1, 0], method="Euler"), "no method"),
        (lambda: Pendulum(1).pendulum_solver([1, 0], tol=0), "tol must be above 0"),
        (lambda: Pendulum().show_animation(), "Call pendulum_solver first"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(SimlabError, match=cause):
        call()


def test_show_animation_plays_the_last_solution_to_its_end(monkeypatch):
    pendulum, seen, frame = Pendulum(2), [], Shell.frame
    run = pendulum.pendulum_solver([2, 0, 1, 0], end=0.25, n_step=6)

    def watched(shell, *arguments):
        frame(shell, *arguments)
        player = shell.tabs.current.player
        if not player.playing or player.simulation.t > 1:
            seen.append(player.simulation.value("theta2"))
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    monkeypatch.setattr(Shell, "frame", watched)
    pendulum.show_animation()
    assert seen[0] == run.theta[-1, 1]
