"""Frames of RGB bytes, as an MP4 or a GIF."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from simlab.core.platform.atomic import atomic_file
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

Size = tuple[int, int]

FILM_SUFFIXES = (".mp4", ".gif")

# What PowerPoint and QuickTime play. Players guess the colours of a file that does not name them.
_H264 = (
    "-vf scale=out_color_matrix=bt709,format=yuv420p,"
    "setparams=color_primaries=bt709:color_trc=bt709:colorspace=bt709 "
    "-c:v libx264 -preset veryfast -crf 18 -movflags +faststart"
)


def write_gif(path: Path, frames: Iterable[bytes], size: Size, rate: int) -> None:
    from PIL import Image

    first, *rest = (
        Image.frombytes("RGB", size, it).quantize(
            96, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
        )
        for it in frames
    )
    with atomic_file(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=1000 // rate, loop=0)


def write_mp4(path: Path, frames: Iterable[bytes], size: Size, rate: int) -> None:
    """Both sides of `size` are even."""
    source = f"-v error -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {rate} -i -"
    with (
        atomic_file(path) as file,
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile() as complaints,
    ):
        draft = Path(folder, "film.mp4")
        # Not imageio's own writer: it takes an encoder that fails at the end for one that is done.
        encoder = subprocess.Popen(
            [_ffmpeg(), *source.split(), *_H264.split(), draft],
            stdin=subprocess.PIPE,
            stderr=complaints,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert encoder.stdin
        try:
            for frame in frames:
                try:
                    encoder.stdin.write(frame)
                except OSError:  # it has gone, and its status says why
                    break
            encoder.communicate()
        finally:
            encoder.kill()
            with suppress(OSError):
                encoder.stdin.close()
            encoder.wait()
        if encoder.returncode:
            complaints.seek(0)
            cause = complaints.readline().decode(errors="replace").strip() or encoder.returncode
            raise SimlabError(
                tr("ffmpeg failed: {cause}. Check the disk, or make a GIF.", cause=cause)
            )
        with draft.open("rb") as film:
            shutil.copyfileobj(film, file)


def _ffmpeg() -> str:
    try:
        import imageio_ffmpeg

        return imageio_ffmpeg.get_ffmpeg_exe()
    except (ImportError, RuntimeError):
        raise SimlabError(
            tr("an MP4 needs ffmpeg, which was not found. Install it, or make a GIF.")
        ) from None
