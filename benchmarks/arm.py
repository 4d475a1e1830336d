"""The arm's solver against ikpy's on the same targets, and its inverse dynamics against MuJoCo's.

    python benchmarks/arm.py [--targets 200]

Exits with 1 if a solve is not 20 times faster, a target is missed, or a torque differs by 1e-6.
"""

import argparse
import sys
from collections.abc import Callable
from time import process_time

import mujoco
import numpy as np
from ikpy.chain import Chain
from ikpy.link import OriginLink, URDFLink

from simlab.api.arm import Arm
from simlab.core.values.arrays import Array

LENGTHS = np.array([5, 4, *[2.4] * 6])
LIMITS = np.radians([(-90, 90), (-150, 150), *[(-120, 120)] * 6])
MASS, PAYLOAD = 5, 40
JOINT_MASSES = np.array([12, 8, 3, 2.5, 2, 1.5, 1, 0.5])


def joints_of(angles: Array) -> Array:
    """The joints after the shoulder, as y + ix."""
    return np.cumsum(LENGTHS[: angles.shape[-1]] * np.exp(1j * angles.cumsum(axis=-1)), axis=-1)


def allowed_poses(rng: np.random.Generator, links: int, count: int) -> Array:
    poses = rng.uniform(*LIMITS[:links].T, (20 * count, links))
    return poses[joints_of(poses).real.min(axis=1) >= 0][:count]


def ikpy_solver(links: int) -> Callable[[Array, Array], Array]:
    offsets = [(0, length, 0) for length in (0, *LENGTHS[:links])]
    joints = [
        URDFLink(f"joint{i}", offsets[i], (0, 0, 0), rotation=(0, 0, -1), bounds=tuple(LIMITS[i]))
        for i in range(links)
    ]
    tip = URDFLink("tip", offsets[-1], (0, 0, 0), joint_type="fixed")
    chain = Chain([OriginLink(), *joints, tip], [False, *[True] * links, False])
    return lambda target, start: chain.inverse_kinematics(
        [*target, 0], initial_position=[0, *start, 0]
    )[1:-1]


def simlab_solver(links: int) -> Callable[[Array, Array], Array]:
    arm = Arm(LENGTHS[:links], limits=LIMITS[:links])
    return lambda target, start: arm.solve(target, start).angles


def race(solve: Callable[[Array, Array], Array], tips: Array, starts: Array) -> tuple[float, float]:
    """The best mean time of three rounds, and the share met to 1 mm by a pose above the ground."""
    targets, times = np.column_stack([tips.imag, tips.real]), []
    for _ in range(3):
        begin = process_time()
        poses = [solve(target, start) for target, start in zip(targets, starts, strict=True)]
        times.append((process_time() - begin) / len(poses))
    joints = joints_of(np.array(poses))
    met = (np.abs(joints[:, -1] - tips) < 1e-3) & (joints.real.min(axis=1) > -1e-9)
    return min(times), met.mean()


def point_mass(mass: float, along: float) -> str:
    return (
        f'<body pos="0 {along} 0">'
        f'<inertial pos="0 0 0" mass="{mass}" diaginertia="1e-12 1e-12 1e-12"/></body>'
    )


def mujoco_model(links: int) -> mujoco.MjModel:
    body = point_mass(PAYLOAD, LENGTHS[links - 1])
    for i in reversed(range(links)):
        inertia = MASS * LENGTHS[i] ** 2 / 12
        body = (
            f'<body pos="0 {LENGTHS[i - 1] if i else 0} 0"><joint axis="0 0 -1"/>'
            f'<inertial pos="0 {LENGTHS[i] / 2} 0" mass="{MASS}" '
            f'diaginertia="{inertia} {inertia} {inertia}"/>'
            f"{point_mass(JOINT_MASSES[i], 0)}{body}</body>"
        )
    return mujoco.MjModel.from_xml_string(
        f'<mujoco><option gravity="0 -9.81 0"/><worldbody>{body}</worldbody></mujoco>'
    )


def torque_error(rng: np.random.Generator, links: int) -> float:
    """The greatest difference in N·m. MuJoCo gives the motor's torque, which has the other sign."""
    arm = Arm(LENGTHS[:links], MASS, joint_masses=JOINT_MASSES[:links])
    model = mujoco_model(links)
    data, errors = mujoco.MjData(model), []
    for motion in rng.uniform(-2, 2, (200, 3, links)):
        data.qpos, data.qvel, data.qacc = motion
        mujoco.mj_inverse(model, data)
        errors.append(np.abs(arm.torques(*motion, payload=PAYLOAD) + data.qfrc_inverse).max())
    return max(errors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--targets", type=int, default=200)
    count, rng, passed = parser.parse_args().targets, np.random.default_rng(0), True
    print("| Links | Simlab | met | ikpy | met | Ratio | Torques against MuJoCo |")
    print("|---|---|---|---|---|---|---|")
    for links in range(2, 9):
        tips = joints_of(allowed_poses(rng, links, count))[:, -1]
        starts = allowed_poses(rng, links, count)
        ours, met = race(simlab_solver(links), tips, starts)
        theirs, their_met = race(ikpy_solver(links), tips, starts)
        error = torque_error(rng, links)
        passed &= theirs >= 20 * ours and met >= 0.999 and error < 1e-6
        print(
            f"| {links} | {ours * 1e6:.0f} µs | {met:.1%} | {theirs * 1e6:.0f} µs "
            f"| {their_met:.1%} | {theirs / ours:.0f}× | {error:.0e} N·m |"
        )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
