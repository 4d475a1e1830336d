"""What restrains a mechanism: constraints, contacts and dry friction."""
