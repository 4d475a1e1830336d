"""Model files with [states], which several tests share so that each is compiled once."""

VAN_DER_POL = """
[parameters]
mu = { value = 1, min = -1, max = 10 }
[states]
x = { start = 0.5, rate = "y" }
y = { start = 0, rate = "mu*(1 - x^2)*y - x" }
[equilibrium]
x = 0
"""

MOTOR = """
[parameters]
J = 0.01
b = 0.1
K = 0.01
R = 1
L = 0.5
[inputs]
V = { value = 1, unit = "V", min = -24, max = 24 }
[states]
w = { start = 0, rate = "(K*i - b*w)/J", unit = "1/s" }
i = { start = 0, rate = "(V - R*i - K*w)/L", unit = "A" }
[equilibrium]
w = 0
"""

RC_CIRCUIT = """
[parameters]
tau = 0.5
E = 1
w = { value = 2, unit = "1/s", min = 0.1, max = 20 }
[states]
v = { start = 0, rate = "(E*cos(w*t) - v)/tau", unit = "V" }
"""

# A coil drives a cone on a spring, whose motion induces a voltage. A needle shows the current.
LOUDSPEAKER = """
[parameters]
m = 0.5
k = 8
K = 1.5
R = 2
L = 0.4
E = 1
w = { value = 3, unit = "1/s", min = 0.1, max = 20 }
[coordinates]
x = { start = 0.3, unit = "m" }
[states]
i = { start = 0, rate = "(E*cos(w*t) - R*i - K*x_dot)/L", unit = "A" }
[points.cone]
x = "x"
y = 0
mass = "m"
[points.needle]
x = "i"
y = 1
[energy]
potential = "k*x^2/2"
[forces]
x = "K*i"
"""


def written(folder, text):
    path = folder / "model.toml"
    path.write_text(text, encoding="utf-8")
    return str(path)
