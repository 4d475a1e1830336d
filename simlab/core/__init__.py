"""Parameters, derivation, compiling, integration and history: what every model stands on."""
