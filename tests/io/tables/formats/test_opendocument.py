from pathlib import Path
from zipfile import ZipFile

SPACE = "urn:oasis:names:tc:opendocument:xmlns"


def cell(text, more=""):
    return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p>' + (
        "</table:table-cell>"
    )


def test_a_cell_merged_down_a_column_belongs_to_each_row(read):
    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        cell("land") + cell("town"),
        cell("N", 'table:number-rows-spanned="2"') + cell("a"),
        "<table:covered-table-cell/>" + cell("b"),
        "<table:table-cell/>" + cell("c"),
    ]
    spaces = " ".join(f'xmlns:{name}="{SPACE}:{name}:1.0"' for name in ("office", "table", "text"))
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        '<table:table table:name="s">'
        f'<table:table-row table:number-rows-repeated="3">{gap}</table:table-row>'
        + "".join(f"<table:table-row>{gap}{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )

    def save(path):
        with (
            ZipFile(Path(__file__).parent / "workbooks/loans.ods") as old,
            ZipFile(path, "w") as new,
        ):
            for name in old.namelist():
                new.writestr(name, content if name == "content.xml" else old.read(name))

    assert read(save, "t.ods") == {"land": ["N", "N", None], "town": ["a", "b", "c"]}
