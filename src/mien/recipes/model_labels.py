"""Landmarks, pose, eyes and blendshapes, worked out once for a set. What is unknown is NaN."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from mien.geometry import Array, face_frames, five_points
from mien.media.crop import cut
from mien.models.probability import sigmoid
from mien.pose import turned
from mien.recipes.aligned_faces import aligned_faces
from mien.recipes.teachers import mediapipe, shut_eyes
from mien.recipes.teachers.mediapipe import BLENDSHAPES
from mien.recipes.workspace import Workspace
from mien.training.tensors import run_in_chunks

_CHUNK = 8
# How many of each large set's faces MediaPipe sees.
_SEEN_BY_MEDIAPIPE = {"celeba": 10000, "fairface": 16000, "all_age_faces": 3000, "utkface": 2000}
# Two teachers agree on landmarks that lie within so many face widths of each other.
_AGREEMENT = 0.035
_WIDEST_TAUGHT_YAW = np.sin(np.radians(55))
_BLINKS = [BLENDSHAPES.index(f"eye_blink_{side}") for side in ("left", "right")]

Answers = dict[str, Array]


def own_landmarks(workspace: Workspace, folder: str, split: str) -> Array:
    """Those of the current face network."""
    face, faces = workspace.model("face"), aligned_faces(workspace, folder, split)

    def ask(rows: Array) -> Answers:
        crops = [np.asarray(cut(faces.open(row), faces.frames[row], face.crop)) for row in rows]
        return {"landmarks": face.run(np.stack(crops))["landmarks"]}

    fractions = asked(workspace, "landmarks", folder, split, len(faces), ask)["landmarks"]
    return face.crop.to_picture(fractions * (face.crop.width, face.crop.height), faces.frames)


def mediapipe_answers(workspace: Workspace, folder: str) -> Answers:
    """`landmarks`, `axes`, `blendshapes` and `eyes`, where it agrees with the face network."""
    if not _has_mediapipe(workspace) or folder == "ferplus":
        return {}
    answers, frames = _meshes(workspace, folder)
    own = own_landmarks(workspace, folder, "train")
    rows = np.flatnonzero(answers["presence"] > 0)
    meshes = answers["mesh"][rows]
    landmarks = mediapipe.translate(meshes, *_translation(workspace, "300w"))
    own = mediapipe.CROP.from_picture(own[rows], frames[rows])
    gaps = np.linalg.norm(landmarks - own, axis=2)[:, 17:].mean(axis=1)
    landmarks = mediapipe.with_its_eyelids((landmarks + own) / 2, meshes)
    axes = mediapipe.translate(meshes, *_translation(workspace, "aflw2000"))
    taught = {
        "landmarks": mediapipe.CROP.to_picture(landmarks, frames[rows]),
        "axes": turned(axes, frames[rows, 1, None].conj()),
        "blendshapes": answers["blendshapes"][rows],
    }
    agreed = gaps < _AGREEMENT * mediapipe.CROP.width / mediapipe.CROP.span
    agreed &= abs(axes[:, 2, 0]) < _WIDEST_TAUGHT_YAW
    taught = {
        name: _spread(values[agreed], rows[agreed], len(frames)) for name, values in taught.items()
    }
    return taught | _eyes(workspace, folder, taught["landmarks"], taught["blendshapes"])


def _eyes(workspace: Workspace, folder: str, landmarks: Array, blendshapes: Array) -> Answers:
    """The probability that each of the `eyes` is open, and landmarks whose shut lids meet."""
    blink = blendshapes[:, _BLINKS].mean(axis=1, keepdims=True)
    # The weights were chosen on training faces whose eyes were judged by looking.
    eyes = sigmoid(0.8 * _open_eye_logits(workspace, folder, landmarks) + 7 * (1 - blink))
    upper, lower = [43, 44, 37, 38], [47, 46, 41, 40]
    opening = np.minimum(0.2 + 1.3 * eyes, 1).repeat(2, axis=1)[..., None]
    landmarks[:, upper] = landmarks[:, lower] + opening * (
        landmarks[:, upper] - landmarks[:, lower]
    )
    return {"eyes": eyes, "landmarks": landmarks}


def _open_eye_logits(workspace: Workspace, folder: str, landmarks: Array) -> Array:
    """The eye classifier's log-odds for the left and right eye, where there are `landmarks`."""
    if not workspace.present(["cew_eyes"]):
        return np.zeros((len(landmarks), 2))
    faces = aligned_faces(workspace, folder, "train")

    def ask(rows: Array) -> Answers:
        logits = np.full((len(rows), 2), np.nan)
        if (known := ~np.isnan(landmarks[rows, 0, 0])).any():
            crops = [
                crop
                for row in rows[known]
                for crop in shut_eyes.eye_crops(faces.open(row), landmarks[row], faces.frames[row])
            ]
            network = _eye_network(workspace.data / "cew_eyes")
            logits[known] = run_in_chunks(network, crops)[0].reshape(-1, 2)
        return {"open": logits}

    return asked(workspace, "open eyes", folder, "train", len(faces), ask)["open"]


_eye_network = cache(shut_eyes.trained)


def _has_mediapipe(workspace: Workspace) -> bool:
    return len(workspace.present(["teachers", "300w", "aflw2000"])) == 3


def _meshes(workspace: Workspace, folder: str) -> tuple[Answers, Array]:
    """MediaPipe's own answers, and the frames of the crops that it saw."""
    faces = aligned_faces(workspace, folder, "train")
    frames = face_frames(five_points(own_landmarks(workspace, folder, "train")))
    landmarker = mediapipe.Landmarker(workspace.data / "teachers" / "face_landmarker.task")

    def ask(rows: Array) -> Answers:
        each = [landmarker.describe(faces.open(row), frames[row]) for row in rows]
        return {name: np.array([answers[name] for answers in each]) for name in each[0]}

    most = _SEEN_BY_MEDIAPIPE.get(folder)
    return asked(workspace, "meshes", folder, "train", len(faces), ask, most), frames


@cache
def _translation(workspace: Workspace, folder: str) -> tuple[Array, Array]:
    """Meshes of a marked set, with 300-W's true landmarks or AFLW2000's axes in the same crops."""
    answers, frames = _meshes(workspace, folder)
    true = aligned_faces(workspace, folder, "train").targets
    seen = answers["presence"] > 0
    if folder == "300w":
        known = mediapipe.CROP.from_picture(true["landmarks"], frames)
    else:
        known = turned(true["axes"], frames[:, 1, None])
        seen &= abs(known[:, 2, 0]) < _WIDEST_TAUGHT_YAW
    return answers["mesh"][seen], known[seen]


def asked(
    workspace: Workspace,
    what: str,
    folder: str,
    split: str,
    count: int,
    ask: Callable[[Array], Mapping[str, Array]],
    most: int | None = None,
) -> Answers:
    """The answers for at most `most` of `count` faces, taken evenly."""

    def ask_all() -> Answers:
        rows = np.linspace(0, count - 1, min(count, most or count)).round().astype(int)
        chunks = [ask(rows[start : start + _CHUNK]) for start in range(0, len(rows), _CHUNK)]
        joined = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
        return {"rows": rows} | {name: values.astype(np.float16) for name, values in joined.items()}

    answers = workspace.cached(what, folder, split, ask_all)
    rows = answers.pop("rows")
    return {name: _spread(values, rows, count) for name, values in answers.items()}


def _spread(values: Array, rows: Array, count: int) -> Array:
    whole = np.full((count, *values.shape[1:]), np.nan, np.float32)
    whole[rows] = values
    return whole
