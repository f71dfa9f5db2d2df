"""MATLAB's ``.fis`` format."""
