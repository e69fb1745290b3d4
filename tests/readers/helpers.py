"""Builders of input files, and a reader that returns facts as text."""

import io
import zipfile

import openpyxl

from reverie.core.tokens import format_tokens
from reverie.data import Recipe
from reverie.data.readers.dispatch import read_bytes


def read_formatted_facts(content, name="f.csv", **options):
    content = content if isinstance(content, bytes) else content.encode()
    return [format_tokens(fact) for fact in read_bytes(content, name, Recipe(**options)).facts]


def create_workbook(rows, **cells):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for address, value in cells.items():
        workbook.active[address] = value
    return workbook


def serialize_workbook(workbook):
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def build_xlsx(rows, **cells):
    return serialize_workbook(create_workbook(rows, **cells))


def build_ods(rows_xml):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows_xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def build_ods_row(*numbers, repeats=1):
    cells = "".join(
        f'<table:table-cell office:value-type="float" office:value="{n}"/>' for n in numbers
    )
    padding = '<table:table-cell table:number-columns-repeated="1000"/>'
    start_tag = f'<table:table-row table:number-rows-repeated="{repeats}">'
    return f"{start_tag}{cells}{padding}</table:table-row>"
