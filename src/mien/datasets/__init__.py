"""Readers of labelled pictures: known sets in their official layouts, class folders and CSV."""

import os
from pathlib import Path

from mien.datasets import (
    affectnet,
    aflw2000,
    all_age_faces,
    celeba,
    face_masks,
    fairface,
    ferplus,
    folders,
    ibug300w,
    label_file,
    lfwa,
    ucla_faces,
    utkface,
    wider_face,
)
from mien.datasets.dataset import Dataset, Label, column
from mien.errors import DatasetError

__all__ = ["Dataset", "Label", "one_photo", "read_dataset", "read_photos"]

_OFFICIAL = (
    celeba,
    lfwa,
    ferplus,
    affectnet,
    wider_face,
    ibug300w,
    ucla_faces,
    fairface,
    all_age_faces,
    aflw2000,
    face_masks,
    utkface,
)
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def one_photo(path: str | os.PathLike[str]) -> Dataset:
    return Dataset(Path(path).name, column([os.fspath(path)]), column([""]), {}, official=False)


def read_photos(location: str | os.PathLike[str]) -> Dataset:
    """What `read_dataset` reads, or else a plain folder or one photo, which have no labels."""
    root = Path(location)
    if root.is_file() and root.suffix.lower() not in _TABLE_SUFFIXES:
        return one_photo(location)
    if root.is_dir() and not any(reader.recognise(root) for reader in _OFFICIAL):
        return folders.read(root, needs_classes=False)
    return read_dataset(root)


def read_dataset(location: str | os.PathLike[str]) -> Dataset:
    """The labelled pictures of a folder or a CSV file."""
    root = Path(location)
    if root.is_file():
        return label_file.read(root)
    if not root.is_dir():
        raise DatasetError(f"{root} does not exist")
    reader = next((reader for reader in _OFFICIAL if reader.recognise(root)), None)
    if reader is None:
        return folders.read(root)
    try:
        dataset: Dataset = reader.read(root).present()
    except (OSError, ValueError, LookupError, RuntimeError) as error:
        raise DatasetError(f"{root} departs from its official layout: {error}") from error
    if not len(dataset):
        raise DatasetError(f"{root} holds none of the {dataset.absent} pictures that it lists")
    return dataset
