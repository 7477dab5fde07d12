"""Speed and accuracy beside other libraries. Run each with `python -m benchmarks.NAME`."""
