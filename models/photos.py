"""Making regions of a photo, so that it can stand in for a first positive."""

import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from ..configs.io.errors import RarefindError
from .describing import as_regions
from .embedding.backbone import Embed
from .embedding.crops import cut_out
from .proposals.change import Image
from .proposals.peaks import Proposal
from .regions import Box, Records

KEPT_SIDE = 256
MAX_PIXELS = 65_000_000
SEEN_SIDES = (48, 96, 256)  # from a distant, blurred visitor to a close one
WHOLE: Box = (0.05, 0.05, 0.95, 0.95)


def read_photo(path: Path) -> Image:
    """Upright RGB, with anything transparent made the grey that backgrounds get."""
    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise PIL.Image.DecompressionBombError
            file.thumbnail((4 * KEPT_SIDE, 4 * KEPT_SIDE))  # a JPEG is then never decoded whole
            photo = PIL.ImageOps.contain(PIL.ImageOps.exif_transpose(file).convert("RGBA"), (KEPT_SIDE, KEPT_SIDE))
    except PIL.Image.DecompressionBombError as error:
        limit = f"{MAX_PIXELS // 10**6} megapixels"
        raise RarefindError(f"{path} is over the limit of {limit} for an example. Crop it to the animal.") from error
    except (OSError, ValueError) as error:
        raise RarefindError(f"{path} is not a picture that can be read. Save it as JPEG or PNG.") from error
    grey = PIL.Image.new("RGBA", photo.size, (128, 128, 128, 255))
    return np.asarray(PIL.Image.alpha_composite(grey, photo).convert("RGB"), np.uint8)


def photo_regions(photo: Image, embed: Embed) -> Records:
    """The animal is taken to fill the photo."""
    cutouts = []
    for side in SEEN_SIDES:
        scale = side / max(photo.shape[:2])
        size = max(2, round(photo.shape[1] * scale)), max(2, round(photo.shape[0] * scale))
        small = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
        padded = np.pad(small, [(size[1] // 2,) * 2, (size[0] // 2,) * 2, (0, 0)], constant_values=128)
        for image in (padded, cv2.flip(padded, 1)):
            cutouts.append(cut_out(np.asarray(image, np.uint8), None, (0.3, 0.3, 0.7, 0.7)))
    return as_regions([Proposal(0, WHOLE, 5.0)] * len(cutouts), [0.0] * len(cutouts), cutouts, embed)
