"""`--xmp`: a file beside each picture, with its faces as Metadata Working Group regions."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from mien.files import replacing
from mien.media.picture import Picture
from mien.media.pixels import stored_box, upright_size
from mien.results import Face

WRITTEN, LEFT_ALONE = "sidecars written", "sidecars left alone"

_PACKET = """\
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Mien">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about=""
    xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/"
    xmlns:stArea="http://ns.adobe.com/xmp/sType/Area#"
    xmlns:stDim="http://ns.adobe.com/xap/1.0/sType/Dimensions#">
   <mwg-rs:Regions rdf:parseType="Resource">
    <mwg-rs:AppliedToDimensions stDim:w="{}" stDim:h="{}" stDim:unit="pixel"/>
    <mwg-rs:RegionList>
     <rdf:Bag>
{}     </rdf:Bag>
    </mwg-rs:RegionList>
   </mwg-rs:Regions>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
"""
# digiKam stops reading at a region that has no name.
_REGION = """\
      <rdf:li rdf:parseType="Resource">
       <mwg-rs:Type>Face</mwg-rs:Type>
       <mwg-rs:Name>Unknown</mwg-rs:Name>
       <mwg-rs:Area stArea:x="{:.6f}" stArea:y="{:.6f}" stArea:w="{:.6f}" stArea:h="{:.6f}"
         stArea:unit="normalized"/>
      </rdf:li>
"""
_SEAL_START = b"<!-- Mien may replace this file while its SHA-256 up to here is "


def save_sidecar(
    source: str, picture: Picture, faces: Collection[Face], may_replace: bool
) -> str | None:
    """Write `NAME.EXT.xmp`, or remove Mien's own if there is no face. Say what became of it."""
    path = Path(f"{source}.xmp")
    # A sidecar under another of the usual names would be hidden by this one.
    stem = os.path.splitext(source)[0]
    usual = [Path(f"{start}.{suffix}") for start in (source, stem) for suffix in ("xmp", "XMP")]
    is_taken = os.path.lexists(path) and not may_replace
    if is_taken or any(os.path.lexists(one) and not _is_own(one) for one in usual):
        return LEFT_ALONE if faces else None
    if not faces:
        path.unlink(missing_ok=True)
        return None
    with replacing(path) as partial:
        partial.write_bytes(_sealed(_packet(picture, faces).encode()))
    return WRITTEN


def _packet(picture: Picture, faces: Collection[Face]) -> str:
    """Regions go by their centres, in shares of the pixels as stored, before any turn."""
    width, height = picture.size
    regions = []
    for x1, y1, x2, y2 in (face.box for face in faces):
        shares = (x1 / width, y1 / height, x2 / width, y2 / height)
        left, top, right, bottom = stored_box(shares, picture.orientation)
        regions.append(
            _REGION.format((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
        )
    return _PACKET.format(*upright_size(picture.size, picture.orientation), "".join(regions))


def _sealed(packet: bytes) -> bytes:
    return packet + _SEAL_START + hashlib.sha256(packet).hexdigest().encode() + b" -->\n"


def _is_own(path: Path) -> bool:
    """Whether Mien wrote it, and nobody has changed it since."""
    try:
        content = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
    except OSError:
        return False
    return content == _sealed(content.partition(_SEAL_START)[0])
