"""What only a workbook can hold: hidden sheets, formulas, and numbers beside text."""

from datetime import date

import openpyxl
import pytest

from spatialclust.errors import InputError
from spatialclust.nodes.read import read_nodes


def saved(folder, cells, hidden=None):
    book = openpyxl.Workbook()
    for sheet, values in ((book.active, cells), (book.create_sheet("old"), hidden or [])):
        for row in [["x", "y", "v"], *([i, 0, value] for i, value in enumerate(values))] if values else []:
            sheet.append(row)
    book["old"].sheet_state = "hidden"
    book.save(path := folder / "book.xlsx")
    return path


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = saved(tmp_path, [1, 2], hidden=[7, 8, 9])
    assert read_nodes(path).values.ravel().tolist() == [1, 2]
    assert read_nodes(path, layer="old").values.ravel().tolist() == [7, 8, 9]


def test_formulas_without_values_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"1 formula with no saved value, such as cell C3"):
        read_nodes(saved(tmp_path, [1, "=C2*2"]))
    assert len(read_nodes(saved(tmp_path, [1, 2], hidden=["=1+1"]))) == 2


def test_a_point_may_be_for_thousands_only_in_text(tmp_path):
    assert read_nodes(saved(tmp_path, [985, 1.003])).values.ravel().tolist() == [985, 1.003]
    for cells in (["985", "1.003"], [985, "1.003"]):
        with pytest.raises(InputError, match="for thousands"):
            read_nodes(saved(tmp_path, cells))


def test_dates_stay_dates(tmp_path):
    days = [date(2020, 1, 2), date(1999, 12, 31)]
    assert read_nodes(saved(tmp_path, days)).table.v.tolist() == days
