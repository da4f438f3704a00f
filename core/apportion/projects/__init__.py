"""A user's work: its data, choices and results, in memory and on disk."""

from apportion.projects.datasets import Dataset
from apportion.projects.project import Project

__all__ = ["Dataset", "Project"]
