"""Reads the calibration record that stands beside a judge."""

from evalfence.files.project import Project
from evalfence.records.calibration import Calibration, record_name


def read_record(judge: str, project: Project) -> Calibration | None:
    name = record_name(judge)
    if not (project.folder / name).exists():
        return None
    return Calibration.decode(project.read_text(name, "config"), project.path_from_root(name))
