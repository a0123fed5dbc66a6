"""The parts of the benchmark command, `dev/benches/run.py`."""
