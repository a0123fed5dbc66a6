"""The parts of the benchmark command, `benches/run.py`."""
