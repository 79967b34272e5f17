"""Results for programs: JSON and JUnit XML."""
