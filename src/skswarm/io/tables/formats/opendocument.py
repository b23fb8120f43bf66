"""The merged cells of an OpenDocument workbook, which calamine does not give."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError, iterparse
from zipfile import ZipFile, is_zipfile

Range = tuple[tuple[int, int], tuple[int, int]]
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def is_opendocument(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return "content.xml" in archive.namelist()


def merged_ranges(path: Path, sheet: str) -> Iterator[Range]:
    """The first and last row and column of each range that spans several rows."""
    name, top = None, 0
    with ZipFile(path) as archive, archive.open("content.xml") as content:
        try:
            for event, element in iterparse(content, ("start", "end")):
                if event == "start" and element.tag == f"{_TABLE}table":
                    name, top = element.get(f"{_TABLE}name"), 0
                elif event == "end" and element.tag == f"{_TABLE}table-row":
                    left = 0
                    for cell in element if name == sheet else ():
                        if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                            width = int(cell.get(f"{_TABLE}number-columns-spanned", 1))
                            yield (top, left), (top + height - 1, left + width - 1)
                        left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    top += int(element.get(f"{_TABLE}number-rows-repeated", 1))
                    element.clear()
        except ParseError as error:
            raise ValueError(f"This is not a readable workbook: {error}.") from None
