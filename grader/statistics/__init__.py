"""The statistics behind the checks: plain functions of arrays, with no I/O."""
