"""A model that grades by a written rubric."""
