"""What differs between machines: replacing a file, counting cores, collecting garbage."""
