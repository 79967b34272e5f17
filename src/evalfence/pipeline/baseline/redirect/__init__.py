"""The folder that the base's PYTHONPATH begins with. Every Python imports its `sitecustomize` as it starts."""
