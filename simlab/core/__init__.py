"""What every model stands on. Each package imports only from those after it in the manual."""
