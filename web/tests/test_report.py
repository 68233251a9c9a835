"""A study's report on a phone and on paper."""

import pytest

import kgask

A4_WIDTH = 700


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    kgask.study(kgask.example_graph()[0], folder, count=10, dim=[16], reg=[0.03], progress=False)
    return (folder / "report.html").read_text()


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", A4_WIDTH)])
def test_every_number_of_the_main_table_is_in_view(page, report, media, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    page.set_content(report)
    for cell in page.locator(".verdict tbody tr").first.locator("td").all():
        box = cell.bounding_box()
        assert box["width"] > 0 and box["x"] + box["width"] <= width


def test_folded_sections_are_printed(page, report):
    page.set_content(report)
    folded = page.locator("details:not([open])").first
    on_screen = folded.bounding_box()["height"]
    page.emulate_media(media="print")
    assert folded.bounding_box()["height"] > 3 * on_screen
