"""What every Taylor series shares: its order, the sums of its products, and its step rule."""

from simlab.core.compiler.kernels import Pointer, helper
from simlab.core.compiler.simd import FUSED, Real, beyond, keep_loops, load, put, rough_root

TAYLOR_ORDER = 20  # the fastest at tight tolerances
LONGEST_STEP = 1.0  # s
# A step makes its last term as small as the tolerance, and lets each term before it be _LEEWAY
# times the next. The usual two terms are not enough: a pendulum let go from level has three zeros
# in every four orders.
JUDGED_ORDERS = 4
_LEEWAY = 4.0


@helper(**FUSED)
def convolve(rows: Pointer, width: int, span: int, k: int) -> None:
    """Write Σ aⱼ·bₖ₋ⱼ over 0 < j < k into row 0. Row j is `width` of the aⱼ, then as many bⱼ.

    `rows` is `grouped` by `span`.
    """
    keep_loops()
    for i in range(0, width, span):
        a, b, total = beyond(rows, i), beyond(rows, width + i), 0.0
        for j in range(2, k):  # j = 1 is last: like j = k − 1, it waits for the newest row
            total += load(a, 2 * j * width) * load(b, 2 * (k - j) * width)
        if k > 1:
            total += load(a, 2 * width) * load(b, 2 * (k - 1) * width)
        put(rows, i, total)


@helper(**FUSED)
def step_length(
    terms: Pointer, stride: int, n: int, order: int, judged: int, tolerance: float
) -> tuple[Real, Real]:
    """How far the last `judged` orders of `n` series allow a step, and the sum of those terms.

    The tolerance is absolute, so that an angle of many turns is as exact as a small one.
    """
    keep_loops()
    h, allowed, total = LONGEST_STEP, tolerance, 0.0
    for k in range(order, order - judged, -1):
        largest = 0.0
        for i in range(k * stride, k * stride + n):
            largest, total = max(largest, abs(terms[i])), total + terms[i]
        h, allowed = min(h, rough_root(allowed / largest, k)), allowed * _LEEWAY
    return h, total
