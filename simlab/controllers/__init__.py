"""The one closed loop, and the design of its gains. They import no model."""
