"""The work on one video: its frames' entries, its drawing and crops, and its summary."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from mien.analysis.following import follow
from mien.errors import PictureError
from mien.media.video import Video
from mien.output.entry import Entry, Input
from mien.output.summary import Summary
from mien.output.thumbnails import TrackThumbnails
from mien.results import Result

if TYPE_CHECKING:
    from mien.output.job import Job


def video_entries(job: "Job", item: Input) -> Iterator[tuple[Input, Entry]]:
    summary, analyzer = Summary(item.source), job.analyzer
    thumbnails = TrackThumbnails() if job.to.is_gallery else None
    try:
        with ExitStack() as stack:
            path = os.path.join(job.base, item.source)
            video = stack.enter_context(Video(path, analyzer.settings.fps, analyzer.threads))
            savers = [stack.enter_context(folder.for_video(video)) for folder in job.folders]
            followed = follow(video.frames(), item.source, analyzer)
            for frame, result in stack.enter_context(closing(followed)):
                kept = job.kept(result)
                faces = kept.faces if kept else ()
                for save in savers:
                    save(frame, kept)
                summary.add(faces, frame.time, frame.until)
                chosen = thumbnails.of(frame, faces) if thumbnails else ()
                share = min(frame.until / video.seconds, 1) if video.seconds else 0
                yield item, Entry(kept, chosen, is_last=False, share=share)
        cause = video.error
    except PictureError as error:
        cause = str(error)
    yield item, Entry(Result(item.source, error=cause) if cause else None, tracks=summary.rows())
